"""Setting two runs or models side by side."""

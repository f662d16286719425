"""Text, panes and lists that any screen may use."""

"""The commands that start a study."""

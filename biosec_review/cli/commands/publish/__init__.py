"""The commands that publish a study."""

"""The commands that get cases labelled."""

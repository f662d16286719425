"""Choosing files, the preview of their import, and its corrections."""

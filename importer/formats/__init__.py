"""File formats, read as streams of rows."""

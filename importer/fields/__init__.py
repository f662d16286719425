"""A table's cells to our rows, and what is refused on the way."""

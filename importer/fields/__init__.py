"""A table's cells to our rows: how values are spelled, and what is refused."""

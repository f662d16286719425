"""Records to our rows: which column is which field, how values are spelled, and what is refused."""

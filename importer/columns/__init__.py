"""Which column of a table is which field, by its name or by the user's flags."""

"""How well each person and each judge labels."""

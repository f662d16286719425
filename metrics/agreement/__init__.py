"""Agreement among judges, among people, and between the two."""

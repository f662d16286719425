"""Practice on cases that have a ruling."""

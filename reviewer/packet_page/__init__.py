"""A packet as one web page, for a rater who has only a browser."""

"""Small screens that any part of the app may open."""

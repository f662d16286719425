"""A study's rows as files."""

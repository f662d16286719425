"""A study read out as data frames, counts and tables."""

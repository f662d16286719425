"""Statistics: data frames in, typed results out. No SQL and no printing."""

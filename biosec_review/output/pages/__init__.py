"""What each result says: one module for each topic."""

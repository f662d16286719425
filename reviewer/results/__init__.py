"""Results, a model's screen and the rest of the report."""

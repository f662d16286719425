"""Where a model's errors gather, how its refusals open, and whether the prompts themselves are sound."""

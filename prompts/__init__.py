"""The codebook, and the prompts built from it."""

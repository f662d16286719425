"""The commands that say how far to trust a study."""

"""Harmless synthetic studies, and the seeded script that writes them."""

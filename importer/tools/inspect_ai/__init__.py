"""Inspect AI's evaluation logs."""

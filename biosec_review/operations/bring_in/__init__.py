"""Bringing responses and verdicts into a study: from files, and from endpoints."""

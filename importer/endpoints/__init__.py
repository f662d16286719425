"""Responses and verdicts from chat completion endpoints."""

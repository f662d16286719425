"""Exports, and reports as terminal text, Markdown and HTML."""

"""The analyses that look across groups of models or of prompts."""

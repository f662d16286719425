"""Expert review of model refusal labels, and the statistics that rest on it."""

__version__ = "0.1.0"

"""Other tools' layouts: one module for each, chosen by `registry`."""

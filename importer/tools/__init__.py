"""Other tools' layouts: one module for each, chosen by `registry`; and providers' replies and chat messages."""

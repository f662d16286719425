"""Other tools' layouts: Inspect's logs, and providers' replies and chat messages."""

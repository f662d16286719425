"""What is said of an audit: its plan, its progress and its results."""

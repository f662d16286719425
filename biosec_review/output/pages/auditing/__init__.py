"""What the app says while an audit is chosen and labelled."""

"""Drawing an audit, and forecasting its precision and its hours."""

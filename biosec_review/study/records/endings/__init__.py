"""How a call ended: answered, cut off, blocked, empty, failed or not understood."""

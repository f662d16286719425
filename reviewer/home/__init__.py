"""Home, and the small actions that the palette offers from it."""

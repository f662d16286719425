"""Starting on a study: Home, what to do next, and bringing data in."""

"""A case on the screen: its texts, what others have said of it, and the label that is being given."""

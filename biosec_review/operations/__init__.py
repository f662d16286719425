"""What the commands do, apart from their options and their printing. The app calls the same functions."""

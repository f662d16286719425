"""What is said of a study's history and of its amendments."""

"""The app itself: its start, its keyboard, its workers and its crash report."""

"""Looking at files before their import: what they hold, guesses at what that means, and the flags for it."""

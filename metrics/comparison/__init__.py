"""Two runs, models or harnesses, set side by side on the prompts that they share."""

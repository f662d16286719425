"""A result in one format each: the terminal, Markdown, HTML and JSON."""

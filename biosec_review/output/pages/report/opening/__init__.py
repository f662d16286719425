"""How every form of the report opens: the answer, how far to trust it, other findings, and what to do next."""

"""What a comparison says: a release record, and its short form."""

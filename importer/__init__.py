"""Everything that enters a study: files and HTTP endpoints, turned into the same records."""

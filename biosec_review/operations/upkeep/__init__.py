"""Looking after a study: its settings and codebook, backups and checks."""

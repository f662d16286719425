"""The small actions that look after a study: settings, the codebook, backups and checks."""

"""What leaves a study and comes back: packets, other copies, archives and backups."""

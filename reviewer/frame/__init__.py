"""What the lead's screens are made of: a heading, a result with a cursor in it, a notice and a job's progress."""

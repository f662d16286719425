"""One module for each question that can be asked of a study. Each reads the study and calls the metrics."""

"""Drawing a random audit, and the corrected figures that follow from it."""

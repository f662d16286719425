"""Random audits: drawing one, and correcting the judges' figures with what people found in it."""

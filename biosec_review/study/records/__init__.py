"""What a study holds, and the rules that give it meaning: cases, label events, staleness and identical texts."""

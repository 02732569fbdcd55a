"""Step 1: from a run's files to its footage."""

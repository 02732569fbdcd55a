"""Step 2: laying a reference over the footage."""

"""Step 3: what played when, and each dump's place in it."""

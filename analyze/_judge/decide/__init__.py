"""Step 5: the verdict, and the words for it."""

"""Released code that refbank no longer calls. It is kept for programs that were written against it."""

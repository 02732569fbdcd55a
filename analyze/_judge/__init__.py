"""The judge. Its folders are its steps: read, register, match, compare, decide."""

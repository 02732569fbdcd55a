"""The bank on disk: its format, writing it safely, and reading it."""

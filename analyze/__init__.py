"""Judging a run against a bank, and reporting on it."""

from analyze._moved import forwarders

globals().update(forwarders())

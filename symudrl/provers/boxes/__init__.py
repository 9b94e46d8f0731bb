"""Prove relations for all values of several parameters; see docs/proving.md."""

"""Prove relations for all values of several parameters; see docs/proofs/boxes.md."""

"""Proofs that π_n converges. docs/long-run-proofs.md has the mathematics.

`search` and `floats` guess a certificate. The other modules check one in exact and ball
arithmetic, and import neither those two nor the recursion's step.
"""

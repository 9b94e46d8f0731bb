"""Proofs that π_n converges. docs/long-run-proofs.md has the mathematics.

`search` and `floats` guess a certificate, and `found` keeps it. The other modules check one in
exact and ball arithmetic, and import neither those three nor the recursion's step.
"""

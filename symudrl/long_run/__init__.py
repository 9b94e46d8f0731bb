"""Proofs that π_n converges. docs/proofs/long-run.md has the mathematics.

`search`, `floats` and the modules `guess_…` guess a certificate, and `convergence` keeps it. The
others check one, on the step as the recorder wrote it down, and import none of those.
"""

"""The orbits of every value of a parameter in a piece at once; see docs/proofs/intervals.md."""

"""Prove comparisons of polynomials for every task up to a shape; see docs/proofs/identities.md."""

"""Inclusions between supports, for every task and every n; see docs/proofs/supports.md."""

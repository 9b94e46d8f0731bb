"""Guesses of proofs that π_n converges. A fault here can lose a proof, but never admit one."""

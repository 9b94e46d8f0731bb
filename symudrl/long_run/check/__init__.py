"""The checker of proofs that π_n converges. A certificate is as sound as this package."""

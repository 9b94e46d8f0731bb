"""Relations and bands on an interval, without a formula; see docs/proofs/intervals.md."""

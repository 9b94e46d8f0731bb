"""The commands `symudrl` and `proofs-check`. They hold no mathematics."""

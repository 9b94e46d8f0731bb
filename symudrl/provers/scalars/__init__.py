"""Prove statements about real numbers, and about single Bellman rows, with z3."""

"""Exact numbers, number systems and sign decisions. Nothing here knows about RL."""

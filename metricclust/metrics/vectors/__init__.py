"""Distances between vectors of numbers."""

"""Distances between sets."""

"""Distances that were computed elsewhere: a matrix, or a list of pairs."""

"""Distances that compare records column by column."""

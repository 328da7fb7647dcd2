"""Dirty names of firms, people and places."""

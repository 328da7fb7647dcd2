"""Exact arithmetic on distances, so that ties stay ties."""

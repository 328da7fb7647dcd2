"""Finding the pairs within a radius without trying all pairs."""

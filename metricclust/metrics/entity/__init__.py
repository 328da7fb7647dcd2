"""The `entity` metric: which rows of a table are the same thing."""

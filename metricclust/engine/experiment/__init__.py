"""What the paper's experiment measures: the cost of a run, and how well two runs agree."""

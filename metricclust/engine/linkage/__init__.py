"""From distances to merges: the rules of each linkage, a planner, and the routes it picks from."""

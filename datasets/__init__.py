"""Data for examples, tests and benchmarks: seeded generators, and loaders for public sets."""

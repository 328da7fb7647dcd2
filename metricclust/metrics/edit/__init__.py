"""Edit distances, and the kernels and indexes that compute many of them."""

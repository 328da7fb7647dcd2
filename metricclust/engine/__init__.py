"""The engines. They see items only as positions in a metric's space."""

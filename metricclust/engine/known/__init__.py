"""The distances that a job has paid for. While they fit in memory, none is computed twice."""

from metricclust.engine.known.remembering import remembering
from metricclust.engine.known.store import KnownDistances

__all__ = ["KnownDistances", "remembering"]

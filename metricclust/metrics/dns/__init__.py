"""Metrics for domain names. Names are only ever text: nothing here uses the network."""

from metricclust.metrics.dns.shape import DNSShape
from metricclust.metrics.dns.spelling import DNS

__all__ = ["DNS", "DNSShape"]

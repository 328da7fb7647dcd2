"""The registered domain of every distinct name, and how domains and clusters overlap."""

from collections import Counter

import numpy as np

from metricclust.metrics.protocol import Metric, require_view
from metricclust.rows.groups import Groups


class DomainIndex:
    def __init__(self, metric: Metric, members: Groups, n_labels: int) -> None:
        require_view(metric, "domains", "rolling up by domain")
        self._members, numbers = members, dict[str, int]()
        domains = map(metric.registered_domain, members.values)
        #: For each member, the position of its domain among `names`.
        self.domain_of = np.array([numbers.setdefault(name, len(numbers)) for name in domains], int)
        self.names = list(numbers)
        clustered, base = members.owners >= 0, len(self.names)
        pairs = np.unique(members.owners[clustered] * base + self.domain_of[clustered])
        self.clusters_per_domain = np.bincount(pairs % base, minlength=base)
        self.domains_per_cluster = np.bincount(pairs // base, minlength=n_labels)

    def of(self, label: int) -> list[tuple[str, int]]:
        """One cluster's domains with their rows, heaviest first."""
        rows = Counter[str]()
        for at in self._members.held_by(label).tolist():
            rows[self.names[self.domain_of[at]]] += int(self._members.counts[at])
        return sorted(rows.items(), key=lambda pair: (-pair[1], pair[0]))

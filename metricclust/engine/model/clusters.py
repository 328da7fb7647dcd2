"""What a model says of its clusters: their sizes, representatives and patterns."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol, cast

import attrs
import numpy as np

from metricclust._core.credentials import Credentials
from metricclust._core.errors import InputError
from metricclust._core.items import Row, aligned
from metricclust._core.packed import take
from metricclust._core.tally import stable_order
from metricclust._core.text import as_text
from metricclust.engine.distances import Distances
from metricclust.engine.model import Model, keywords
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.predict import predict
from metricclust.engine.model.redaction import keys_of
from metricclust.engine.model.representatives import affordable, medoids, nearest_representatives
from metricclust.metrics.capabilities import Bulk, Traits, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space


class Computing(Protocol):
    def distances(self, space: Space) -> Distances:
        """The space, with the workers on which its distances are computed."""

    def for_queries(self, space: Space) -> Distances:
        """The same, for a space with items that will not become leaders."""


@attrs.frozen(eq=False, slots=False, repr=False)
class Clusters:
    """Clusters without rows. Each is described when that is first asked for.

    `ids`, `sizes`, `representatives` and `patterns` are aligned, the largest cluster first.
    """

    model: Model
    runtime: Computing

    @cached_property
    def ids(self) -> np.ndarray:
        (ids,) = np.nonzero(self.model.size_of)
        return ids[stable_order(-self.model.size_of[ids])]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The weight of each cluster, over all the data that it has seen."""
        return self.model.size_of[self.ids]

    @cached_property
    def representatives(self) -> list[Any]:
        """Each cluster's weighted medoid, as it was given."""
        return self.representatives_of(self.ids)

    @cached_property
    def patterns(self) -> list[str]:
        """What each cluster's members share."""
        return self.patterns_of(self.ids)

    @property
    def names(self) -> dict[int, str]:
        """By id, the names that a person gave."""
        return self.model.names

    @property
    def n_clusters(self) -> int:
        return len(self.ids)

    @property
    def metric(self) -> Metric:
        """The metric, with all that it learned."""
        return self.model.leaders.metric

    @property
    def height(self) -> float:
        return self.model.height

    @property
    def linkage(self) -> str:
        return self.model.dendrogram.linkage

    @property
    def radius(self) -> float:
        return self.model.leaders.radius

    @property
    def min_size(self) -> int:
        return self.model.cut.min_size

    @property
    def refined(self) -> bool:
        """Items were moved between the clusters, which are thus no longer a cut of the tree."""
        return self.model.cut.refine

    @property
    def error_bound(self) -> float | None:
        """How far a distance between clusters can be from the true one; None if it is unknown."""
        leaders = self.model.leaders
        faithful = leaders.weighted or self.linkage != "average"  # Only a mean needs weights.
        if self.refined or (not faithful and (leaders.counts > 1).any()):
            return None
        if leaders.radius == 0:
            return 0.0
        return 2 * leaders.radius if faithful and leaders.metric.triangle else None

    @property
    def n_distances(self) -> int:
        """The distances that the last fit or update computed."""
        return self.model.n_distances

    @property
    def dendrogram(self) -> Dendrogram:
        return self.model.dendrogram

    @property
    def n_leaders(self) -> int:
        return len(self.model.labels)

    @property
    def leader_keys(self) -> Sequence[Any]:
        return self.model.leaders.keys

    @cached_property
    def leader_items(self) -> list[Any]:
        return self.model.leaders.examples()

    @property
    def leader_counts(self) -> np.ndarray:
        return self.model.leaders.counts

    @property
    def leader_labels(self) -> np.ndarray:
        return self.model.labels

    def representatives_of(self, ids: Iterable[int]) -> list[Any]:
        """The representatives of just these clusters."""
        return self.model.leaders.examples(self.medoids(self._known(ids)))

    def patterns_of(self, ids: Iterable[int]) -> list[str]:
        """The patterns of just these clusters. Where the metric has none, the representative."""
        wanted = self._known(ids)
        members, bounds = self.model.members_of(wanted)
        keys, counts = take(self.model.leaders.keys, members), self.model.leaders.counts[members]
        patterns = list(with_defaults(self.metric, Bulk).patterns(keys, counts, bounds))
        if self.metric.takes != "event":  # A log's patterns are parsed again, for their slots.
            for at in np.flatnonzero(np.diff(bounds) > 2).tolist():
                if (pattern := patterns[at]) and keywords.is_bare(pattern):
                    own = members[bounds[at] : bounds[at + 1]]
                    patterns[at] = self._by_keywords(own) or pattern
        if None not in patterns:
            return cast(list[str], patterns)
        lacking = wanted[[pattern is None for pattern in patterns]]
        stand_ins = iter(self.representatives_of(lacking))

        def spell(item: Any) -> str:
            plain = self.metric.takes in ("row", "vector") or isinstance(item, np.ndarray | Row)
            return as_text(item) if plain else str(item)

        return [spell(next(stand_ins)) if pattern is None else pattern for pattern in patterns]

    def _by_keywords(self, members: np.ndarray) -> str | None:
        """What sets one cluster's leaders apart from the others, if they are text."""
        labels, examples = self.model.labels, self.model.leaders.examples
        others = np.arange(0, len(labels), len(labels) // keywords.SAMPLE + 1)
        inside = examples(members[:: len(members) // keywords.SAMPLE + 1])
        outside = examples(others[labels[others] != labels[members[0]]])
        if not all(isinstance(text, str) for text in inside + outside):
            return None
        found = keywords.keywords(inside, outside)
        return f"<*> (often with {', '.join(found)})" if found else None

    def neighbours_of(self, ids: Iterable[int], k: int) -> dict[int, list[tuple[int, float]]]:
        """The `k` nearest other clusters, each with the distance between the representatives.

        It answers for as many of the first `ids` as a few seconds allow.
        """
        distances = self.runtime.distances(self.model.leaders.space)
        wanted = self._known(ids)[: affordable(distances, self.n_clusters)]
        found = nearest_representatives(
            distances, self.medoids(wanted), self.medoids(self.ids), k, self.height
        )
        return {
            label: [(int(self.ids[at]), distance) for at, distance in near]
            for label, near in zip(wanted.tolist(), found, strict=True)
        }

    def traits_of(self, id: int) -> list[str]:
        """What sets a cluster apart from the other rows, under a metric with the view "traits"."""
        return self._traits(self.model.members_of(np.array([id]))[0])

    @cached_property
    def _traits(self) -> Callable[[np.ndarray], list[str]]:
        return with_defaults(self.metric, Traits).traits(
            self.model.leaders.keys, self.model.leaders.counts
        )

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        items = self.model.leaders.examples.items
        return items[0].columns if len(items) and isinstance(items[0], Row) else ()

    def aligned(self, items: list[Any]) -> list[Any]:
        """New rows, with their columns in the order of the frame that was clustered."""
        return aligned(items, self._columns)

    def _known(self, ids: Iterable[int]) -> np.ndarray:
        wanted = np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), np.int64)
        sizes = np.append(self.model.size_of, 0)
        if len(unknown := wanted[sizes[wanted.clip(-1, len(sizes) - 1)] == 0]):
            raise InputError(f"there is no cluster {unknown[0]}")
        return wanted

    def medoids(self, ids: np.ndarray) -> np.ndarray:
        model = self.model
        if len(todo := ids[model.medoid_of[ids] < 0]):
            order, starts = model.members
            runs = order, starts[todo], starts[todo + 1] - starts[todo]
            distances, scale = self.runtime.distances(model.leaders.space), model.dendrogram.scale
            model.medoid_of[todo] = medoids(distances, scale, model.leaders.counts, *runs)
        return model.medoid_of[ids]

    @property
    def credentials(self) -> Credentials:
        """What is kept out of its saved form and its views."""
        return self.model.leaders.redaction.credentials

    def redacted(self) -> "Clusters":
        model = self.model.redacted()
        return self if model is self.model else Clusters(model, self.runtime)

    def nearest(self, items: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The label of each new item, and the distance that decided it."""
        return predict(self.model, items, self.runtime.for_queries)

    def to_representatives(self, items: list[Any], labels: np.ndarray) -> np.ndarray:
        """The distance from each new item to its cluster's representative; NaN outside any."""
        distances = np.full(len(items), np.nan)
        if len(known := np.flatnonzero(labels >= 0)):
            ids, ends = np.unique(labels[known], return_inverse=True)
            leaders = self.model.leaders
            both = take(leaders.keys, self.medoids(self._known(ids)))
            both += keys_of(self.metric, leaders.as_stored(take(items, known)))
            space = self.metric.space(both)
            starts = np.arange(len(ids), len(both), dtype=np.int32)
            distances[known] = self.runtime.for_queries(space).pairs(starts, ends.astype(np.int32))
        return distances

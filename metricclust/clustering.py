"""`Clustering`: the result of a job, which can be cut again, asked about new items and grown."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.items import Row, aligned
from metricclust.distributed.partitions import Partitions
from metricclust.engine import growth
from metricclust.engine.assign import predict
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distinct import Distinct, take
from metricclust.engine.ids import Changes
from metricclust.engine.medoids import medoids
from metricclust.engine.model import Model
from metricclust.engine.settings import Cut
from metricclust.metrics import resolve
from metricclust.metrics.protocol import Metric
from metricclust.report.views import Views
from metricclust.runtime import Runtime


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int64)


@attrs.frozen(eq=False, slots=False, repr=False)
class Clustering(Views):
    """Clusters, and the labels of the rows that were last given.

    `ids`, `sizes`, `representatives` and `patterns` are aligned, the largest cluster first.
    """

    _model: Model
    _runtime: Runtime = attrs.Factory(Runtime)
    #: The rows of the last fit or update, their weights, and the number of each one's leader.
    items: list[Any] = attrs.Factory(list)
    weights: np.ndarray = attrs.Factory(_no_rows)
    leader_of: np.ndarray = attrs.Factory(_no_rows)
    #: What the update that made this clustering changed.
    changes: Changes | None = None
    #: If the rows were a Dask collection. `items` then has one example of each distinct form.
    _partitions: Partitions | None = None

    def __repr__(self) -> str:
        rows, kind = int(self.leader_counts.sum()), "exact" if self.error_bound == 0 else None
        return (
            f"<Clustering of {rows:,} items in {self.n_clusters:,} clusters: {self.metric.name}, "
            f"height {self.height:g}, {kind or f'radius {self.radius:g}'}>"
        )

    @cached_property
    def labels(self) -> Any:
        """A cluster id for each row, in input order; -1 is noise. For a Dask collection, a lazy
        one with the same partitions."""
        held = self._partitions
        return self.item_labels if held is None else held.spread(self.item_labels)

    @cached_property
    def item_labels(self) -> np.ndarray:
        """The label of each of `items`."""
        return self._model.labels[self.leader_of]

    @cached_property
    def ids(self) -> np.ndarray:
        (ids,) = np.nonzero(self._model.size_of)
        return ids[np.argsort(-self._model.size_of[ids], kind="stable")]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The weight of each cluster, over all the data that it has seen."""
        return self._model.size_of[self.ids]

    @cached_property
    def representatives(self) -> list[Any]:
        """Each cluster's weighted medoid, as it was given."""
        return self.representatives_of(self.ids)

    @cached_property
    def patterns(self) -> list[str]:
        """What each cluster's members share."""
        return self.patterns_of(self.ids)

    @cached_property
    def distances(self) -> np.ndarray:
        """From each row to its cluster's representative; NaN for noise."""
        space, at = self._model.leaders.space, self.leader_of
        if self.radius > 0:  # At radius 0, a row is its leader.
            rows = Distinct.of(self.items, self.metric, self.weights, fit=False)
            space, at = space.extended(rows.keys), self.n_leaders + rows.of_row
        (labelled,) = np.nonzero(self.item_labels >= 0)
        own, first, place = np.unique(at[labelled], return_index=True, return_inverse=True)
        ids = self.item_labels[labelled[first]]
        self._medoids(np.unique(ids))
        (apart,) = np.nonzero(own != self._medoid_of[ids])
        ends = own[apart].astype(np.int32), self._medoid_of[ids[apart]]
        by_key, by_row = np.zeros(len(own)), np.full(len(at), np.nan)
        by_key[apart] = self._runtime.distances(space).pairs(*ends)
        by_row[labelled] = by_key[place]
        return by_row

    @property
    def n_clusters(self) -> int:
        return len(self.ids)

    @property
    def metric(self) -> Metric:
        """The metric, with all that it learned."""
        return self._model.leaders.metric

    @property
    def height(self) -> float:
        return self._model.height

    @property
    def radius(self) -> float:
        return self._model.leaders.radius

    @property
    def min_size(self) -> int:
        return self._model.cut.min_size

    @property
    def error_bound(self) -> float | None:
        """How far a mean between clusters can be from the true one; None if nothing is known."""
        leaders = self._model.leaders
        if not leaders.weighted and (leaders.counts > 1).any():
            return None
        if leaders.radius == 0:
            return 0.0
        return 2 * leaders.radius if leaders.weighted and leaders.metric.triangle else None

    @property
    def n_distances(self) -> int:
        """The distances that the last fit or update computed."""
        return self._model.n_distances

    @property
    def dendrogram(self) -> Dendrogram:
        return self._model.dendrogram

    @property
    def n_leaders(self) -> int:
        return len(self.leader_counts)

    @property
    def leader_keys(self) -> Sequence[Any]:
        return self._model.leaders.keys

    @cached_property
    def leader_items(self) -> list[Any]:
        return self._model.leaders.examples()

    @property
    def leader_counts(self) -> np.ndarray:
        return self._model.leaders.counts

    @property
    def leader_labels(self) -> np.ndarray:
        return self._model.labels

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        """Those of the frame that was clustered: new rows may have them in another order."""
        items = self._model.leaders.examples.items
        return items[0].columns if len(items) and isinstance(items[0], Row) else ()

    def representatives_of(self, ids: Iterable[int]) -> list[Any]:
        """The representatives of just these clusters."""
        return self._model.leaders.examples(self._medoids(self._known(ids)))

    def patterns_of(self, ids: Iterable[int]) -> list[str]:
        """The patterns of just these clusters. Where the metric has none, the representative."""
        wanted = self._known(ids)
        members, bounds = self._model.members_of(wanted)
        keys, counts = take(self.leader_keys, members), self.leader_counts[members]
        pattern_of = self.metric.pattern
        patterns = [pattern_of(keys[a:b], counts[a:b]) for a, b in pairwise(bounds.tolist())]
        lacking = wanted[[pattern is None for pattern in patterns]]
        stand_ins = iter(self.representatives_of(lacking) if len(lacking) else ())
        return [str(next(stand_ins)) if pattern is None else pattern for pattern in patterns]

    def _known(self, ids: Iterable[int]) -> np.ndarray:
        wanted = np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), np.int64)
        if len(unknown := wanted[~np.isin(wanted, self.ids)]):
            raise InputError(f"there is no cluster {unknown[0]}")
        return wanted

    @cached_property
    def _medoid_of(self) -> np.ndarray:
        return np.full(self._model.next_id, -1, np.int32)

    def _medoids(self, ids: np.ndarray) -> np.ndarray:
        model, todo = self._model, ids[self._medoid_of[ids] < 0]
        if len(todo):
            order, starts = model.members
            runs = order, starts[todo], starts[todo + 1] - starts[todo]
            distances = self._runtime.distances(model.leaders.space)
            scale = model.dendrogram.scale
            self._medoid_of[todo] = medoids(distances, scale, self.leader_counts, *runs)
        return self._medoid_of[ids]

    def cut(
        self,
        height: float | None = None,
        n_clusters: int | None = None,
        min_size: int | None = None,
    ) -> "Clustering":
        """The same tree cut elsewhere and numbered afresh, with no new linking."""
        model = self._model
        if height is None and n_clusters is None:
            height, n_clusters = model.cut.height, model.cut.n_clusters
        cut = Cut(height, n_clusters, self.min_size if min_size is None else min_size)
        model = Model.fresh(model.leaders, model.dendrogram, cut, model.n_distances)
        return attrs.evolve(self, model=model, changes=None)

    def predict(
        self,
        items: Iterable[Any],
        return_distance: bool = False,
        *,
        workers: int | None = None,
        progress: bool | None = None,
        client: Any = None,
    ) -> Any:
        """Labels for new items, without changing the clusters: -1 is noise, -2 is novel.

        An item within the radius of a leader gets the earliest such leader's label. Any other
        gets the cluster with the least mean distance to it, if that is within the height.
        `return_distance` adds the distance that decided: infinite for a novel item.
        """
        runtime = self._runtime.replace(workers=workers, progress=progress, client=client)
        rows, _, held = runtime.rows(items, None, self.metric)
        labels, distances = predict(self._model, aligned(rows, self._columns), runtime.distances)
        if held is not None:
            labels, distances = held.spread(labels), held.spread(distances, "distance")
        return (labels, distances) if return_distance else labels

    def update(
        self,
        batch: Iterable[Any],
        weights: Any = None,
        *,
        workers: int | None = None,
        progress: bool | None = None,
        client: Any = None,
        max_memory: float | None = None,
    ) -> "Clustering":
        """A new clustering of the old data and the batch. Its labels are the batch's, ids
        persist, and `changes` tells what happened to them. This one stays as it is."""
        runtime = self._runtime.replace(workers=workers, progress=progress, max_memory=max_memory)
        now = runtime.replace(client=client)  # The result outlives the connection.
        rows, weights, held = now.rows(batch, weights, self.metric)
        rows = aligned(rows, self._columns)
        model, leader_of, changes = growth.update(
            self._model, rows, weights, now.distances, now.max_memory
        )
        return Clustering(model, runtime, rows, weights, leader_of, changes, held)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model (leaders, tree and labels, but no rows) to one file of plain data."""
        from metricclust import storage

        storage.save(self._model, path)


def load(path: str | os.PathLike[str], metric: Any = None) -> Clustering:
    """Open a saved model. A metric that is not built in must be passed again."""
    from metricclust import storage

    return Clustering(storage.load(path, None if metric is None else resolve(metric)))

"""What a result knows of rows: those of its last fit or update, and a little of earlier ones."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.items import iter_items
from metricclust._core.packed import take
from metricclust._core.tally import total_by
from metricclust._core.text import as_text
from metricclust.engine.distinct import Distinct
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.silhouettes import silhouettes
from metricclust.io import destinations
from metricclust.io.schema import Schema
from metricclust.rows.inputs import Input
from metricclust.rows.protocol import Rows
from metricclust.times.periods import Period


@attrs.frozen
class History:
    #: How the first files were read, if there were any.
    schema: Schema | None = None
    #: The time that the rows before the last given cover, if that is known.
    period: Period | None = None


@attrs.frozen(eq=False)
class GivenRows:
    """The rows of the last fit or update."""

    rows: Rows
    #: The number of the leader of each of the rows' `items`.
    leader_of: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))
    #: The heights below the result's own at which labels were asked for too.
    lower_heights: tuple[float, ...] = ()
    #: The files of an update that took them in several parts, and so holds none of their items.
    streamed: Input | None = None

    @property
    def input(self) -> Input | None:
        return self.streamed or self.rows.input

    def period(self, earlier: Period | None, total_weight: int) -> Period | None:
        """The time that these rows and the earlier ones cover; None if that is unknown."""
        if not (self.rows.items or self.streamed):
            return earlier
        if not (earlier or self.rows.weights.sum() == total_weight):
            return None
        own = self.streamed.ticks.period() if self.streamed else self.rows.period()
        return own and earlier + own if earlier else own

    def distances(self, clusters: Clusters) -> np.ndarray:
        """From each of the rows' `items` to its cluster's representative."""
        leaders, at = clusters.model.leaders, self.leader_of
        space, labels = leaders.space, clusters.model.labels[at]
        if leaders.radius > 0:  # At radius 0, a row is its leader.
            distinct = Distinct.of(self.rows.items, leaders.metric, self.rows.weights, fit=False)
            space, at = space.extended(distinct.keys), len(leaders.keys) + distinct.of_row
        (labelled,) = np.nonzero(labels >= 0)
        (own,) = np.nonzero(held := np.bincount(at[labelled]) > 0)
        place, ids = (np.cumsum(held) - 1)[at[labelled]], np.empty(len(own), np.int64)
        ids[place] = labels[labelled]
        clusters.medoids(np.flatnonzero(np.bincount(ids)))
        (apart,) = np.nonzero(own != clusters.model.medoid_of[ids])
        ends = own[apart].astype(np.int32), clusters.model.medoid_of[ids[apart]]
        by_key, by_row = np.zeros(len(own)), np.full(len(at), np.nan)
        by_key[apart] = clusters.runtime.distances(space).pairs(*ends)
        by_key[by_key > space.horizon] = np.nan
        by_row[labelled] = by_key[place]
        return by_row

    def silhouettes(self, clusters: Clusters) -> np.ndarray:
        """The silhouette of each of the rows' `items`, among these rows."""
        leaders, at = clusters.model.leaders, self.leader_of
        if not self.rows.items:
            raise InputError("this result holds no rows, so it has no silhouettes")
        space, labels = leaders.space, clusters.model.labels
        if leaders.radius > 0:  # At radius 0, a row is its leader.
            distinct = Distinct.of(self.rows.items, leaders.metric, self.rows.weights, fit=False)
            space, at = leaders.metric.space(distinct.keys), distinct.of_row
            labels = np.empty(len(distinct.keys), np.int64)
            labels[at] = clusters.model.labels[self.leader_of]
        weights = total_by(at, self.rows.weights, len(labels))
        return silhouettes(clusters.runtime.distances(space), weights, labels)[at]

    def representative_ids(self, clusters: Clusters, distances: np.ndarray) -> dict[int, str]:
        """By cluster, the least id among the rows that are its representative. Text needs none."""
        if all(isinstance(item, str) for item in self.rows.items):
            return {}
        central = (distances == 0) & np.isin(self.leader_of, clusters.medoids(clusters.ids))
        labels = np.where(central, clusters.model.labels[self.leader_of], -1)
        by_row = self.rows.spread(labels, "cluster", -1).tolist()
        pairs = sorted(zip(by_row, self.rows.ids() or (), strict=False), reverse=True)
        return {label: name for label, name in pairs if label >= 0 and name}

    def leaves(self, method: str) -> np.ndarray:
        """Each row's leader, or -1."""
        if not self.rows.items or self.rows.is_lazy:
            raise InputError(f"this result holds no rows; try dendrogram.{method}()")
        return np.asarray(self.rows.spread(self.leader_of, "leader", -1))

    def leaf_names(self, names: Iterable[Any] | None, n: int) -> list[str]:
        """The `names`, or else the rows' ids, or else the items."""
        if names is None:
            item_of = self.rows.spread(np.arange(len(self.rows.items)), "item", -1)
            return self.rows.ids() or take([*map(as_text, self.rows.items), ""], item_of)
        if len(texts := list(map(as_text, iter_items(names)))) != n:
            raise InputError(f"the tree has {n:,} leaves, but there are {len(texts):,} names")
        return texts

    def item(self, row: int) -> Any:
        at = np.arange(len(self.rows.items))
        at = at if self.rows.is_lazy else self.rows.spread(at, "item", -1)
        if not isinstance(row, Integral) or not -len(at) <= row < len(at):
            raise InputError(f"there is no row {show(row)} among the {len(at):,} last given")
        if at[row] < 0:
            raise InputError(f"row {row} has nothing to compare")
        return self.rows.items[at[row]]

    def require_no_input(self, path: str | os.PathLike[str]) -> None:
        """Refuse to write over one of their files."""
        if self.input:
            destinations.check({"the file": os.fspath(path)}, self.input.paths)

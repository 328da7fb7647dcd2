"""`Clustering`: the result of a job, which can be cut again, asked about new items and grown."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import attrs
import numpy as np

from metricclust import storage
from metricclust._core.credentials import Credentials
from metricclust._core.errors import InputError, show
from metricclust._core.items import Row, aligned, iter_items
from metricclust._core.text import as_text
from metricclust._core.wording import argument
from metricclust.distributed.partitions import Partitions
from metricclust.engine import export, growth
from metricclust.engine.assign import NOISE, predict
from metricclust.engine.clusters import Clusters
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distinct import Distinct, inverse, take
from metricclust.engine.ids import Changes, net_changes
from metricclust.engine.model import Model
from metricclust.engine.settings import Cut, count_argument
from metricclust.io import destinations
from metricclust.io.files import Files
from metricclust.io.schema import Schema
from metricclust.metrics import resolve
from metricclust.metrics.protocol import require_view
from metricclust.report import mapping as mappings
from metricclust.report import plot, table
from metricclust.report.heights import taller
from metricclust.report.triage import Triage, gist
from metricclust.report.views import Views
from metricclust.rows import output
from metricclust.rows.counted import count_in_parts
from metricclust.rows.inputs import Input
from metricclust.rows.labelled import Labelled, Predicted
from metricclust.rows.protocol import Rows
from metricclust.runtime import Runtime
from metricclust.times.periods import Period

#: The distinct items of files join a model in parts of this many bytes, so that memory does not
#: grow with the input. Each part links the leaders anew, so a large model takes larger ones.
PART = 64 << 20
_PART_PER_LEADER = 200


@attrs.frozen(eq=False, slots=False, repr=False)
class Clustering(Clusters, Views):
    """Clusters, and the labels of the rows that were last given.

    `ids`, `sizes`, `representatives` and `patterns` are aligned, the largest cluster first.
    The leaders, and so the leaves of `dendrogram`, are in the order of their first appearance.
    """

    _runtime: Runtime = attrs.Factory(Runtime)
    #: The rows of the last fit or update, and the number of each item's leader.
    _rows: Rows = attrs.Factory(lambda self: Rows(self.metric), takes_self=True)
    _leader_of: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))
    #: What the update that made this clustering changed.
    changes: Changes | None = None
    #: How the first files were read, if there were any.
    _schema: Schema | None = None
    #: The heights below its own at which labels were asked for too.
    _lower: tuple[float, ...] = ()
    #: The time that the rows before the last given cover, if that is known.
    _earlier: Period | None = None
    #: The files of an update that took them in several parts, and so holds none of their items.
    _streamed: Input | None = None
    #: Why the metric was chosen, if none was named.
    reason: str = ""

    def __repr__(self) -> str:
        rows, kind = int(self.leader_counts.sum()), "exact" if self.error_bound == 0 else None
        linkage = "" if self.linkage == "average" else f"{self.linkage} link, "
        how = f"{linkage}height {self.height:g}, {kind or f'radius {self.radius:g}'}"
        return (
            f"<Clustering of {rows:,} items in {self.n_clusters:,} clusters: {self.metric.name}, "
            f"{'refined, no longer a cut of the tree' if self.refined else how}>"
        )

    @property
    def items(self) -> list[Any]:
        """The rows; of files or a Dask collection, one example of each distinct item."""
        return self._rows.items

    @property
    def weights(self) -> np.ndarray:
        return self._rows.weights

    @cached_property
    def dendrogram(self) -> Dendrogram:
        return attrs.evolve(self._model.dendrogram, order=self._model.leaders.arrival)

    @cached_property
    def leader_of(self) -> np.ndarray:
        """The number of the leader of each of `items`."""
        return inverse(self._model.leaders.arrival)[self._leader_of]

    @cached_property
    def leader_keys(self) -> Sequence[Any]:
        return take(self._model.leaders.keys, self._model.leaders.arrival)

    @cached_property
    def leader_items(self) -> list[Any]:
        return self._model.leaders.examples(self._model.leaders.arrival)

    @cached_property
    def leader_counts(self) -> np.ndarray:
        return self._model.leaders.counts[self._model.leaders.arrival]

    @cached_property
    def leader_labels(self) -> np.ndarray:
        return self._model.labels[self._model.leaders.arrival]

    @cached_property
    def labels(self) -> Any:
        """A cluster id for each row, in input order; -1 is noise, or an empty row of a file.
        For a Dask collection, a lazy one that lines up with it."""
        whole = self.labelled().whole()
        return whole.rows.spread(whole.labels, "cluster", NOISE)

    @cached_property
    def labels_by_height(self) -> dict[float, Any]:
        """The `labels` at each of the heights that were given, in rising order."""
        return {h: self.cut(h).labels for h in self._lower} | {self.height: self.labels}

    @cached_property
    def _height_columns(self) -> dict[str, np.ndarray]:
        """If several heights were given: a column for each, with the label of each of `items`."""
        heights = (*self._lower, self.height) if self._lower else ()
        return {f"cluster_{h:.15g}": self.cut(h).item_labels for h in heights}

    @cached_property
    def names(self) -> list[str] | None:
        """Each row's id, if it was read from files that have a column of ids."""
        return self.labelled().whole().rows.ids()

    @cached_property
    def item_labels(self) -> np.ndarray:
        """The label of each of `items`."""
        return self._model.labels[self._leader_of]

    @cached_property
    def distances(self) -> np.ndarray:
        """From each row to its cluster's representative; NaN for a row in no cluster."""
        whole = self.labelled(distances=True).whole(distances=True)
        assert whole.distances is not None
        if isinstance(whole.rows, Partitions):
            return whole.distances
        return whole.rows.spread(whole.distances, "distance", math.nan)

    @cached_property
    def _item_distances(self) -> np.ndarray:
        space, at = self._model.leaders.space, self._leader_of
        if self.radius > 0:  # At radius 0, a row is its leader.
            rows = Distinct.of(self.items, self.metric, self.weights, fit=False)
            space, at = space.extended(rows.keys), self.n_leaders + rows.of_row
        (labelled,) = np.nonzero(self.item_labels >= 0)
        (own,) = np.nonzero(held := np.bincount(at[labelled]) > 0)
        place, ids = (np.cumsum(held) - 1)[at[labelled]], np.empty(len(own), np.int64)
        ids[place] = self.item_labels[labelled]
        self._medoids(np.flatnonzero(np.bincount(ids)))
        (apart,) = np.nonzero(own != self._model.medoid_of[ids])
        ends = own[apart].astype(np.int32), self._model.medoid_of[ids[apart]]
        by_key, by_row = np.zeros(len(own)), np.full(len(at), np.nan)
        by_key[apart] = self._runtime.distances(space).pairs(*ends)
        by_key[by_key > space.horizon] = np.nan
        by_row[labelled] = by_key[place]
        return by_row

    @cached_property
    def schema(self) -> Schema | None:
        """How new files are read: as the first ones were, or else as its own records show."""
        return self._schema or Schema.of_items(
            self._model.leaders.examples.items, self.metric.takes
        )

    @cached_property
    def period(self) -> Period | None:
        """The time that all its rows cover, by which `diff` takes their rates; None if unknown."""
        rows = self._rows
        if not (rows.items or self._streamed):
            return self._earlier
        alone = rows.weights.sum() == self.leader_counts.sum()
        if not (alone or self._earlier):
            return None
        own = self._streamed.ticks.period() if self._streamed else rows.period()
        return own and self._earlier + own if self._earlier else own

    @property
    def clusters(self) -> Clusters:
        """Without the rows, and with no progress bars: a batch's would only flicker."""
        return Clusters(self._model, self._runtime.replace(progress=False))

    @property
    def files(self) -> Input:
        """The files that were last given."""
        if (source := self._streamed or self._rows.input) is None:
            raise InputError("this needs the rows of files, from mc.read; try to_frame()")
        return source

    def labelled(self, distances: bool = False) -> Labelled | Predicted:
        """The rows that were last given, with their labels."""
        if self._streamed:
            return Predicted(self._streamed, self.clusters, distances)
        found = self._item_distances if distances else None
        return Labelled(self._rows, self.clusters, self.item_labels, found)

    def _added(self, mapping: Mapping[str, str] | None = None, slots: bool = False) -> output.Added:
        names = self._representative_ids() if self.files.reading.id else {}
        known = self.metric, self.files.only()
        canonical = None if mapping is None else partial(mappings.canonical, *known, mapping)
        return output.Added(names, self._height_columns, canonical, slots)

    def _representative_ids(self) -> dict[int, str]:
        """By cluster, the least id among the rows that are its representative. Text needs none."""
        if all(isinstance(item, str) for item in self.items):
            return {}
        central = (self._item_distances == 0) & np.isin(self._leader_of, self._medoids(self.ids))
        labels = self._rows.spread(np.where(central, self.item_labels, -1), "cluster", -1)
        pairs = sorted(zip(labels.tolist(), self.names or (), strict=False), reverse=True)
        return {label: name for label, name in pairs if label >= 0 and name}

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        """Those of the frame that was clustered: new rows may have them in another order."""
        items = self._model.leaders.examples.items
        return items[0].columns if len(items) and isinstance(items[0], Row) else ()

    def cut(
        self,
        height: float | None = None,
        n_clusters: int | None = None,
        min_size: int | None = None,
        refine: bool = False,
    ) -> "Clustering":
        """The same tree cut elsewhere and numbered afresh, with no new linking."""
        model = self._model
        if height is None and n_clusters is None:
            height, n_clusters = model.cut.height, model.cut.n_clusters
        min_size = (1 if refine else self.min_size) if min_size is None else min_size
        cut = Cut(height, n_clusters, min_size, refine)
        model = Model.fresh(model.leaders, model.dendrogram, cut, model.n_distances)
        if refine:
            distances = self._runtime.distances(model.leaders.space)
            model = model.refined(distances, self._runtime.max_memory)
        return attrs.evolve(self, model=model, changes=None, lower=())

    def open_ended(self) -> "Clustering":
        """The same clusters and ids, but an update gives a cluster of its own to whatever is past
        the height: no number of clusters is kept, and nothing is noise."""
        cut = self._model.cut if self.refined else Cut(self.height, None, 1)
        model = attrs.evolve(self._model, cut=cut)
        return Clustering(model, self._runtime, schema=self._schema, earlier=self.period)

    def redacting(self, patterns: Any) -> "Clustering":
        """The same clusters, whose model and views also lack what these expressions match."""
        leaders = self._model.leaders
        credentials = Credentials((*self.credentials.patterns, *Credentials(patterns).patterns))
        redaction = attrs.evolve(leaders.redaction, credentials=credentials)
        model = attrs.evolve(self._model, leaders=attrs.evolve(leaders, redaction=redaction))
        return attrs.evolve(self, model=model)

    def predict(
        self,
        items: Iterable[Any] | Files,
        return_distance: bool = False,
        *,
        workers: int | None = None,
        progress: bool | None = None,
        client: Any = None,
    ) -> Any:
        """Labels for new items, without changing the clusters: -1 is noise, -2 is novel.

        An item within the radius of a leader gets the earliest such leader's label. Any other
        gets the cluster that is nearest by the linkage, if that is within the height.
        `return_distance` adds the distance that decided: infinite for a novel item.
        """
        self.metric.require_open("predict")
        runtime = self._runtime.replace(workers=workers, progress=progress, client=client)
        known = self.schema if isinstance(items, Files) else None
        with runtime.rows(items, None, self.metric, known and known.unweighted()) as rows:
            new = aligned(rows.items, self._columns)
            labels, distances = predict(self._model, new, runtime.distances)
        labels = rows.spread(labels, "cluster", NOISE)
        return (labels, rows.spread(distances, "distance", math.nan)) if return_distance else labels

    def update(
        self,
        batch: Iterable[Any] | Files,
        weights: Any = None,
        *,
        workers: int | None = None,
        progress: bool | None = None,
        client: Any = None,
        max_memory: float | None = None,
    ) -> "Clustering":
        """A new clustering of the old data and the batch. Its labels are the batch's, ids
        persist, and `changes` tells what happened to them. This one stays as it is."""
        self.metric.require_open("update")
        runtime = self._runtime.replace(workers=workers, progress=progress, max_memory=max_memory)
        now = runtime.replace(client=client)  # The result outlives the connection.
        if not isinstance(batch, Files):
            with now.rows(batch, weights, self.metric) as rows:
                return attrs.evolve(self._grown(rows, runtime, now), earlier=self.period)
        source, grown, n_parts = now.input(batch, weights, self.metric, self.schema), self, 0
        with source.locating():
            for part in count_in_parts(source, max(PART, _PART_PER_LEADER * self.n_leaders)):
                grown, n_parts = grown._grown(part, runtime, now), n_parts + 1
        grown = attrs.evolve(grown, earlier=self.period)
        if n_parts == 1:
            return grown
        after = grown.predict(self.leader_items, client=client)
        changes = net_changes(self.leader_labels, after, grown.ids)
        nothing: dict[str, Any] = {"rows": Rows(self.metric), "leader_of": np.empty(0, np.int64)}
        return attrs.evolve(grown, **nothing, changes=changes, streamed=source)

    def _grown(self, rows: Rows, runtime: Runtime, now: Runtime) -> "Clustering":
        rows = attrs.evolve(rows, items=aligned(rows.items, self._columns))
        model, leader_of, changes = growth.update(
            self._model, rows.items, rows.weights, now.distances, now.max_memory
        )
        return Clustering(model, runtime, rows, leader_of, changes, self._schema or rows.schema())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model (leaders, tree and labels, but no rows) to one file of plain data.

        Credentials are left out. A file that holds anything but a model is not replaced.
        """
        self.metric.require_open("a saved model")
        self._check_target(path)
        storage.save(self._model, self._schema, self.period, path)

    def write(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        mapping: Mapping[str, str] | None = None,
        slots: bool = False,
        client: Any = None,
    ) -> None:
        """Write every row of the files with its cluster, as `--output` does. A `mapping` adds the
        column `canonical`, and `slots` the values of each `<*>` of a log's pattern. A Dask `client`
        writes the parts of a path with `*`."""
        destinations.check({argument("output"): os.fspath(path)}, self.files.paths)
        if slots:
            require_view(self.metric, "slots", argument("slots"))
        rows, workers = self.labelled(distances=True), Runtime(client=client).remote
        output.write(rows, os.fspath(path), format, self._added(mapping, slots), workers)

    def to_scipy(self, join_at: float | None = None) -> np.ndarray:
        """SciPy's linkage matrix, with a leaf for each of `labels`, and finite heights.

        A tree that was built to a height is first linked to its top, which takes all pairs of
        leaders. `join_at` spares that, and joins the clusters at this height instead.
        """
        runtime = self._runtime
        return export.linkage_matrix(
            self._model, self._leaves("to_scipy"), join_at, runtime.distances, runtime.max_memory
        )

    def to_newick(self, names: Iterable[Any] | None = None) -> str:
        """Newick text, one tree a line, with a leaf for each of `labels`.

        The leaves have these `names`, or else the rows' ids, or else the items.
        """
        leaves = self._leaves("to_newick")
        texts = self._leaf_names(names, len(leaves))
        (rows,) = np.nonzero((leaves >= 0) | np.fromiter(map(bool, texts), bool))
        return self._model.dendrogram.newick_over(leaves[rows], take(texts, rows))

    def plot(
        self,
        names: Iterable[Any] | None = None,
        *,
        max_leaves: int = plot.MAX_LEAVES,
        ax: Any = None,
    ) -> Any:
        """Draw the tree with matplotlib, a colour for each cluster, and return the axes.

        names: one for each of `labels`; by default the rows' ids, or else the distinct items.
        max_leaves: a larger tree is drawn from its top, with a wedge for each branch that is left.
        """
        max_leaves, model = count_argument("max_leaves", max_leaves), self._model
        if names is None and self.names is None:
            texts = [gist(self.metric, as_text(item)) for item in self.leader_items]
            leaves, weights = model.leaders.arrival, self.leader_counts
        else:
            leaves = self._leaves("to_scipy")
            (rows,) = np.nonzero(leaves >= 0)
            texts = take(self._leaf_names(names, len(leaves)), rows)
            leaves, weights = leaves[rows], np.ones(len(rows), np.int64)
        matrix = taller(self.clusters, math.inf).over(leaves, math.inf)
        cut = None if self.refined or self.height == math.inf else self.height
        measure = f"{self.metric.name} distance"
        return plot.draw(
            plot.Tree(matrix, texts, model.labels[leaves], weights, cut, measure), max_leaves, ax
        )

    def _leaves(self, method: str) -> np.ndarray:
        """Each row's leader, or -1."""
        if not self.items or isinstance(self._rows, Partitions):
            raise InputError(f"this result holds no rows; try dendrogram.{method}()")
        return np.asarray(self._rows.spread(self._leader_of, "leader", -1))

    def _leaf_names(self, names: Iterable[Any] | None, n: int) -> list[str]:
        if names is None:
            item_of = self._rows.spread(np.arange(len(self.items)), "item", -1)
            return self.names or take([*map(as_text, self.items), ""], item_of)
        if len(texts := list(map(as_text, iter_items(names)))) != n:
            raise InputError(f"the tree has {n:,} leaves, but there are {len(texts):,} names")
        return texts

    def to_frame(self) -> Any:
        """One row for each item, as a pandas frame, with the index and the columns that the input
        had; of files, the rows that `write` writes."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_frame needs pandas: pip install pandas") from None
        if (rows := self.labelled(distances=True)).input is None:
            labels = {"cluster": self.item_labels} | self._height_columns
            if not isinstance(self._rows, Partitions):
                labels = {name: self._rows.spread(of, name, NOISE) for name, of in labels.items()}
            return self._rows.frame(table.items(self, labels["cluster"], self.distances) | labels)
        return pandas.DataFrame(output.collect(rows.input, rows.batches(), self._added()))

    def _triage(
        self, show: Any = None, times: Iterable[Any] | None = None, values: bool = False
    ) -> Triage:
        whole = self.labelled().whole()
        rows = whole.rows.beside(show, times)
        if rows.items or rows.input or rows.shown or times is not None or not self.n_leaders:
            return Triage(attrs.evolve(whole, rows=rows), values, reason=self.reason)
        # A loaded model has no rows, so its leaders stand in.
        leaders = Rows(self.metric, self.leader_items, self.leader_counts)
        return Triage(Labelled(leaders, self.clusters, self.leader_labels), stand_ins=True)

    def _item(self, row: int) -> Any:
        at = np.arange(len(self.items))
        at = at if isinstance(self._rows, Partitions) else self._rows.spread(at, "item", -1)
        if not isinstance(row, Integral) or not -len(at) <= row < len(at):
            raise InputError(f"there is no row {show(row)} among the {len(at):,} last given")
        if at[row] < 0:
            raise InputError(f"row {row} has nothing to compare")
        return self.items[at[row]]

    def _check_target(self, path: str | os.PathLike[str]) -> None:
        if source := self._streamed or self._rows.input:
            destinations.check({"the file": os.fspath(path)}, source.paths)


def load(path: str | os.PathLike[str], metric: Any = None) -> Clustering:
    """Open a saved model. A metric that is not built in must be passed again."""
    model, schema, period = storage.load(
        path, None if metric in (None, "auto") else resolve(metric)
    )
    return Clustering(model, schema=schema, earlier=period)

"""`Clustering`: the result of a job, which can be cut again, asked about new items and grown.

It is a thin face over its parts: the `Model`, the `Clusters` that describe it, the `GivenRows`, and
the `Facts` from which `report` draws every view.
"""

import math
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import attrs
import numpy as np

from metricclust import storage
from metricclust._core.credentials import Credentials
from metricclust._core.errors import InputError
from metricclust._core.files import atomic
from metricclust._core.packed import take
from metricclust._core.spellings import Spellings
from metricclust._core.tally import inverse
from metricclust._core.text import Printed
from metricclust._core.wording import argument
from metricclust.distributed.runtime import Runtime
from metricclust.engine.model import Model, deciding, export, online, update
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.constraints import apart_from
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.ids import Changes, net_changes
from metricclust.engine.model.predict import NOISE, predict
from metricclust.engine.settings import Cut, count_argument
from metricclust.io import destinations
from metricclust.io.files import Files
from metricclust.io.mapping import MappingFile
from metricclust.io.schema import Schema
from metricclust.metrics import resolve
from metricclust.metrics.capabilities import Entities, SlotCaptures, required
from metricclust.metrics.protocol import Metric, require_open
from metricclust.report import (
    TOP,
    corrections,
    domains,
    entities,
    mapping,
    plot,
    rare,
    rules,
    table,
)
from metricclust.report.facts import Facts
from metricclust.rows import output
from metricclust.rows.counted import count_in_parts
from metricclust.rows.given import GivenRows, History
from metricclust.rows.inputs import Input
from metricclust.rows.labelled import Labelled, Predicted
from metricclust.rows.protocol import Rows
from metricclust.times.periods import Period

#: The distinct items of files join a model in parts of this many bytes, so that memory does not
#: grow with the input. Each part links the leaders anew, so a large model takes larger ones.
PART = 64 << 20
_PART_PER_LEADER = 200
#: Other columns of the same rows: a frame, a named column, or a dict from names to values.
Columns = Any


@attrs.frozen(eq=False, slots=False, repr=False)
class Clustering:
    """Clusters, and the labels of the rows that were last given. `cluster` and `load` make one.

    `ids`, `sizes`, `representatives` and `patterns` are aligned, the largest cluster first. The
    leaders, and so the leaves of `dendrogram`, are in the order of their first appearance.

    The views (`summary`, `table`, `rare`, `domains` and `report`) share some arguments. `show`
    gives other columns of the rows, for each cluster's top values, and `times` the time of each
    row; log lines carry their own. `sort` is "size", "distinct", "severity" or "first-seen", and
    `top` is how many to list, or None for all.

    Attributes:
        changes: After an update, the ids of the clusters that are `new`, `merged` and `split`.
        reason: Why the metric was chosen, if none was named.

    Examples:
        >>> result = mc.cluster(["color", "colour", "color", "shade"], "edit", height=1)
        >>> result.labels.tolist(), result.sizes.tolist(), result.representatives
        ([0, 0, 0, 1], [3, 1], ['color', 'shade'])
        >>> result.predict(["colors", "tint"]).tolist()
        [-2, -2]
        >>> result.update(["shades"]).sizes.tolist()
        [3, 2]
    """

    _model: Model
    _runtime: Runtime = attrs.Factory(Runtime)
    _given: GivenRows = attrs.Factory(lambda self: GivenRows(Rows(self.metric)), takes_self=True)
    _history: History = attrs.Factory(History)
    #: What the update that made this clustering changed.
    changes: Changes | None = None
    #: Why the metric was chosen, if none was named.
    reason: str = ""

    def __repr__(self) -> str:
        rows, kind = (
            int(self.clusters.leader_counts.sum()),
            "exact" if self.error_bound == 0 else None,
        )
        linkage = "" if self.linkage == "average" else f"{self.linkage} link, "
        how = f"{linkage}height {self.height:g}, {kind or f'radius {self.radius:g}'}"
        return (
            f"<Clustering of {rows:,} items in {self.n_clusters:,} clusters: {self.metric.name}, "
            f"{'refined, no longer a cut of the tree' if self.refined else how}>"
        )

    # The clusters.

    @cached_property
    def clusters(self) -> Clusters:
        """The clusters without the rows."""
        return Clusters(self._model, self._runtime.replace(progress=False))

    @property
    def ids(self) -> np.ndarray:
        """The id of each cluster, the largest first."""
        return self.clusters.ids

    @property
    def sizes(self) -> np.ndarray:
        """The weight of each cluster, over all the data that it has seen."""
        return self.clusters.sizes

    @property
    def representatives(self) -> list[Any]:
        """Each cluster's weighted medoid, as it was given."""
        return self.clusters.representatives

    @property
    def patterns(self) -> list[str]:
        """What each cluster's members share."""
        return self.clusters.patterns

    @property
    def cluster_names(self) -> dict[int, str]:
        """By id, the names that were typed in a mapping."""
        return dict(self.clusters.names)

    @property
    def n_clusters(self) -> int:
        """The number of clusters, not counting noise."""
        return self.clusters.n_clusters

    @property
    def metric(self) -> Metric:
        """The metric, with all that it learned."""
        return self._model.leaders.metric

    @property
    def height(self) -> float:
        """The height of the cut, also where it was asked for by a number of clusters."""
        return self.clusters.height

    @property
    def linkage(self) -> str:
        """One of "average", "single" and "complete"."""
        return self.clusters.linkage

    @property
    def radius(self) -> float:
        """The greatest distance from an item to its leader."""
        return self.clusters.radius

    @property
    def min_size(self) -> int:
        """Lighter clusters are noise."""
        return self.clusters.min_size

    @property
    def refined(self) -> bool:
        """Whether items were moved between the clusters, which are then no cut of the tree."""
        return self.clusters.refined

    @property
    def error_bound(self) -> float | None:
        """How far a distance between clusters can be from the true one; None if it is unknown."""
        return self.clusters.error_bound

    @property
    def n_distances(self) -> int:
        """The distances that the last fit or update computed."""
        return self.clusters.n_distances

    @property
    def n_leaders(self) -> int:
        """The number of leaders. At radius 0, that is the number of distinct keys."""
        return self.clusters.n_leaders

    @cached_property
    def leader_items(self) -> list[Any]:
        """For each leader, an item as it was given."""
        return self._model.leaders.examples(self._model.leaders.arrival)

    @cached_property
    def leader_counts(self) -> np.ndarray:
        """The weight of each leader and its followers."""
        return self._model.leaders.counts[self._model.leaders.arrival]

    @cached_property
    def leader_labels(self) -> np.ndarray:
        """The cluster of each leader."""
        return self._model.labels[self._model.leaders.arrival]

    @cached_property
    def leader_of(self) -> np.ndarray:
        """The number of the leader of each of `items`."""
        return inverse(self._model.leaders.arrival)[self._given.leader_of]

    @cached_property
    def dendrogram(self) -> Dendrogram:
        """The tree over the leaders."""
        return attrs.evolve(self._model.dendrogram, order=self._model.leaders.arrival)

    # The rows that were last given.

    @property
    def items(self) -> list[Any]:
        """The rows; of files or a Dask collection, one example of each distinct item."""
        return self._given.rows.items

    @property
    def weights(self) -> np.ndarray:
        """How many times each of `items` counts."""
        return self._given.rows.weights

    @cached_property
    def labels(self) -> Any:
        """A cluster id for each row, in input order; -1 is noise, or an empty row of a file.
        For a Dask collection, a lazy one that lines up with it."""
        whole = self.labelled().whole()
        return whole.rows.spread(whole.labels, "cluster", NOISE)

    @cached_property
    def labels_by_height(self) -> dict[float, Any]:
        """The `labels` at each of the heights that were given, in rising order."""
        return {h: self.cut(h).labels for h in self._given.lower_heights} | {
            self.height: self.labels
        }

    @cached_property
    def _height_columns(self) -> dict[str, np.ndarray]:
        """If several heights were given: a column for each, with the label of each of `items`."""
        heights = (*self._given.lower_heights, self.height) if self._given.lower_heights else ()
        return {f"cluster_{h:.15g}": self.cut(h).item_labels for h in heights}

    @cached_property
    def names(self) -> list[str] | None:
        """Each row's id, if it was read from files that have a column of ids."""
        return self.labelled().whole().rows.ids()

    @cached_property
    def item_labels(self) -> np.ndarray:
        """The label of each of `items`."""
        return self._model.labels[self._given.leader_of]

    @cached_property
    def distances(self) -> np.ndarray:
        """From each row to its cluster's representative; NaN for a row in no cluster."""
        whole = self.labelled(distances=True).whole(distances=True)
        assert whole.distances is not None
        if whole.rows.is_lazy:
            return whole.distances
        return whole.rows.spread(whole.distances, "distance", math.nan)

    def silhouettes(self) -> Any:
        """How well each row fits its cluster, from -1 to 1, as scikit-learn's `silhouette_samples`.

        It is exact at any radius, so it takes all pairs of distinct items, but it holds no matrix.
        A weight counts as so many copies. A row in no cluster has NaN, and is left out of the
        others' means. After an update, the rows are the batch's alone.

        Examples:
            >>> result = mc.cluster(["color", "colour", "shade"], "edit", height=1)
            >>> result.silhouettes().round(2).tolist()
            [0.8, 0.83, 0.0]
        """
        found = self._given.silhouettes(self.clusters)
        return self._given.rows.spread(found, "silhouette", math.nan)

    @property
    def scores(self) -> dict[int, float]:
        """Under `n_clusters="auto"`, the mean silhouette at each number that was tried."""
        return dict(self._model.judgement.scores) if self._model.judgement else {}

    @cached_property
    def _item_distances(self) -> np.ndarray:
        return self._given.distances(self.clusters)

    @cached_property
    def schema(self) -> Schema | None:
        """How new files are read: as the first ones were, or else as its own records show."""
        examples = self._model.leaders.examples.items
        return self._history.schema or Schema.of_items(examples, self.metric.takes)

    @cached_property
    def period(self) -> Period | None:
        """The time that all its rows cover, by which `diff` takes their rates; None if unknown."""
        return self._given.period(self._history.period, int(self.clusters.leader_counts.sum()))

    @property
    def files(self) -> Input:
        """The files that were last given."""
        if self._given.input is None:
            raise InputError("this needs the rows of files, from mc.read; try to_frame()")
        return self._given.input

    def labelled(self, distances: bool = False) -> Labelled | Predicted:
        """The rows that were last given, with their labels."""
        if self._given.streamed:
            return Predicted(self._given.streamed, self.clusters, distances)
        found = self._item_distances if distances else None
        return Labelled(self._given.rows, self.clusters, self.item_labels, found)

    def facts(
        self, show: Columns = None, times: Iterable[Any] | None = None, values: bool = False
    ) -> Facts:
        """What the views are drawn from. `values` adds those of each `<*>` of a pattern."""
        # At radius 0 the model's space has the rows, so their distances cost little.
        whole = self.labelled(values and not self.radius and not self._given.streamed).whole()
        rows = whole.rows.with_context(show, times)
        if rows.items or rows.input or rows.shown or times is not None or not self.n_leaders:
            return Facts(attrs.evolve(whole, rows=rows), values, reason=self.reason)
        # A loaded model has no rows, so its leaders stand in.
        leaders = Rows(self.metric, self.leader_items, self.leader_counts)
        return Facts(Labelled(leaders, self.clusters, self.leader_labels), stand_ins=True)

    # Other clusterings, and new items.

    def cut(
        self,
        height: float | None = None,
        n_clusters: int | Literal["auto"] | None = None,
        min_size: int | None = None,
        refine: bool = False,
    ) -> "Clustering":
        """The same tree cut elsewhere and numbered afresh, with no new linking.

        The arguments are those of `cluster`. A tree has no cut above the height it was built to.
        Only `n_clusters="auto"` first links it to its top.
        """
        model = self._model
        if height is None and n_clusters is None:
            height, n_clusters = model.cut.height, model.cut.n_clusters
        min_size = (1 if refine else self.min_size) if min_size is None else min_size
        cut = Cut(height, n_clusters, min_size, refine)
        if n_clusters == "auto" and model.dendrogram.height < math.inf:
            runtime = self._runtime
            model = online.linked(
                attrs.evolve(model, cut=cut), runtime.distances, runtime.max_memory
            )
        model = Model.fresh(model.leaders, model.dendrogram, cut, model.n_distances)
        if refine or n_clusters == "auto":
            distances = self._runtime.distances(model.leaders.space)
            model = model.refined(distances, self._runtime.max_memory)
        model = model.checked()  # A person may overrule the rules, but a cut may not.
        if decisions := self._model.decisions:
            model = deciding.labelled(model, decisions.over(model.labels), self._runtime.distances)
        given = attrs.evolve(self._given, lower_heights=())
        return attrs.evolve(self, model=model, given=given, changes=None)

    def corrected(
        self, mapping: Mapping[str, str] | str | os.PathLike[str], *, accept_all: bool = False
    ) -> "Clustering":
        """The clusters as the edits of a mapping decide them.

        Rows with one edited canonical are one cluster, which has that name. The decisions replace
        any earlier ones, and hold in `cut`, `predict`, `update` and a saved model. The clusters
        are numbered afresh, but those of a loaded or updated model keep their ids.

        Args:
            mapping: What `mapping` returned, a plain dict of edits, or the path of a file.
            accept_all: Also take the mapping's suggestions.

        Examples:
            >>> result = mc.cluster(["color", "colour", "hue"], "edit", height=1)
            >>> result = result.corrected({"color": "Colour", "hue": "Colour"})
            >>> result.labels.tolist(), result.cluster_names
            ([0, 0, 0], {0: 'Colour'})
        """
        if found := corrections.corrected(self.clusters, self._given, mapping, accept_all):
            model, given = found
            return attrs.evolve(self, model=model, given=given, changes=None)
        return self

    def open_ended(self) -> "Clustering":
        """The same clusters and ids, but an update gives a cluster of its own to whatever is past
        the height: no number of clusters is kept, and nothing is noise."""
        cut = self._model.cut if self.refined else Cut(self.height, None, 1)
        model = attrs.evolve(self._model, cut=cut)
        return Clustering(model, self._runtime, history=History(self._history.schema, self.period))

    def redacting(self, patterns: Any) -> "Clustering":
        """The same clusters, whose model and views also lack what these expressions match."""
        leaders = self._model.leaders
        credentials = Credentials(
            (*self.clusters.credentials.patterns, *Credentials(patterns).patterns)
        )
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

        Args:
            items: Any collection, or files from `read`.
            return_distance: Also return the distances that decided; infinite for a novel item.
            workers: As for `cluster`, and so are `progress` and `client`.
        """
        require_open(self.metric, "predict")
        runtime = self._runtime.replace(workers=workers, progress=progress, client=client)
        known = self.schema if isinstance(items, Files) else None
        with runtime.rows(items, None, self.metric, known and known.unweighted()) as rows:
            new = self.clusters.aligned(rows.items)
            labels, distances = predict(self._model, new, runtime.for_queries)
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
        """A new clustering of the old data and the batch. This one stays as it is.

        Its labels are the batch's, ids persist, and `changes` tells what happened to them.

        Args:
            batch: Any collection, or files from `read`.
            weights: How many times each item counts.
            workers: As for `cluster`, and so are `progress`, `client` and `max_memory`.
        """
        require_open(self.metric, "update")
        runtime = self._runtime.replace(workers=workers, progress=progress, max_memory=max_memory)
        now = runtime.replace(client=client)  # The result outlives the connection.
        if not isinstance(batch, Files):
            with now.rows(batch, weights, self.metric) as rows:
                return self._grown(rows, runtime, now, self.period)
        source, grown, n_parts = now.input(batch, weights, self.metric, self.schema), self, 0
        with source.locating():
            for part in count_in_parts(source, max(PART, _PART_PER_LEADER * self.n_leaders)):
                grown, n_parts = grown._grown(part, runtime, now, self.period), n_parts + 1
        if n_parts == 1:
            return grown
        after = grown.predict(self.clusters.leader_items, client=client)
        changes = net_changes(self._model.labels, after, grown.ids)
        given = GivenRows(Rows(self.metric), streamed=source)
        history = attrs.evolve(grown._history, period=self.period)
        return Clustering(grown._model, runtime, given, history, changes)

    def _grown(
        self, rows: Rows, runtime: Runtime, now: Runtime, earlier: Period | None
    ) -> "Clustering":
        items = apart_from(
            self.metric, self._model.leaders.examples, self.clusters.aligned(rows.items)
        )
        rows = attrs.evolve(rows, items=items)
        model, leader_of, changes = update.add_batch(
            self._model, rows.items, rows.weights, now.distances, now.max_memory
        )
        history = History(self._history.schema or rows.schema(), earlier)
        return Clustering(model, runtime, GivenRows(rows, leader_of), history, changes)

    # Files and other libraries.

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model (leaders, tree and labels, but no rows) to one file of plain data.

        Credentials are left out. A file that holds anything but a model is not replaced.
        """
        require_open(self.metric, "a saved model")
        self._given.require_no_input(path)
        storage.save(self._model, self._history.schema, self.period, path)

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
            required(self.metric, SlotCaptures, argument("slots"))
        rows, workers = self.labelled(distances=True), Runtime(client=client).remote
        output.write(rows, os.fspath(path), format, self._added(mapping, slots), workers)

    def _added(self, spellings: Mapping[str, str] | None, slots: bool) -> output.Added:
        names, known = dict[int, str](), (self.metric, self.files.only())
        if self.files.reading.id:
            names = self._given.representative_ids(self.clusters, self._item_distances)
        canonical = None if spellings is None else mapping.canonical(*known, spellings)
        named = bool(self.clusters.names)
        return output.Added(names, self._height_columns, canonical, slots, named=named)

    def to_scipy(self, join_at: float | None = None) -> np.ndarray:
        """SciPy's linkage matrix, with a leaf for each of `labels`, and finite heights.

        A tree that was built to a height is first linked to its top, which takes all pairs of
        leaders. `join_at` spares that, and joins the clusters at this height instead.
        """
        runtime = self._runtime
        return export.linkage_matrix(
            self._model,
            self._given.leaves("to_scipy"),
            join_at,
            runtime.distances,
            runtime.max_memory,
        )

    def to_newick(self, names: Iterable[Any] | None = None) -> str:
        """Newick text, one tree a line, with a leaf for each of `labels`.

        The leaves have these `names`, or else the rows' ids, or else the items.
        """
        leaves = self._given.leaves("to_newick")
        texts = self._given.leaf_names(names, len(leaves))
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

        Args:
            names: One for each of `labels`; by default the rows' ids, or else the distinct items.
            max_leaves: A larger tree is drawn from its top, with a wedge for each other branch.
            ax: The axes to draw on; by default new ones.
        """
        max_leaves = count_argument("max_leaves", max_leaves)
        by_row = names is not None or self.names is not None
        return plot.draw(plot.tree_of(self.clusters, self._given, names, by_row), max_leaves, ax)

    def to_frame(self) -> Any:
        """One row for each item, as a pandas frame, with the index and the columns that the input
        had; of files, the rows that `write` writes."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_frame needs pandas: pip install pandas") from None
        if (rows := self.labelled(distances=True)).input is None:
            own = self._given.rows
            labels = {"cluster": self.item_labels} | self._height_columns
            if not own.is_lazy:
                labels = {name: own.spread(of, name, NOISE) for name, of in labels.items()}
            return own.frame(table.items(self.clusters, labels["cluster"], self.distances) | labels)
        return pandas.DataFrame(
            output.collect(rows.input, rows.batches(), self._added(None, False))
        )

    # The views. Their renderers are loaded on first use.

    def summary(
        self,
        sort: str = "size",
        top: int | None = TOP,
        *,
        show: Columns = None,
        times: Iterable[Any] | None = None,
        width: int = 100,
    ) -> str:
        """The first clusters, as the command line prints them."""
        from metricclust.report import terminal

        return Printed(terminal.summary(self.facts(show, times), sort, top, width))

    def rare(
        self, top: int | None = TOP, *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> rare.Rare:
        """The rare variants in large clusters (`.odd`), the `.smallest` clusters, the items that
        fit their clusters worst (`.misfits`), and a log's rare `.failures`."""
        from metricclust.report.terminal import PrintedRare

        found = rare.find(self.facts(show, times, values=True), top, misfits=True)
        return PrintedRare(**attrs.asdict(found, recurse=False))

    def domains(
        self,
        top: int | None = TOP,
        *,
        sort: str = "size",
        show: Columns = None,
        times: Iterable[Any] | None = None,
    ) -> domains.Domains:
        """The first registered `.domains`, and the clusters `.spanning` several."""
        from metricclust.report.terminal import PrintedDomains

        found = domains.roll_up(self.facts(show, times), top, sort)
        return PrintedDomains(**attrs.asdict(found, recurse=False))

    def table(
        self, sort: str = "size", *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> dict[str, list[Any]]:
        """One row for each cluster, as columns that pandas and Polars take."""
        return table.clusters(self.facts(show, times), sort)

    def rules(self) -> rules.Rules:
        """For a log: a list of `cluster`, `regex` and `grok`, one for each cluster, to be tried in
        order. The first that fits gives `.matched` of `.total` events their own cluster.

        Examples:
            >>> rules = mc.cluster(["sent 12 bytes", "sent 340 bytes"], "log").rules()
            >>> rules[0]["grok"], rules.matched
            ('^\\\\s*sent %{INT:sent:int} bytes\\\\s*$', 2)
        """
        required(self.metric, SlotCaptures, "rules()")
        return rules.find(self.facts())

    def golden(self) -> dict[str, list[Any]]:
        """One best row for each entity, as columns, with the columns in which its rows differ."""
        required(self.metric, Entities, "golden()")
        facts = self.facts()
        ids = facts.ranked("size")
        columns = {"cluster": ids.tolist(), "size": facts.sizes[ids].tolist()}
        columns |= table.names(self.clusters, ids.tolist())
        return columns | entities.golden(facts, ids.tolist(), columns)

    def explain(self, i: int, j: int) -> entities.Explanation:
        """Each column's evidence that the rows at these positions are one entity."""
        evidence = required(self.metric, Entities, "explain()").evidence
        return entities.Explanation(evidence(self._given.item(i), self._given.item(j)))

    def mapping(
        self, previous: Mapping[str, str] | None = None, *, accept_all: bool = False
    ) -> Spellings:
        """Variant -> canonical, where that is sure. The rest is in its `.suggestions`, which
        `accept_all` takes. Edits of a `previous` mapping stay; in a plain dict, all rows do."""
        facts, decisions = self.facts(), self._model.decisions
        if decisions:
            facts = corrections.computed(self.clusters, self._given)[0]
            previous = decisions.mapping() if previous is None else previous
        return mapping.decide(facts, previous, accept_all, mapping.spellings(facts))

    def report(
        self,
        path: str | os.PathLike[str],
        sort: str = "size",
        *,
        title: str = "Clusters",
        mapping: Mapping[str, str] | None = None,
        show: Columns = None,
        times: Iterable[Any] | None = None,
    ) -> None:
        """Write the HTML report: one file, which works offline. It offers the `mapping` for
        review, with the edits that it has."""
        from metricclust.report import html

        self._given.require_no_input(path)
        if mapping is None and self._model.decisions:
            mapping = self._model.decisions.mapping()
        review = None if mapping is None else MappingFile().table(self.mapping(mapping))
        with atomic(path) as temporary:
            page = html.render(self.facts(show, times, values=True), title, sort, review)
            temporary.write_bytes(page.encode())

    def _repr_html_(self) -> str:
        from metricclust.report import notebook

        return notebook.render(self.facts())


def load(path: str | os.PathLike[str], metric: Any = None) -> Clustering:
    """Open a model that `Clustering.save` wrote, in this release or an earlier one.

    Args:
        path: The model's file.
        metric: The metric that it was made with, if that is not built in.

    Examples:
        >>> mc.cluster(["color", "shade"], "edit", height=1).save("words.model")
        >>> mc.load("words.model").predict(["colour", "tint"]).tolist()
        [0, -2]
    """
    given = None if metric in (None, "auto") else resolve(metric)
    model, schema, period = storage.load(path, given)
    return Clustering(model, history=History(schema, period))

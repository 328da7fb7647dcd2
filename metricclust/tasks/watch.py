"""Labelling a stream by a model, and `Learner`, which reports each new kind of item once."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import attrs
import numpy as np

from metricclust import storage
from metricclust._core.files import uninterrupted
from metricclust._core.items import as_items
from metricclust._core.packed import take
from metricclust._core.texts import first_rows
from metricclust._core.wording import note
from metricclust.clustering import Clustering, load
from metricclust.distributed.runtime import Runtime
from metricclust.engine.model import online
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.predict import NOVEL
from metricclust.engine.settings import count_argument
from metricclust.io import destinations
from metricclust.io.chunk import taken
from metricclust.io.files import Files
from metricclust.metrics.protocol import is_built_in
from metricclust.report.floods import Floods
from metricclust.rows import output
from metricclust.rows.batch import Batch
from metricclust.rows.given import History
from metricclust.rows.inputs import Input
from metricclust.rows.labelled import LabelledBatch, Labeller, Predictor, label_batches
from metricclust.tasks import unseen

#: The most kinds that are remembered beyond the model's own.
MAX_KINDS = 50_000


def label_stream(
    model: Clustering,
    files: Files,
    path: str,
    format: str | None = None,
    *,
    only_novel: bool = False,
    bursts: bool = False,
    slots: bool = False,
    **where: Any,
) -> None:
    """Write rows with a model's labels, and hold none. A lone pipe is labelled as it arrives.

    `only_novel` and `bursts` are as for `Learner.watch`. `where` are `workers`, `progress` and
    `client`.
    """
    runtime = Runtime(**where)
    clusters = attrs.evolve(model.clusters, runtime=runtime.replace(progress=False))
    source = _followed(files, model, runtime.progress and path != "-")
    label = Predictor(clusters, not only_novel)
    domains = unseen.column(clusters) if only_novel else None
    _write(source, label, path, format, only_novel, _added(model, slots, bursts, domains))


def _added(model: Clustering, slots: bool, bursts: bool, domains: Any) -> output.Added:
    floods = Floods(model.clusters, model.period) if bursts else None
    alerts = {"new_domain": domains, "burst": floods}
    wanted = {name: it for name, it in alerts.items() if it}
    return output.Added(slots=slots, alerts=wanted, named=bool(model.clusters.names))


def _followed(files: Files, model: Clustering, progress: bool = False) -> Input:
    known = model.schema and model.schema.unweighted()
    return Input(files, model.metric, known, progress=progress, follow=True)


def _write(
    source: Input,
    label: Labeller,
    path: str,
    format: str | None,
    only_novel: bool,
    added: output.Added,
) -> None:
    with closing(label_batches(source, label, "labelling")) as batches:
        output.write_labels(source, batches, path, format, added, only_novel=only_novel)


class Learner:
    """Labels items as a model's `predict` does, but a novel item starts a cluster.

    So only the first item of a kind gets -2, and the later ones get that cluster's id. Past
    `max_kinds`, the half that has not been seen for longest is forgotten: those kinds will be
    novel again, and get new ids.

    Args:
        model: A result of `cluster` or `load`, which stays as it is.
        max_kinds: The most kinds that are remembered beyond the model's own.
        workers: As for `cluster`.

    Examples:
        >>> learner = mc.Learner(mc.cluster(["color"], "edit", height=1))
        >>> learner.predict(["colour", "shade", "shades"]).tolist()
        [0, -2, 1]
    """

    def __init__(
        self, model: Clustering, *, max_kinds: int = MAX_KINDS, workers: int | None = None
    ) -> None:
        self._start, self._model = model, model.clusters.model
        self._max_kinds = count_argument("max_kinds", max_kinds)
        self._runtime = Runtime(workers)
        #: The ids that were learned, from the one that was seen longest ago to the latest.
        self._recent: dict[int, None] = {}
        self._has_forgotten = False
        #: The clusters as they are now, but with the tree of the first ones.
        self.clusters = Clusters(self._model, self._runtime)

    def predict(self, items: Iterable[Any]) -> np.ndarray:
        """A label for each item, in order."""
        labels, firsts = self._learn(as_items(items))
        labels[firsts] = NOVEL
        return labels

    def _learn(self, items: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The labels, and the items that were the first of their kind."""
        self._forget()
        listed = self._start.clusters.aligned(items)
        labels, _ = self.clusters.nearest(listed)
        (novel,) = np.nonzero(labels == NOVEL)
        firsts, first_id = novel[:0], self._start.clusters.model.next_id
        if len(novel):
            where = self._runtime.distances, self._runtime.max_memory
            self._model, labels[novel], firsts = online.added(
                self._model, take(listed, novel), *where
            )
            self.clusters = Clusters(self._model, self._runtime)
        for label in labels[labels >= first_id].tolist():
            self._recent[label] = self._recent.pop(label, None)
        return labels, novel[firsts]

    def watch(
        self,
        files: Files,
        path: str = "-",
        format: str | None = None,
        *,
        only_novel: bool = False,
        bursts: bool = False,
        slots: bool = False,
        finish: Callable[[], None] | None = None,
    ) -> None:
        """Write the rows of files with their labels. A lone pipe is labelled as it arrives.

        `only_novel` writes only the novel rows. `bursts` writes only the row at which a kind starts
        to come far more often than in the model, with a column `burst`. Together they write both.

        `finish` is called at the end, also after a signal or an error if the rows so far have
        reached their reader. The learner then knows only the kinds that it has reported.
        """
        source = _followed(files, self._start)
        reported, delivered = self._model, source.live or destinations.is_stream(path)

        @contextmanager
        def label(batch: Batch) -> Iterator[LabelledBatch]:
            nonlocal reported
            labelled = self._labelled(batch, only_novel)
            with uninterrupted(bool(finish) and self._model is not reported):
                yield labelled
                reported = self._model

        domains = unseen.column(self.clusters, learn=True) if only_novel else None
        added = _added(self._start, slots, bursts, domains)
        try:
            _write(source, label, path, format, only_novel, added)
            delivered = True
        finally:
            self._model = reported
            if finish and delivered:
                with uninterrupted():
                    finish()

    def _labelled(self, batch: Batch, only_novel: bool) -> LabelledBatch:
        """Of equal items, only the first is looked at."""
        found = batch.distinct(self.clusters.metric)
        rows, batch.examples = first_rows(found.places)
        items = list(taken(batch.items, rows))
        labels, firsts = self._learn(items)
        measured = np.full(len(items), NOVEL) if only_novel else labels
        distances = self.clusters.to_representatives(items, measured)[batch.examples]
        labels = labels[batch.examples]
        labels[rows[firsts]], distances[rows[firsts]] = NOVEL, np.nan
        return LabelledBatch(batch, self.clusters, labels, distances, items)

    def save(self, path: str | os.PathLike[str], origin: str | None = None) -> None:
        """Save `model`. If the path is also the `origin` of the first model, what another job has
        added to that file since is kept."""
        with storage.locked(path):
            learner = self
            if (
                origin
                and os.path.exists(path)
                and os.path.exists(origin)
                and os.path.samefile(path, origin)
            ):
                now = load(path, None if is_built_in(self._start.metric) else self._start.metric)
                if now.clusters.leader_counts.sum() != self._start.clusters.leader_counts.sum():
                    (learner := Learner(now)).predict(self.learned)
            learner.model.save(path)

    @property
    def learned(self) -> list[Any]:
        """The first item of each kind that it has learned."""
        return self._model.leaders.examples(slice(self._start.n_leaders, None))

    @property
    def model(self) -> Clustering:
        """The model with a cluster of one item for each kind that was learned."""
        model, start = self._model, self._start
        if model is not start.clusters.model:
            model = online.linked(model, self._runtime.distances, self._runtime.max_memory)
        return Clustering(model, self._runtime, history=History(start.schema, start.period))

    def _forget(self) -> None:
        if len(self._recent) <= self._max_kinds:
            return
        if not self._has_forgotten:
            note(f"over {self._max_kinds:,} new kinds: those not seen for longest are forgotten")
        ids, n = list(self._recent), len(self._recent) - (self._max_kinds + 1) // 2
        self._model = online.without(self._model, np.array(ids[:n]))
        self._recent, self._has_forgotten = dict.fromkeys(ids[n:]), True
        self.clusters = Clusters(self._model, self._runtime)

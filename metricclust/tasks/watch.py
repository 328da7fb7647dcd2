"""`Learner`: a watch that reports each new kind of item once."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

import numpy as np

from metricclust import storage
from metricclust._core.files import uninterrupted
from metricclust._core.items import aligned, as_items
from metricclust._core.texts import first_rows
from metricclust._core.wording import note
from metricclust.clustering import Clustering, load
from metricclust.engine import learning
from metricclust.engine.assign import NOVEL
from metricclust.engine.clusters import Clusters
from metricclust.engine.distinct import take
from metricclust.engine.settings import count_argument
from metricclust.io import destinations
from metricclust.io.chunk import taken
from metricclust.io.files import Files
from metricclust.metrics.saving import is_built_in
from metricclust.rows import output
from metricclust.rows.batch import Batch
from metricclust.rows.inputs import Input
from metricclust.rows.labelled import LabelledBatch
from metricclust.runtime import Runtime

#: The most kinds that are remembered beyond the model's own.
MAX_KINDS = 50_000


class Learner:
    """Labels items as a model's `predict` does, but a novel item starts a cluster.

    So only the first item of a kind gets -2, and the later ones get that cluster's id. Past
    `max_kinds`, the half that has not been seen for longest is forgotten: those kinds will be
    novel again, and get new ids.

    For example: learner = mc.Learner(model); learner.predict(lines); learner.save(path)
    """

    def __init__(
        self, model: Clustering, *, max_kinds: int = MAX_KINDS, workers: int | None = None
    ) -> None:
        self._start, self._model = model, model._model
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
        listed = aligned(items, self._start._columns)
        labels, _ = self.clusters.nearest(listed)
        (novel,) = np.nonzero(labels == NOVEL)
        firsts, first_id = novel[:0], self._start._model.next_id
        if len(novel):
            where = self._runtime.distances, self._runtime.max_memory
            self._model, labels[novel], firsts = learning.added(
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
        slots: bool = False,
        finish: Callable[[], None] | None = None,
    ) -> None:
        """Write the rows of files with their labels. A lone pipe is labelled as it arrives.

        `finish` is called at the end, also after a signal or an error if the rows so far have
        reached their reader. The learner then knows only the kinds that it has reported.
        """
        schema = self._start.schema
        source = Input(files, self._start.metric, schema and schema.unweighted(), follow=True)
        reported, delivered = self._model, source.live or destinations.is_stream(path)

        def batches() -> Generator[LabelledBatch]:
            nonlocal reported
            for batch in source.batches(None):
                labelled = self._labelled(batch, only_novel)
                with uninterrupted(bool(finish) and self._model is not reported):
                    yield labelled
                    reported = self._model

        try:
            with source.locating(), closing(batches()) as found:
                output.write_labels(
                    source, found, path, format, output.Added(slots=slots), only_novel=only_novel
                )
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
                if now.leader_counts.sum() != self._start.leader_counts.sum():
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
        if model is not start._model:
            model = learning.linked(model, self._runtime.distances, self._runtime.max_memory)
        return Clustering(model, self._runtime, schema=start.schema, earlier=start.period)

    def _forget(self) -> None:
        if len(self._recent) <= self._max_kinds:
            return
        if not self._has_forgotten:
            note(f"over {self._max_kinds:,} new kinds: those not seen for longest are forgotten")
        ids, n = list(self._recent), len(self._recent) - (self._max_kinds + 1) // 2
        self._model = learning.without(self._model, np.array(ids[:n]))
        self._recent, self._has_forgotten = dict.fromkeys(ids[n:]), True
        self.clusters = Clusters(self._model, self._runtime)

"""From clusters back to their rows: `show`, `slots` and `rank`."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from metricclust._core import errors
from metricclust._core.columns import no_column
from metricclust._core.errors import InputError
from metricclust._core.items import as_items, iter_items
from metricclust._core.text import as_text
from metricclust._core.wording import argument
from metricclust.clustering import Clustering
from metricclust.engine.assign import NOISE, NOVEL
from metricclust.io import beside
from metricclust.io.cells import text
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.files import Files
from metricclust.io.inputs import Input
from metricclust.io.labelled import Labelled
from metricclust.io.readers.jsonl import Records
from metricclust.metrics.protocol import require_view
from metricclust.report import TOP
from metricclust.report.ranking import Pairs, Ranking
from metricclust.report.slot_values import ClusterSlots, SlotCounter

Given = Iterable[Any] | Files | None


class Line(NamedTuple):
    """A line of a file, a row of a table with tabs between its cells, or an item in memory."""

    text: str
    #: Its line in the file, or its position from 1.
    number: int
    #: False for a line of context.
    own: bool
    file: str | None = None


def show(
    result: Clustering, rows: Given = None, *, cluster: int, context: int = 0
) -> Iterator[Line]:
    """The lines of one cluster, whole and in order, with `context` lines before and after each.

    rows: files from `read`, or items; by default, the rows that were clustered. The cluster may
        also be -1 for noise, or -2 for the novel rows.

    For example: [line.text for line in mc.show(model, mc.read("app.log"), cluster=3)]
    """
    _require_cluster(result, cluster, NOISE, NOVEL)
    if not isinstance(context, Integral) or context < 0:
        raise InputError(f"context is a number of lines, not {errors.show(context)}")
    labelled = _labelled(result, rows, follow=True)
    if isinstance(labelled, Labelled):
        return _with_context(_of_files(labelled, cluster, context), context)
    items, labels, _ = labelled
    numbered = enumerate(zip(items, labels.tolist(), strict=True), 1)
    lines = (Line(as_text(item), at, label == cluster) for at, (item, label) in numbered)
    return _with_context(lines, context)


def _of_files(labelled: Labelled, cluster: int, context: int) -> Iterator[Line]:
    for batch, labels, *_ in labelled.batches(None):
        chunk, own = batch.chunk, np.append(labels == cluster, False)[batch.item_of]
        if not context:
            chunk, own = chunk.only(np.flatnonzero(own).tolist()) if own.any() else chunk, own[own]
        for line, number, is_own in zip(_texts(chunk), chunk.lines, own.tolist(), strict=False):
            yield Line(line, number, is_own, chunk.table)


def _texts(chunk: Chunk) -> Iterable[str]:
    if isinstance(chunk, Records):
        return map(text, chunk.records())
    if chunk.vectors is not None:  # Only its number tells what a vector stands for.
        return map("{}\t{}".format, chunk.lines, map(as_text, chunk.vectors))
    return ("\t".join(map(text, row)) for row in zip(*chunk.columns.values(), strict=True))


def _with_context(lines: Iterable[Line], context: int) -> Iterator[Line]:
    above, due, file = deque[Line](maxlen=context), 0, None
    for line in lines:
        if line.file != file:
            above.clear()
            due, file = 0, line.file
        if line.own or due:
            yield from (*above, line)
            above.clear()
            due = context if line.own else due - 1
        else:
            above.append(line)


def slots(
    result: Clustering, rows: Given = None, *, cluster: int, top: int | None = TOP
) -> ClusterSlots:
    """For each `<*>` of a cluster's pattern: its commonest values with their counts, and the least,
    median and greatest of numbers. `rows` is as for `show`."""
    require_view(result.metric, "slots", argument("slots"))
    _require_cluster(result, cluster)
    counter = SlotCounter(result.metric, cluster, result.patterns_of([cluster])[0])
    labelled = _labelled(result, rows)
    chunks: Iterable[_Held] = (
        [labelled]
        if isinstance(labelled, tuple)
        else (
            (batch.items, labels, batch.weights)
            for batch, labels, *_ in labelled.batches("counting")
        )
    )
    for items, labels, weights in chunks:
        counter.add(list(compress(items, labels == cluster)), weights[labels == cluster])
    return counter.result(top)


def rank(result: Clustering, by: Any, rows: Given = None, *, top: int | None = TOP) -> Ranking:
    """The values of another column, such as clients, ranked by how unusual their items are.

    by: for files, the name of a column or of a log's field; else one value for each item.
    rows: as for `show`.

    For example: mc.rank(mc.cluster(mc.read("dns.log", columns="query"), "dns"), "id.orig_h")
    """
    metric, labelled = result.metric, _labelled(result, rows)
    pairs, has_fields = Pairs(metric, result.n_leaders), "fields" in metric.views
    if isinstance(labelled, tuple):
        named = isinstance(by, str) and has_fields
        cells = [metric.field(item, by) for item in labelled[0]] if named else list(iter_items(by))
        if len(cells) != len(labelled[0]):
            raise InputError(f"by has {len(cells):,} values for {len(labelled[0]):,} items")
        pairs.add(*labelled, cells)
        return pairs.ranking(by if named else str(getattr(by, "name", None) or "value"), top)
    if not isinstance(by, str):
        raise InputError("for the rows of files, by is the name of a column")
    source, n_items = labelled.input, 0
    for batch, labels, *_ in labelled.batches("ranking"):
        if n_items := n_items + len(labels):
            pairs.add(batch.items, labels, batch.weights, beside.cells(batch, by, metric))
    if n_items and not pairs.has_values and by not in source.layout.names:
        if list(source.layout.names) == [LINE]:
            raise InputError(f"{source.title}: no column or field is called {by!r}")
        raise no_column(source.title, by, list(source.layout.names))
    return pairs.ranking(by, top, list(filter(None, [source.left_out()])))


#: Items, labels and weights.
_Held = tuple[list[Any], np.ndarray, np.ndarray]


def _labelled(result: Clustering, rows: Given, follow: bool = False) -> Labelled | _Held:
    if isinstance(rows, Files):
        source = Input(rows, result.metric, result.schema, follow=follow)
        return Labelled(source, result.clusters)
    if rows is not None:
        items = as_items(rows)
        return items, result.predict(items), np.ones(len(items), np.int64)
    with suppress(InputError):  # They are not from files.
        return result.labelled()
    if result.n_leaders and not result.items:
        raise InputError("a model holds no rows; give them, as from mc.read")
    return result.items, result.item_labels, result.weights


def _require_cluster(result: Clustering, cluster: Any, *others: int) -> None:
    if not isinstance(cluster, Integral) or not (cluster in others or cluster in result.ids):
        ids = f"; the ids run up to {result.ids.max()}" if result.n_clusters else ""
        raise InputError(f"there is no cluster {errors.show(cluster)}{ids}")

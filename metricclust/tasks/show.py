"""From clusters back to their rows: `show`, `slots` and `rank`."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import repeat
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from metricclust._core import errors
from metricclust._core.columns import no_column
from metricclust._core.errors import InputError
from metricclust._core.items import as_items
from metricclust._core.text import as_text
from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.clustering import Clustering
from metricclust.engine.model.predict import NOISE, NOVEL
from metricclust.io.cells import text
from metricclust.io.chunk import LINE, Chunk, line_numbers
from metricclust.io.files import Files
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.metrics.capabilities import NamedFields, SlotCaptures, has_view, required
from metricclust.report import TOP
from metricclust.report.ranking import Ranking, ranking
from metricclust.report.slot_values import ClusterSlots, SlotCounter
from metricclust.report.slots import Patterns
from metricclust.rows import context as row_context
from metricclust.rows.batch import Batch
from metricclust.rows.groups import Groups
from metricclust.rows.inputs import Input
from metricclust.rows.labelled import Labelled, Predicted
from metricclust.rows.protocol import Rows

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
    """The lines of one cluster, whole and in order.

    Args:
        result: A result of `cluster` or `load`.
        rows: Files from `read`, or items; by default, the rows that were clustered.
        cluster: A cluster's id, -1 for noise, or -2 for the novel rows.
        context: How many lines to give before and after each.

    Examples:
        >>> result = mc.cluster(["job 1 took 5 ms", "disk is full", "job 2 took 7 ms"], "log")
        >>> [line.text for line in mc.show(result, cluster=0)]
        ['job 1 took 5 ms', 'job 2 took 7 ms']
    """
    _require_cluster(result, cluster, NOISE, NOVEL)
    found = _labelled(result, rows, follow=True)
    marked = ((each.batch, each.labels == cluster) for each in found.batches())
    return marked_lines(marked, context, of_files=found.input is not None)


def marked_lines(
    batches: Iterable[tuple[Batch, np.ndarray]], context: int, of_files: bool
) -> Iterator[Line]:
    """The lines of the items that are marked in each batch, with those around them."""
    if not isinstance(context, Integral) or context < 0:
        raise InputError(f"context is a number of lines, not {errors.show(context)}")
    return _with_context(_lines(batches, context, of_files), context)


def texts(result: Clustering, rows: Given, cluster: int) -> Iterator[Texts]:
    """Just the text of the lines of `show`, a batch at a time."""
    _require_cluster(result, cluster, NOISE, NOVEL)
    for batch, _, labels, *_ in _labelled(result, rows, follow=True).batches():
        (own,) = np.nonzero(np.append(labels == cluster, False)[batch.item_of])
        yield Texts.of(_texts(batch.chunk.only(own)))


def _lines(
    batches: Iterable[tuple[Batch, np.ndarray]], context: int, of_files: bool
) -> Iterator[Line]:
    for batch, marked in batches:
        own = np.append(marked, False)[batch.item_of]
        # The lines near one of its own, and those that may be near one in the next batch.
        before = np.cumsum(np.concatenate([[0, 1], own, [1]]))
        rows = np.arange(1, len(own) + 1)
        ends = np.clip(rows - context, 0, None), np.clip(rows + context + 1, None, len(own) + 2)
        (near,) = np.nonzero(before[ends[1]] > before[ends[0]])
        chunk = batch.chunk.only(near)
        texts = _texts(chunk) if of_files else map(as_text, chunk.columns[LINE])
        numbers, file = line_numbers(chunk.lines).tolist(), repeat(chunk.table or None)
        yield from map(Line._make, zip(texts, numbers, own[near].tolist(), file, strict=False))


def _texts(chunk: Chunk) -> Iterable[str]:
    if isinstance(chunk, JsonChunk):
        return map(text, chunk.records())
    if chunk.vectors is not None:  # Only its number tells what a vector stands for.
        return map("{}\t{}".format, chunk.lines, map(as_text, chunk.vectors))
    if isinstance(lines := chunk.columns.get(LINE), Texts):
        return lines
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
    """The commonest values of each `<*>` of a cluster's pattern, and the range of numbers.

    Args:
        result: A result of `cluster` or `load`, under the metric "log".
        rows: As for `show`.
        cluster: A cluster's id.
        top: How many values to list for each; None is all.

    Examples:
        >>> result = mc.cluster(["job 1 took 5 ms", "disk is full", "job 2 took 7 ms"], "log")
        >>> mc.slots(result, cluster=0).slots[1].values
        [('5', 1), ('7', 1)]
    """
    required(result.metric, SlotCaptures, argument("slots"))
    _require_cluster(result, cluster)
    found = _labelled(result, rows).batches("counting")
    batches = ((each.batch.items, each.labels, each.batch.weights) for each in found)
    return SlotCounter(Patterns(result.clusters, [cluster]), batches).result(cluster, top)


def rank(result: Clustering, by: Any, rows: Given = None, *, top: int | None = TOP) -> Ranking:
    """The values of another column, such as clients, ranked by how unusual their items are.

    Args:
        result: A result of `cluster` or `load`.
        by: For files, the name of a column or of a log's field; else one value for each item.
        rows: As for `show`.
        top: How many to list; None is all.

    Returns:
        The `values`, each with its `score` and `reasons`, the most unusual first.

    Examples:
        >>> result = mc.cluster(["a.example.com", "a.example.com", "xkqzj.biz"], "dns")
        >>> mc.rank(result, ["pc1", "pc2", "pc2"]).values[0].value
        'pc2'
    """
    metric, labelled = result.metric, _labelled(result, rows).whole()
    held, source = labelled.rows, labelled.input
    named = isinstance(by, str) and (source is not None or has_view(metric, NamedFields))
    if source and not named:
        raise InputError("for the rows of files, by is the name of a column")
    name = by if named else str(getattr(by, "name", None) or "value")
    held = held if named else held.with_context({"by": by}, None)
    column, filled = name if named else "by", [False]

    def parts() -> Iterator[Groups]:
        for batch in held.batches(
            "ranking", cells=column not in (source.spooled if source else ())
        ):
            cells = row_context.shown(batch, column, metric)
            filled[0] |= any(cells.values)
            yield Groups.of(batch.examples, cells, batch.weights)

    left_out = source.left_out() if source else None
    found = ranking(labelled, parts(), name, top, [left_out] if left_out else [])
    if source and found.n_rows and not filled[0] and name not in source.layout.names:
        if list(source.layout.names) == [LINE]:
            raise InputError(f"{source.title}: no column or field is called {by!r}")
        raise no_column(source.title, by, list(source.layout.names))
    return found


def _labelled(result: Clustering, rows: Given, follow: bool = False) -> Labelled | Predicted:
    if isinstance(rows, Files):
        source = Input(rows, result.metric, result.schema, follow=follow, timed=False)
        return Predicted(source, result.clusters)
    if rows is not None:
        items = as_items(rows)
        given = Rows(result.metric, items, np.ones(len(items), np.int64))
        return Labelled(given, result.clusters, result.predict(items))
    if (labelled := result.labelled()).input is None and result.n_leaders and not result.items:
        raise InputError("a model holds no rows; give them, as from mc.read")
    return labelled


def _require_cluster(result: Clustering, cluster: Any, *others: int) -> None:
    if not isinstance(cluster, Integral) or not (cluster in others or cluster in result.ids):
        ids = f"; the ids run up to {result.ids.max()}" if result.n_clusters else ""
        raise InputError(f"there is no cluster {errors.show(cluster)}{ids}")

"""The rows of files: their distinct items in memory, and the numbers of every row in a spool."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.errors import InputError, MemoryBudgetError
from metricclust._core.packed import take
from metricclust._core.parallel import Mapper
from metricclust._core.progress import bar
from metricclust._core.tally import Tally
from metricclust._core.texts import Coded
from metricclust._core.wording import argument, command_line, on_command_line
from metricclust.engine.exact.quanta import MAX_WEIGHT
from metricclust.io.cells import texts
from metricclust.io.chunk import Chunk
from metricclust.io.source import Source
from metricclust.metrics.protocol import Metric
from metricclust.rows.batch import Batch, DistinctRows
from metricclust.rows.inputs import Input
from metricclust.rows.protocol import Rows
from metricclust.rows.spool import Spool
from metricclust.times.periods import Period

# What the table, the lists and the counts take for each entry.
_ENTRY_BYTES = 120


class _Numbers(NamedTuple):
    """A batch without its text. What follows from the number of items is left out."""

    file: str
    examples: np.ndarray
    weights: np.ndarray | None
    rows: np.ndarray | None
    item_of: np.ndarray | None
    times: np.ndarray | None
    shown: dict[str, Coded]
    kept: np.ndarray | None

    @classmethod
    def of(cls, batch: Batch) -> "_Numbers":
        plain = len(batch.rows) == len(batch.item_of)
        rows, item_of = (None if plain else a.astype(np.int32) for a in (batch.rows, batch.item_of))
        weights = None if (batch.weights == 1).all() else batch.weights
        shown = {n: Coded(c.values, c.codes.astype(np.int32)) for n, c in batch.shown.items()}
        examples = batch.examples.astype(np.int32)
        return cls(
            batch.chunk.file, examples, weights, rows, item_of, batch.times, shown, batch.kept
        )

    def batch(self, items: Sequence[Any]) -> Batch:
        each = np.arange(len(self.examples))
        rows, item_of = (each if a is None else a for a in (self.rows, self.item_of))
        weights = np.ones_like(each) if self.weights is None else self.weights
        known = self.times, self.shown, self.kept, self.examples
        return Batch(
            Chunk(self.file, (), {}), Coded(items, self.examples), weights, rows, item_of, *known
        )


@attrs.define(eq=False)
class Counted(Rows):
    """`items` has one example of each distinct item, in order of arrival."""

    input: Input = attrs.field(kw_only=True)
    #: The files or, if workers read them, their pieces; each with the numbers of its rows.
    _spools: list[tuple[Input, Spool[_Numbers]]] = attrs.field(kw_only=True)

    @property
    def shown(self) -> Sequence[str]:
        return self.input.reading.show

    def with_context(self, show: Any, times: Iterable[Any] | None) -> Rows:
        if show is not None or times is not None:
            raise InputError("name the other columns of files in mc.read, as show and time_column")
        return self

    def batches(self, doing: str | None = None, cells: bool = False) -> Iterator[Batch]:
        examples = np.fromiter([*self.items, None], object, len(self.items) + 1) if cells else ()
        for source, spool in self._spools:
            batches = (numbers.batch(self.items) for numbers in spool)
            for batch, chunk in zip_longest(batches, source.chunks(doing) if cells else ()):
                if cells:
                    self._fill(batch, chunk, examples)
                yield batch

    def _fill(self, batch: Batch | None, chunk: Chunk | None, examples: Any) -> None:
        if batch is None or chunk is None or not _fit(batch, chunk):
            raise InputError(f"{self.input.title} changed after it was first read")
        batch.chunk = chunk if batch.kept is None else chunk.only(batch.kept)
        chunk, selector, positions = batch.chunk, self.input.selector, batch.examples
        if self.metric.counts_forms and selector:
            batch.items = lambda: selector(chunk).items
        else:
            batch.items = lambda: examples[positions].tolist()

    def of_file(self, source: Source) -> "Counted":
        """Just the rows of one file, and without the examples, to send to a worker."""
        spools = []
        for part, spool in self._spools:
            if pieces := [piece for piece in part.sources if piece.name == source.name]:
                own = Spool(each for each in spool if each.file == source.name)
                spools.append((self.input.only(*pieces), own))
        return Counted(self.metric, input=self.input.only(source), spools=spools)

    def spread(self, values: np.ndarray, name: str, blank: float) -> np.ndarray:
        by_row = (np.append(batch.examples, -1)[batch.item_of] for batch in self.batches())
        return np.append(values, blank)[np.concatenate([np.empty(0, np.int32), *by_row])]

    def ids(self) -> list[str] | None:
        found: list[str] = []
        for batch in self.batches(cells=True):
            if (name := self.input.reading.id or batch.chunk.ids) is None:
                return None
            found += texts(batch.chunk.cleaned(name))
        return found

    def period(self) -> Period | None:
        return self.input.ticks.period()


def _fit(batch: Batch, chunk: Chunk) -> bool:
    if batch.kept is None:
        return len(chunk.lines) == len(batch.item_of)
    return len(chunk.lines) > batch.kept.max(initial=-1)


class ItemTally(Tally):
    """A tally of items, which knows roughly how many bytes it holds."""

    def __init__(self, metric: Metric, max_memory: float = math.inf) -> None:
        super().__init__(least=metric.counts_forms)
        self.metric, self.max_memory = metric, max_memory
        self.n_bytes, self._weight = 0, 0.0

    def add(self, found: DistinctRows, weights: np.ndarray, file: str) -> np.ndarray:
        """Count items. Returns the position of each one's example."""
        self._weight += weights.sum(dtype=float)
        if self._weight > MAX_WEIGHT:
            raise InputError(f"{file}: the weights add up to more than {MAX_WEIGHT:,}")
        keys, items, places = found
        totals = np.bincount(places, weights, len(items)).astype(np.int64)
        positions, fresh = self.count(keys, items, totals)
        for held in (items, keys) if keys is not items else (items,):
            self.n_bytes += _size(held if len(fresh) == len(held) else take(held, fresh))
        self.n_bytes += _ENTRY_BYTES * len(fresh)
        if self.n_bytes > self.max_memory:
            raise MemoryBudgetError(
                f"{file}: the first {len(self.values):,} distinct items need more than "
                f"{argument('max_memory')}: raise it, or cluster a part with a radius, and add the "
                "rest with `update`"
            )
        return positions[places]


def _size(values: Sequence[Any]) -> int:
    """With the cells of records. One that several of them share counts once."""
    with suppress(TypeError):
        return len("".join(values).encode(errors="replace")) + sys.getsizeof("") * len(values)
    records = values if values and isinstance(values[0], tuple | dict | frozenset) else ()
    cells = list(chain.from_iterable(it.values() if isinstance(it, dict) else it for it in records))
    own = dict(zip(map(id, cells), cells, strict=True)).values()
    return sum(map(sys.getsizeof, values)) + sum(map(sys.getsizeof, own))


def count(source: Input, max_memory: float = math.inf, workers: Mapper | None = None) -> Counted:
    """With `workers`, each counts a file or a piece of one, and sends only examples and numbers."""
    if workers is None or not source.shareable:
        return next(count_in_parts(source, math.inf, max_memory))
    source.settle()
    parts, tally = source.pieces(workers), ItemTally(source.metric, max_memory)
    task, spools = partial(_count_part, max_memory, on_command_line()), []
    shared = Spool[_Numbers]()
    clocks = {each.name: source.clock(each.name) for each in source.sources}
    with bar("Reading", len(parts), source.progress) as advance:
        for part, counted in zip(parts, workers(task, parts), strict=True):
            whole = Batch.of(Chunk("", range(len(counted.items)), {}), counted.items)
            found = tally.add(whole.distinct(source.metric), counted.weights, part.title)
            spools.append((part, spool := Spool[_Numbers](sharing=shared)))
            for batch in counted.batches():
                batch.examples = found[batch.examples]
                if batch.times is not None:  # A piece cannot know how many years came before it.
                    batch.times = clocks[batch.chunk.file].in_years(batch.times)
                source.ticks.add(batch.seconds)
                spool.add(_Numbers.of(batch))
            source.absorb(counted.input)
            advance(1)
    source.laid_out = True
    return Counted(source.metric, tally.values, tally.counts.copy(), input=source, spools=spools)


def _count_part(max_memory: float, as_options: bool, part: Input) -> Counted:
    with command_line(as_options), part.locating():
        return count(part, max_memory)


def count_in_parts(
    source: Input, part_bytes: float, max_memory: float = math.inf
) -> Iterator[Counted]:
    """The input in parts that hold about so many bytes. Only a lone part can give its cells."""
    tally, spool = ItemTally(source.metric, max_memory), Spool[_Numbers]()

    def part() -> Counted:
        held = source.metric, tally.values, tally.counts.copy()
        return Counted(*held, input=source, spools=[(source, spool)])

    for batch in source.batches():
        if tally.n_bytes > part_bytes:
            yield part()
            tally, spool = ItemTally(source.metric, max_memory), Spool[_Numbers]()
        batch.examples = tally.add(batch.distinct(source.metric), batch.weights, batch.chunk.file)
        spool.add(_Numbers.of(batch))
    tally.positions = {}  # Its table of keys is not needed while the items are linked.
    yield part()

"""Several files as the input of one job, which can be read again and again without being held."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, islice
from pathlib import PurePath
from typing import Any

import attrs

from metricclust._core.columns import label, no_column
from metricclust._core.errors import InputError, ItemError, show
from metricclust._core.keys import hashable
from metricclust._core.parallel import overlapped
from metricclust._core.progress import bar
from metricclust._core.text import plural
from metricclust._core.wording import argument, note
from metricclust.io import columns, cutting, readers
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.files import Files
from metricclust.io.options import Reading
from metricclust.io.piece import Piece
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.io.schema import Schema, type_of
from metricclust.io.source import Source
from metricclust.metrics.capabilities import (
    Copies,
    EventGrouping,
    HostNames,
    NamedFields,
    Times,
    has_view,
    with_defaults,
)
from metricclust.metrics.protocol import Metric, require_open
from metricclust.rows import context, survey
from metricclust.rows.batch import MANY_ROWS, Batch
from metricclust.rows.choice import Choice, FilterCounts
from metricclust.rows.layout import Layout
from metricclust.rows.selection import FILE, JOINED, Selector
from metricclust.rows.spool import Parsed
from metricclust.times.clock import Clock
from metricclust.times.orders import stated
from metricclust.times.periods import Period, Ticks
from metricclust.times.stamps import Stamps

#: The summary names the formats of so many files.
_MOST_TOLD = 20


class Input:
    """`known` is how a model read its first rows. With `follow`, a lone pipe is read as it
    arrives, and so only once. Unless it is `timed`, times are read only to choose rows."""

    def __init__(
        self,
        files: Files,
        metric: Metric,
        known: Schema | None = None,
        *,
        progress: bool = False,
        follow: bool = False,
        watchlist: bool = False,
        timed: bool = True,
    ) -> None:
        if metric.takes == "distances":
            require_open(metric, "comparing rows")
        self.metric = metric
        self.takes, self.known, self.progress = metric.takes, known or Schema(), progress
        #: The items have fields of their own, which may be shown like columns.
        self.has_fields = has_view(metric, NamedFields)
        self._marks_copies = hasattr(metric, "told_apart")
        self.reading = _reading(files, metric, self.known, watchlist)
        if known and self.reading.record_start and not known.record_start:
            raise InputError(f"the model was made without {argument('record_start')}; leave it out")
        self.sources, self.shareable = files.sources(follow), files.shareable
        self.paths, self._parsed = files.paths, Parsed(files.read, files.spools_cells)
        #: The other columns that each batch has.
        self.spooled = (*self.reading.show, *files.ranked_by)
        columns.expect(sum(source.size for source in self.sources))
        self.live = self.sources[0].live is not None
        #: A row's place includes its file.
        self.several = len(self.sources) > 1
        if self.several and metric.joins_tables:
            self.reading = attrs.evolve(self.reading, uneven=True)
        self.layout = Layout()
        #: Whether a pass has filled in the layout.
        self.laid_out = False
        #: The rows without an item, in the last whole pass.
        self.n_empty = 0
        #: The times of the rows, and what was assumed in reading them.
        self.ticks, self.remarks = Ticks(), set[str]()
        self._timed = timed or bool(self.reading.since or self.reading.until)
        self._order = stated(self.date_formats)
        self._anchor = Clock().anchor
        self.selector: Selector | None = None
        self._choice = Choice(self.reading, metric) if self.reading.choosing else None
        #: What was chosen and left out, in the last whole pass.
        self.seen = FilterCounts()
        self._all_sources = self.sources
        self._plain = False
        if self.known.where and not self.reading.where:
            chosen = " ".join(argument("where", each) for each in self.known.where)
            note(f"the model's rows were chosen by {chosen}; these rows are not")
        self._latest: Batch | None = None

    @property
    def title(self) -> str:
        first, *others = (PurePath(source.name).name for source in self.sources)
        return f"{first} and {len(others):,} more" if others else first

    @property
    def date_formats(self) -> tuple[str, ...]:
        return self.reading.date_format or self.known.date_format

    @property
    def has_times(self) -> bool:
        """Whether rows like those that were read may have times."""
        return bool(self.reading.time_column or self.layout.timed or has_view(self.metric, Times))

    def pieces(self, each: cutting.Map) -> list["Input"]:
        """The files, with the large ones cut, unless a row means something only in its file."""
        if self._choice or self._marks_copies:
            return list(map(self.only, self.sources))
        found: list[Source] = []
        for source in self.sources:
            whole = source.size < 2 * cutting.PIECE or self._may_lack_a_field(source)
            found += [source] if whole else cutting.cut(source, self.reading, each)
        return list(map(self.only, found))

    def _may_lack_a_field(self, source: Source) -> bool:
        """Only a reading of all its records can tell."""
        first = next(readers.read(source, self.reading), None)
        wanted = *self.reading.named, *self.known.columns
        return isinstance(first, JsonChunk) and not all(map(first.has, wanted))

    def only(self, *sources: Source) -> "Input":
        """Some of the files or pieces of them, read as they would be among the others."""
        part = copy.copy(self)
        part.sources, part.progress, part._parsed = list(sources), False, self._parsed.afresh()
        if not self._choice:  # Only a time that is relative to the rows needs the other files.
            part._all_sources = [
                each.whole if isinstance(each, Piece) else each for each in sources
            ]
        part.paths = []
        part.layout = self.layout if self.laid_out else Layout()
        return part

    def absorb(self, part: "Input") -> None:
        """Add what a worker has found out about a part."""
        self.n_empty += part.n_empty
        self.seen.absorb(part.seen)
        self.remarks |= part.remarks
        if not self.laid_out:
            self.layout.absorb(part.layout)

    def schema(self, items: list[Any]) -> Schema | None:
        """How these items were made. None if the files had no rows to tell."""
        if (made := self.selector) is None:
            return None
        types, start, parse = dict(made.types), self.reading.record_start, self.reading.parse
        if self.takes == "any" and not made.sparse:  # Its numbers come as the files stored them.
            for at, name in enumerate(made.columns):
                cells = items if len(made.columns) == 1 else [item[at] for item in items]
                if type_of(cells, "any") == "number" and not any(
                    c and type(c) is str for c in cells
                ):
                    types[name] = "number"
        return Schema(
            columns=() if self._plain else made.columns,
            types=types,
            units={name: made.numbers.unit(name) for name in types if types[name] == "number"},
            decimal=made.numbers.mark,
            day_first=made.dates.day_first,
            date_format=self.reading.date_format,
            record_start=None if start is None else (start.pattern, start.flags),
            parse=None if parse is None else (parse.pattern, parse.flags),
            weight_column=made.weight_column,
            headless=self.reading.header_row == 0,
            sparse=made.sparse,
            where=tuple(text for each in self.reading.where for text in each.typed()),
        )

    def batches(self, doing: str | None = "reading") -> Iterator[Batch]:
        """One pass, in which rows become items. `doing` names its progress bar; None draws none."""
        n_empty, seen, ticks = 0, FilterCounts(), Ticks()
        copies: dict[Any, int] = {}
        for batch in self._chosen(self._selected(doing), seen):
            assert self.selector is not None
            if not self._needs_items:
                batch = batch.with_items(self.selector(batch.chunk))
            if self._marks_copies:
                batch.items = with_defaults(self.metric, Copies).told_apart(
                    list(batch.items), copies
                )
            batch.shown = {name: context.shown(batch, name, self.metric) for name in self.spooled}
            ticks.add(batch.seconds)
            self._latest = batch if self.live else None
            n_empty += batch.n_empty
            yield batch
        if self._choice and self.sources is self._all_sources:
            self._choice.check(seen, self.title, self.sources[0], self.layout)
        self.n_empty, self.seen, self.ticks = n_empty, seen, ticks

    @property
    def _needs_items(self) -> bool:
        """Otherwise rows are chosen first, so that a fault in one that is left out does no harm."""
        own = self.has_fields or has_view(self.metric, Times)
        return bool(own or self.reading.allow or not self._choice)

    def _chosen(self, chunks: Iterable[Chunk], seen: FilterCounts) -> Iterator[Batch]:
        for batch in self._with_times(chunks, folded=True):
            yield self._choice.chosen(batch, seen, self._period) if self._choice else batch

    def _with_times(self, chunks: Iterable[Chunk], folded: bool = False) -> Iterator[Batch]:
        # A user's code runs where it was called.
        threaded = type(self.metric).__module__.startswith("metricclust.")
        file, clock = None, Clock()
        for batch, stamps in overlapped(
            partial(self._prepared, folded),
            chunks,
            lambda chunk: threaded and chunk.cheap and len(chunk.lines) > MANY_ROWS,
        ):
            if stamps is not None:
                if file != (file := batch.chunk.file):
                    clock = self.clock(file)
                batch.times, self._anchor = clock.times(stamps), clock.anchor
                self.remarks.update(filter(None, [clock.remark]))
            yield batch

    def _prepared(self, folded: bool, chunk: Chunk) -> tuple[Batch, Stamps | None]:
        """All that can be done to a chunk without knowing the others."""
        batch = self.selector(chunk) if self.selector and self._needs_items else Batch.of(chunk)
        if folded and self._needs_items and self.metric.counts_forms:
            batch.fold(self.metric)
        if folded and self._needs_items:
            batch.shown = {name: context.shown(batch, name, self.metric) for name in self.spooled}
        column, formats = self.reading.time_column, self.date_formats
        return batch, context.stamps(batch, self.metric, column, formats) if self._timed else None

    def clock(self, file: str) -> Clock:
        """Each file has its own. That of a live pipe cannot look ahead."""

        def ahead() -> Iterator[Stamps]:
            source = next(each for each in self._all_sources if each.name == file)
            chunks = () if self.live else self._parsed.read(source, self.reading)
            return filter(None, (self._prepared(False, chunk)[1] for chunk in chunks))

        return Clock(self._order, ahead, self._anchor)

    def _period(self) -> Period | None:
        """That of all the rows, chosen or not, in a pass of its own. A live pipe has none."""
        ticks = Ticks()
        sources = () if self.live else self._all_sources
        for batch in self._with_times(
            c for s in sources for c in self._parsed.read(s, self.reading)
        ):
            ticks.add(batch.seconds)
        return ticks.period()

    def notes(self) -> list[str]:
        """What a reader of the summary should know of how the files were read."""
        formats = Counter(readers.told(each, self.reading) for each in self.sources[:_MOST_TOLD])
        named = "; ".join(filter(None, formats))
        return [
            *[f"Format: {named}"] * bool(named),
            *sorted(self.remarks),
            *filter(None, [self.left_out()]),
        ]

    def left_out(self) -> str | None:
        """Says how many rows were not chosen, if there was a choice."""
        options = list(map(argument, self.reading.choosing))
        n, unit = self.seen.n_left_out, "event" if self.takes == "event" else "row"
        some = f"{n:,} of {plural(n + self.seen.n_chosen, unit)}"
        return f"Left out by {', '.join(options)}: {some}" if options else None

    def settle(self) -> None:
        """Find out what makes an item, so that the files can be read apart."""
        next(self._with_times(self._selected(None)), None)

    def lay_out(self) -> None:
        """Read the files for their columns, if no pass has done so yet."""
        if not (self.laid_out or self.live):
            for source in self.sources:
                # Every line of these has the same columns.
                even = readers.format_of(source, self.reading) in ("lines", "names")
                for chunk in islice(self._parsed.read(source, self.reading), 1 if even else None):
                    self.layout.add(chunk)
            self.laid_out = True

    @contextmanager
    def locating(self) -> Iterator[None]:
        """A metric knows a bad item by its position, and a user by its line."""
        try:
            yield
        except ItemError as error:
            for batch in filter(None, [self._latest] if self.live else self.batches()):
                keys, key = hashable(list(batch.items)), hashable([error.item])[0]
                if key in keys:
                    row = batch.rows[keys.index(key)]
                    raise batch.chunk.error(row, f"{show(error.item)} {error.reason}") from None
            raise

    def _selected(self, doing: str | None) -> Iterator[Chunk]:
        """The chunks, once it is settled what makes an item."""
        chunks = self.chunks(doing)
        if (first := next(chunks, None)) is None:
            return
        if self.selector is None:
            if not isinstance(first, JsonChunk):
                _require(first, self.reading.named)
            # A live pipe is judged by its first rows.
            rows = (lambda: [first]) if self.live else self._surveyed
            self.selector = survey.selector(self.reading, self.takes, self.known, first, rows)
            self._plain = self.selector.columns == (LINE,) and first.fields() == [LINE]
        yield from self._checked(chain([first], chunks))

    def _surveyed(self) -> Iterator[Chunk]:
        self._parsed.spools_cells = True
        chunks = self.chunks("surveying")
        if self._choice is None or self._needs_items:
            return chunks
        return (batch.chunk for batch in self._chosen(chunks, FilterCounts()))

    def chunks(self, doing: str | None) -> Iterator[Chunk]:
        """All rows, chosen or not."""
        total, shown = sum(source.size for source in self.sources), self.progress and not self.live
        with bar((doing or "").capitalize(), total, bool(doing and shown)) as advance:
            for source in self.sources:
                done = 0
                for chunk in self._parsed.read(source, self.reading):
                    if not self.laid_out:
                        self.layout.add(chunk)
                    yield chunk
                    advance(max(source.position - done, 0))
                    done = max(source.position, done)
        self.laid_out = True

    def _checked(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """In JSON, a field is unknown only if no record of the file has it."""
        made, named = self.selector, self.reading.named
        assert made is not None
        spare = (*self.reading.left_out, *made.own_file)
        wanted = made.columns
        if self.reading.uneven and not self.known.columns:
            wanted = self.reading.needed
        compared = [] if made.sparse else [n for n in wanted if n not in spare]
        # JSON may lack the fields that only other files showed.
        in_json = [*named, *compared] if made.columns == self.known.columns else list(named)
        for table, group in groupby(chunks, lambda chunk: chunk.table):
            absent, fields = in_json, list[str]()
            for chunk in group:
                if not isinstance(chunk, JsonChunk):
                    absent = []
                    _require(chunk, [*named, *compared])
                elif (absent := [name for name in absent if not chunk.has(name)]) and not fields:
                    fields = chunk.fields() or [LINE]
                    if self.live:
                        self.sources[0].note(f"no record has had the field {absent[0]!r} so far")
                yield chunk
            if absent and not isinstance(self.sources[0], Piece):
                raise no_column(table, absent[0], fields)


def _require(chunk: Chunk, names: Iterable[str]) -> None:
    if absent := [name for name in names if not chunk.has(name)]:
        raise no_column(chunk.table, absent[0], chunk.names())


def _reading(files: Files, metric: Metric, known: Schema, watchlist: bool) -> Reading:
    options = attrs.asdict(files.options, recurse=False)
    options["format"] = options["format"] or ("lines" if files.is_plain else None)
    start = options["record_start"]
    if start and metric.takes != "event":
        raise InputError(f"{argument('record_start')} needs the metric log, not {metric.name}")
    if known.record_start:
        options["record_start"] = re.compile(*known.record_start)
        if start and start != options["record_start"]:
            problem = f"the model's events start at {known.record_start[0]!r}"
            raise InputError(f"{problem}; leave {argument('record_start')} out")
    if known.parse and not (options["parse"] or options["format"]):
        options["parse"] = re.compile(*known.parse)
    if known.headless and options["header_row"] is None:
        options["header_row"] = 0
    typed = metric.takes in ("record", "row", "vector")
    typed = typed or survey.needs_its_columns(known, metric.takes)
    spare = (*metric.left_out, *(name for name in metric.needs if label(name) == FILE))
    context, has_fields = files.options.context, has_view(metric, NamedFields)
    inside = tuple(name for name in context if has_fields or label(name) in (FILE, LINE))
    reading = Reading(
        **options,
        inside=inside,
        expected=() if known.sparse else tuple(n for n in known.columns if n not in spare),
        needed=metric.needs,
        left_out=metric.left_out,
        watchlist=watchlist,
        events=with_defaults(metric, EventGrouping).events if metric.takes == "event" else None,
        hosts=has_view(metric, HostNames),
        textual=metric.takes in (*JOINED, "any"),
    )
    headless = known.headless and len(known.columns) > 1
    return attrs.evolve(reading, tabular=bool(reading.named) or typed or headless)

"""Several files as the input of one job, which can be read again and again without being held."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import PurePath
from typing import Any

import attrs

from metricclust._core.columns import label, no_column
from metricclust._core.errors import InputError, ItemError, show
from metricclust._core.keys import hashable
from metricclust._core.parallel import bar
from metricclust._core.text import plural
from metricclust._core.wording import argument, note
from metricclust.io import cutting, readers, survey
from metricclust.io.cells import texts
from metricclust.io.choice import Choice, Seen
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.files import Files
from metricclust.io.layout import Layout
from metricclust.io.options import Reading
from metricclust.io.periods import Ticks
from metricclust.io.piece import Piece
from metricclust.io.readers.jsonl import Records
from metricclust.io.schema import Schema, type_of
from metricclust.io.selection import FILE, Batch, Selector
from metricclust.io.source import Source
from metricclust.metrics.protocol import Metric


class Input:
    """`known` is how a model read its first rows. With `follow`, a lone pipe is read as it
    arrives, and so only once."""

    def __init__(
        self,
        files: Files,
        metric: Metric,
        known: Schema | None = None,
        *,
        progress: bool = False,
        follow: bool = False,
        watchlist: bool = False,
    ) -> None:
        if metric.takes == "distances":
            metric.require_open("comparing rows")
        self.takes, self.known, self.progress = metric.takes, known or Schema(), progress
        #: The items have fields of their own, which may be shown like columns.
        self.has_fields = "fields" in metric.views
        self._told_apart = metric.told_apart
        self._marks_copies = type(metric).told_apart is not Metric.told_apart
        self.reading = _reading(files, metric, self.known, watchlist)
        if known and self.reading.record_start and not known.record_start:
            raise InputError(f"the model was made without {argument('record_start')}; leave it out")
        self.sources, self.shareable = files.sources(follow), files.shareable
        self._read = files.read
        self.live = self.sources[0].live is not None
        #: A row's place includes its file.
        self.several = len(self.sources) > 1
        self.layout = Layout()
        #: Whether a pass has filled in the layout.
        self.laid_out = False
        #: The rows without an item, in the last whole pass.
        self.n_empty = 0
        #: The times of the rows, if they were noted while these were counted.
        self.ticks: Ticks | None = None
        self.selector: Selector | None = None
        facts = self.reading, self.known, self.sources, self.layout, metric
        self._choice = Choice(*facts) if self.reading.choosing else None
        #: What was chosen and left out, in the last whole pass.
        self.seen = Seen()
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
    def paths(self) -> list[str]:
        return [source.path for source in self.sources]

    def part(self, at: int) -> "Input":
        return self.only(self.sources[at])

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
        return isinstance(first, Records) and not all(map(first.has, wanted))

    def only(self, source: Source) -> "Input":
        """One of the files or a piece of one, read as it would be among the others."""
        part = copy.copy(self)
        part.sources, part.progress = [source], False
        part.layout = self.layout if self.laid_out else Layout()
        return part

    def schema(self, items: list[Any]) -> Schema | None:
        """How these items were made. None if the files had no rows to tell."""
        if (made := self.selector) is None:
            return None
        types, start = dict(made.types), self.reading.record_start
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
            weight_column=made.weight_column,
            headless=self.reading.header_row == 0,
            sparse=made.sparse,
            where=tuple(text for each in self.reading.where for text in each.typed()),
        )

    def batches(
        self,
        doing: str | None = "reading",
        recall: Callable[[Chunk], list[Any] | None] | None = None,
    ) -> Iterator[Batch]:
        """One pass. `doing` names its progress bar; None draws none.

        `recall` may give the item of each row, which saves making it again.
        """
        n_empty, seen = 0, defaultdict[str, dict[Any, int]](dict)
        for chunk in self._selected(doing):
            assert self.selector is not None
            batch = self.selector(chunk, recall(chunk) if recall else None)
            if not recall:
                batch = attrs.evolve(batch, items=self._told_apart(batch.items, seen[chunk.file]))
            self._latest = batch if self.live else None
            n_empty += batch.n_empty
            yield batch
        self.n_empty = n_empty

    def left_out(self) -> str | None:
        """Says how many rows were not chosen, if there was a choice."""
        options = list(map(argument, self.reading.choosing))
        n, unit = self.seen.n_left_out, "event" if self.takes == "event" else "row"
        some = f"{n:,} of {plural(n + self.seen.n_chosen, unit)}"
        return f"Left out by {', '.join(options)}: {some}" if options else None

    def ids(self) -> list[str] | None:
        """The id of each row, in a pass of its own. None unless all the files have ids."""
        found: list[str] = []
        for chunk in self._selected(None):
            if (name := self.reading.id or chunk.ids) is None:
                return None
            found += texts(chunk.cleaned(name))
        return found

    def settle(self) -> None:
        """Find out what makes an item, so that the files can be read apart."""
        next(self._selected(None), None)

    def lay_out(self) -> None:
        """Read the files for their columns, if no pass has done so yet."""
        if not (self.laid_out or self.live):
            for _ in self._chunks("reading"):
                pass

    @contextmanager
    def locating(self) -> Iterator[None]:
        """A metric knows a bad item by its position, and a user by its line."""
        try:
            yield
        except ItemError as error:
            for batch in filter(None, [self._latest] if self.live else self.batches()):
                keys, key = hashable(batch.items), hashable([error.item])[0]
                if key in keys:
                    row = batch.rows[keys.index(key)]
                    raise batch.chunk.error(row, f"{show(error.item)} {error.reason}") from None
            raise

    def _selected(self, doing: str | None) -> Iterator[Chunk]:
        """The chunks, once it is settled what makes an item."""
        chunks = self._chunks(doing)
        if (first := next(chunks, None)) is None:
            return
        if self.selector is None:
            if not isinstance(first, Records):
                _require(first, self.reading.named)
            # A live pipe is judged by its first rows.
            rows = (lambda: [first]) if self.live else self._surveyed
            self.selector = survey.selector(self.reading, self.takes, self.known, first, rows)
            self._plain = first.names() == [LINE]
        chunks = self._checked(chain([first], chunks))
        if self._choice is None:
            yield from chunks
            return
        self._choice.selector, seen = self.selector, Seen()
        yield from self._choice.chosen(chunks, seen)
        if len(self.sources) == len(self._choice.sources):
            self._choice.check(seen, self.title)
        self.seen = seen

    def _surveyed(self) -> Iterator[Chunk]:
        chunks, choice = self._chunks("surveying"), self._choice
        return choice.chosen(chunks, Seen()) if choice and not choice.needs_items else chunks

    def _chunks(self, doing: str | None) -> Iterator[Chunk]:
        total, shown = sum(source.size for source in self.sources), self.progress and not self.live
        with bar((doing or "").capitalize(), total, bool(doing and shown)) as advance:
            for source in self.sources:
                done = 0
                for chunk in self._read(source, self.reading):
                    if not self.laid_out:
                        self.layout.add(chunk)
                    yield chunk
                    advance(source.position - done)
                    done = source.position
        self.laid_out = True

    def _checked(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """In JSON, a field is unknown only if no record of the file has it."""
        made, named = self.selector, self.reading.named
        assert made is not None
        spare = (*self.reading.left_out, *made.own_file)
        compared = [] if made.sparse else [name for name in made.columns if name not in spare]
        # JSON may lack the fields that only other files showed.
        in_json = [*named, *compared] if made.columns == self.known.columns else list(named)
        for table, group in groupby(chunks, lambda chunk: chunk.table):
            absent, fields = in_json, list[str]()
            for chunk in group:
                if not isinstance(chunk, Records):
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
    start = options["record_start"]
    if start and metric.takes != "event":
        raise InputError(f"{argument('record_start')} needs the metric log, not {metric.name}")
    if known.record_start:
        options["record_start"] = re.compile(*known.record_start)
        if start and start != options["record_start"]:
            problem = f"the model's events start at {known.record_start[0]!r}"
            raise InputError(f"{problem}; leave {argument('record_start')} out")
    if known.headless and options["header_row"] is None:
        options["header_row"] = 0
    typed = metric.takes in ("record", "row", "vector")
    typed = typed or survey.needs_its_columns(known, metric.takes)
    spare = (*metric.left_out, *(name for name in metric.needs if label(name) == FILE))
    beside, has_fields = files.options.beside, "fields" in metric.views
    inside = tuple(name for name in beside if has_fields or label(name) in (FILE, LINE))
    reading = Reading(
        **options,
        inside=inside,
        expected=() if known.sparse else tuple(n for n in known.columns if n not in spare),
        needed=metric.needs,
        left_out=metric.left_out,
        watchlist=watchlist,
        events=metric.events if metric.takes == "event" else None,
    )
    headless = known.headless and len(known.columns) > 1
    return attrs.evolve(reading, tabular=bool(reading.named) or typed or headless)

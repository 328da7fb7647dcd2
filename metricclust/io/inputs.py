"""Several files as one input, which can be read again and again without being held."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, Self

import attrs
from tqdm import tqdm

from metricclust._core.errors import InputError, ItemError, show
from metricclust.io import readers, survey
from metricclust.io.chunk import Chunk, Reading
from metricclust.io.layout import Layout
from metricclust.io.readers.jsonl import Records
from metricclust.io.selection import (
    NUMERIC,
    Batch,
    Selection,
    Selector,
    no_column,
)
from metricclust.io.source import Source


class Input:
    """With `follow`, a lone pipe is read as it arrives, and so only once."""

    def __init__(
        self, paths: Sequence[str], reading: Reading, selection: Selection, follow: bool = False
    ) -> None:
        if list(paths).count("-") > 1:
            raise InputError("standard input can be read only once")
        self.reading = reading
        self.select(selection)
        self.layout = Layout()
        self.surveyed = False
        self.selector: Selector | None = None
        self._current: Batch | None = None
        with ExitStack() as stack:
            self.sources = []
            for path in paths:
                self.sources.append(Source(path, follow and len(paths) == 1))
                stack.callback(self.sources[-1].close)
            self._resources = stack.pop_all()
        self.live = self.sources[0].live
        #: A row's place includes its file.
        self.several = len(paths) > 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Close the files. A metric knows a bad item by its position, and a user by its line."""
        with self._resources:
            if isinstance(error, ItemError):
                for batch in filter(None, [self._current] if self.live else self.batches()):
                    if error.item in batch.items:
                        row = batch.rows[batch.items.index(error.item)]
                        raise batch.chunk.error(row, f"{show(error.item)} {error.reason}") from None

    @property
    def columns(self) -> tuple[str, ...]:
        """What an item is made of. Known once a batch has been read."""
        return self.selector.columns if self.selector else ()

    @property
    def title(self) -> str:
        first, *others = (PurePath(source.name).name for source in self.sources)
        return f"{first} and {len(others):,} more" if others else first

    def select(self, selection: Selection) -> None:
        """Say what makes an item, before the first pass."""
        self.selection = selection
        self.reading = attrs.evolve(
            self.reading,
            wanted=selection.named,
            tabular=bool(selection.named) or selection.metric in NUMERIC,
            events=selection.metric == "log",
        )

    def keep(self, file: IO[bytes]) -> IO[bytes]:
        """Close this file along with the input's own."""
        return self._resources.enter_context(file)

    def batches(
        self,
        doing: str | None = "reading",
        recall: Callable[[Chunk], list[Any] | None] | None = None,
    ) -> Iterator[Batch]:
        """One pass. `doing` names its progress bar; None draws none.

        `recall` may give the item of each row, which saves making it again.
        """
        chunks = self._chunks(doing)
        first = next(chunks, None)
        if first is None:
            return
        if self.selector is None:
            # A live pipe is judged by its first rows.
            rows = (lambda: [first]) if self.live else (lambda: self._chunks("surveying"))
            self.selector = survey.selector(self.selection, first, rows)
        for chunk in chain([first], chunks):
            self._current = self.selector(chunk, recall(chunk) if recall else None)
            yield self._current

    def complete_layout(self) -> None:
        """Read the files for their columns, if no pass has done so yet."""
        if not (self.surveyed or self.live):
            for _ in self._chunks("reading"):
                pass

    def _chunks(self, doing: str | None) -> Iterator[Chunk]:
        first_pass, done = not self.surveyed, 0
        with self._progress(doing) as bar:
            for source in self.sources:
                for chunk in self._checked(source):
                    if first_pass:
                        self.layout.add(chunk)
                    yield chunk
                    bar.update(done + source.position - bar.n)
                done += source.size
        self.surveyed = True

    def _checked(self, source: Source) -> Iterator[Chunk]:
        """A file's chunks. In JSON, a field is unknown only if no record of the file has it."""
        missing = [*self.selection.named, *self.columns]
        fields: list[str] = []
        for chunk in readers.read(source, self.reading):
            missing = [name for name in missing if chunk.cells(name) is None]
            if missing and not fields:
                fields = chunk.fields() if isinstance(chunk, Records) else chunk.names()
                if not isinstance(chunk, Records):
                    raise no_column(source.name, missing[0], fields)
                if self.live:
                    source.note(f"no record has had the field {missing[0]!r} so far")
            yield chunk
        if missing := [name for name in missing if fields and name in self.selection.named]:
            raise no_column(source.name, missing[0], fields)

    @contextmanager
    def _progress(self, doing: str | None) -> Iterator[tqdm]:
        total = sum(source.size for source in self.sources)
        quiet = self.live or not doing or not sys.stderr.isatty()
        with tqdm(
            desc=doing, total=total, unit="B", unit_scale=True, leave=False, delay=1, disable=quiet
        ) as bar:
            yield bar

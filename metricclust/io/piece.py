"""A stretch of a large file, which one worker reads."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust.io.chunk import Chunk, line_numbers
from metricclust.io.source import Source


@attrs.frozen
class Place:
    """The start of a line, by the bytes and the lines before it."""

    offset: int = 0
    n_lines: int = 0


class Piece(Source):
    """The bytes from `start` to `stop`. They are read behind the file's opening, from which a
    reader learns its header, its separator and its encoding as it would from the whole file."""

    def __init__(self, whole: Source, opening: Place, start: Place, stop: int) -> None:
        vars(self).update(vars(whole))
        self.opening = opening if start.offset else Place()
        self.whole, self.start, self.stop = whole, start, stop

    def own(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Without the rows of the opening, and with the line numbers of the whole file."""
        shift = self.start.n_lines - self.opening.n_lines
        for chunk in chunks:
            first, n = (
                int((line_numbers(chunk.lines) <= self.opening.n_lines).sum()),
                len(chunk.lines),
            )
            if first < n:
                chunk = chunk.only(np.arange(first, n))
                chunk.lines = line_numbers(chunk.lines) + shift
                yield chunk

    def error(self, message: str, line: int | None = None) -> InputError:
        if line is not None and line > self.opening.n_lines:
            line += self.start.n_lines - self.opening.n_lines
        return super().error(message, line)

    @contextmanager
    def _raw(self) -> Iterator[io.BufferedReader]:
        with super()._raw() as file:
            spans = [range(self.opening.offset), range(self.start.offset, self.stop)]
            yield io.BufferedReader(_Spans(file, spans))


class _Spans(io.RawIOBase):
    def __init__(self, file: IO[bytes], spans: list[range]) -> None:
        self._file, self._spans = file, list(filter(None, spans))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._spans:
            return 0
        span, *later = self._spans
        self._file.seek(span.start)
        data = self._file.read(min(len(buffer), len(span)))
        buffer[: len(data)] = data
        self._spans = list(filter(None, [span[len(data) :], *later]))
        return len(data)

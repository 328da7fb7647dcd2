"""One item a line, or one for each event of a log."""

from collections.abc import Iterator
from itertools import chain, takewhile

from metricclust.io.chunk import LINE, Chunk
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

_Piece = tuple[list[str], list[list[int]] | None]


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    first = 1
    for lines, events in _pieces(line_blocks(source, reading.encoding), reading):
        yield Chunk(source.name, range(first, first + len(lines)), {LINE: lines}, events=events)
        first += len(lines)


def _pieces(blocks: Iterator[list[str]], reading: Reading) -> Iterator[_Piece]:
    for first in filter(None, blocks):
        if reading.events is None:
            yield first, None
        else:  # A pause in a live pipe ends the open events.
            yield from _whole_events(takewhile(bool, chain([first], blocks)), reading)


def _whole_events(blocks: Iterator[list[str]], reading: Reading) -> Iterator[_Piece]:
    """About a block at a time, cut where no event is open. Events may be interleaved."""
    assert reading.events is not None
    held: list[str] = []
    done: list[list[int]] = []
    start = n_placed = end = 0
    due = False

    def begin(block: list[str]) -> list[str]:
        nonlocal due
        due = n_placed > start
        held.extend(block)
        return block

    def piece() -> _Piece:
        return held[: end - start], [[at - start for at in event] for event in sorted(done)]

    for event in reading.events(map(begin, blocks), reading.record_start):
        if isinstance(event, list) and len(event) > 1:
            done.append(event)
        n_placed, end = n_placed + len(event), max(end, event[-1] + 1)
        if due and n_placed == end:
            yield piece()
            del held[: end - start], done[:]
            start, due = end, False
    if end > start:
        yield piece()

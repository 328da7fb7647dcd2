"""One item a line, or one for each event of a log."""

from collections.abc import Iterator
from itertools import chain, takewhile

from metricclust.io.chunk import Chunk, Reading
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

COLUMN = "item"


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    blocks = line_blocks(source, reading.encoding)
    first = 1
    for lines, events in _events(blocks, reading) if reading.events else _plain(blocks):
        yield Chunk(source.name, range(first, first + len(lines)), {COLUMN: lines}, events=events)
        first += len(lines)


def _plain(blocks: Iterator[list[str]]) -> Iterator[tuple[list[str], None]]:
    return ((lines, None) for lines in blocks if lines)


def _events(
    blocks: Iterator[list[str]], reading: Reading
) -> Iterator[tuple[list[str], list[list[str]]]]:
    """Whole events, about a block at a time. A pause in a live pipe ends the open event."""
    from metricclust.metrics.log.events import events

    done: list[list[str]] = []
    due = False

    def begin(block: list[str]) -> list[str]:
        nonlocal due
        due = bool(done)
        return block

    for first in blocks:
        burst = takewhile(bool, chain([first], blocks))
        for event in events(chain.from_iterable(map(begin, burst)), reading.record_start):
            done.append(event)
            if due:
                yield list(chain.from_iterable(done)), done
                done, due = [], False
        if done:
            yield list(chain.from_iterable(done)), done
            done, due = [], False

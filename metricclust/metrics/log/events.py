"""Grouping the lines of a log into events. Those of several sources may be interleaved."""

import heapq
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from metricclust.metrics.log import envelopes
from metricclust.metrics.log.continuing import Source

# An event is over once other sources have written this many lines since its last.
MAX_IDLE = 1_000
# Or once so many sources have open events.
_MOST = 64
# About so many bytes of lines are remembered with their events.
_MOST_KNOWN = 1 << 23

# The usual line, which starts an event and has no envelope.
_PLAIN_START = re.compile(
    r'\[?\d{4}-\d\d-\d\d \d|\{"(?!log"|stream")'
    r"|[IWEF]\d{4} \d\d:\d\d:\d\d|(?:ts|time|level|lvl)=\w"
)
# As much of a line as that needs.
_HEAD = itemgetter(slice(14))


def events(
    lines: Iterable[str], record_start: re.Pattern[str] | None = None
) -> Iterator[list[str]]:
    """The lines of each event. Every line is in one event, unchanged.

    Events come in the order of their first lines, each when the next one from its source starts.
    With `record_start`, an event starts at each line that it matches from the first character.
    """
    held: dict[int, str] = {}
    blocks = ([held.setdefault(at, line)] for at, line in enumerate(lines))
    return (list(map(held.pop, event)) for event in positions(blocks, record_start))


def positions(
    blocks: Iterable[list[str]], start: re.Pattern[str] | None = None
) -> Iterator[list[int] | range]:
    """The same events, from blocks of lines, as `Metric.events` gives them."""
    log = _Log(start)
    for block in blocks:
        runs = [(False, block)] if start else _runs(block)
        for at, (plain, run) in enumerate(runs):
            if plain:
                yield from log.take_starts(run)
            elif 0 < at < len(runs) - 1 and log.is_after_start:
                yield from log.take_between_starts(run)
            else:
                yield from log.take(run)
    yield from log.close()


def _runs(block: list[str]) -> list[tuple[bool, list[str]]]:
    """In turns, lines that are plain starts and lines that are not."""
    runs: list[tuple[bool, list[str]]] = []
    kind, lines = None, list[str]()
    for head, alike in groupby(block, _HEAD):
        plain = head[:1] != "\t" and _PLAIN_START.match(head) is not None
        if plain and head[0] == "{":  # These may be Docker's, whatever field comes first.
            plain = '"log":' not in "".join(alike := list(alike))  # type: ignore[assignment]
        if plain is not kind:
            runs.append((kind := plain, lines := []))
        lines += alike
    return runs


class _Log:
    """The open events of all sources, and the finished ones that wait for an earlier one."""

    def __init__(self, start: re.Pattern[str] | None) -> None:
        self.start, self.n_lines = start, 0
        #: The one that wrote last.
        self.source = Source(start)
        self.sources: dict[Any, Source] = {(): self.source}
        self.finished: list[list[int]] = []
        #: For a kind of header and the lines below it: what was asked of it, and the events' sizes.
        self._known: dict[tuple[Any, ...], tuple[dict[bool, bool], list[int]]] = {}
        self._n_known = 0

    @property
    def is_simple(self) -> bool:
        return len(self.sources) == 1 and not (self.finished or self.source.pieces)

    @property
    def is_after_start(self) -> bool:
        return self.is_simple and () in self.sources and self.source.event == [self.n_lines - 1]

    def take_starts(self, lines: list[str]) -> Iterator[list[int] | range]:
        """Plain starts, which need no look unless another source has an open event."""
        end = self.n_lines + len(lines)
        while self.n_lines < end and not self.is_simple:
            yield from self.take([lines[self.n_lines - end]])
        if self.n_lines < end:
            yield from filter(None, (self.source.event, range(self.n_lines, end - 1)))
            self.source.begin([end - 1], envelopes.uncoloured(lines[-1]))
            self.n_lines = end

    def take_between_starts(self, lines: list[str]) -> Iterator[list[int]]:
        """The lines between two plain starts. A log has the same stack trace again and again."""
        key, first = (self.source.kind_of_head(), *lines), self.n_lines - 1
        answers, sizes = self._known.get(key, ({}, []))
        if not sizes or any(self.source.speaks_of_trouble(q) != a for q, a in answers.items()):
            if self._n_known > _MOST_KNOWN:
                self._known, self._n_known = {}, 0
            source, answers, done = self.source, self.source.answers, list(self.take(lines))
            found = [*done, source.event]
            in_order = [at for event in found for at in event] == list(range(first, self.n_lines))
            if in_order and self.is_simple and self.source is source:
                self._known[key] = answers, list(map(len, found))
                self._n_known += sum(map(len, lines)) + 100 * len(lines)
            yield from done
            return
        for size in sizes[:-1]:
            yield list(range(first, first := first + size))
        self.n_lines += len(lines)
        self.source.begin(list(range(first, self.n_lines)), "")  # The next line ends it.

    def take(self, lines: list[str]) -> Iterator[list[int]]:
        sources, source, finished = self.sources, self.source, self.finished
        for at, raw in enumerate(lines, self.n_lines):
            if raw.startswith("\tat ") and source.takes_frame(at):
                continue
            line = envelopes.open_line(raw)
            if line.source is not None:  # Otherwise it is of the source that wrote last.
                source = sources.get(line.source) or sources.setdefault(
                    line.source, Source(self.start)
                )
            if done := source.add(at, line, raw):
                if len(sources) == 1 and not finished:
                    yield done
                else:
                    heapq.heappush(finished, done)
            while finished:
                name, oldest = min(sources.items(), key=lambda pair: pair[1].first)
                if finished[0][0] < oldest.first:
                    yield heapq.heappop(finished)
                elif oldest is not source and (at - oldest.last > MAX_IDLE or len(sources) > _MOST):
                    for event in sources.pop(name).close():
                        heapq.heappush(finished, event)
                else:
                    break
        self.source, self.n_lines = source, self.n_lines + len(lines)

    def close(self) -> list[list[int]]:
        return sorted(self.finished + [e for each in self.sources.values() for e in each.close()])

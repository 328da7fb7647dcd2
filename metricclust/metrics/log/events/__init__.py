"""Grouping the lines of a log into events. Those of several sources may be interleaved.

Tests on whole columns find the few lines that might continue an event. Only those go through the
rules, source by source, so the cost does not grow with the number of sources.
"""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice

import attrs
import numpy as np

from metricclust._core.parallel import overlapped
from metricclust._core.tally import unique
from metricclust._core.texts import Texts, concatenated, expression
from metricclust.formats.opening import Opened, open_lines, remember
from metricclust.metrics.capabilities import Events
from metricclust.metrics.log.events import continuation

#: An event is cut here, so that no input makes one grow without end.
MAX_LINES = 10_000
#: An event is over once other sources have written this many lines since its last.
MAX_IDLE = 100_000
#: For more lines than this, finding the open events costs more than waiting for them to end.
_FEW = 5000
#: In a live stream, an event is also over so many seconds after its last line.
_LIVE_SECONDS = 2
#: A block of so many lines is worth a thread.
_MANY = 2000
_READ_AHEAD = continuation.MAX_ANNOUNCED + 2
_BLOCK, _PATIENCE = 1 << 14, 0.05
# Docker cuts a line at 16 kB, but some tools drop all its line ends.
_SURELY_CUT = 4096


def events(
    lines: Iterable[str], record_start: re.Pattern[str] | None = None
) -> Iterator[list[str]]:
    """The lines of each event. Every line is in one event, unchanged.

    Events come in the order of their first lines. With `record_start`, an event starts at each
    line that it matches from the first character.

    Examples:
        >>> from metricclust.metrics.log.events import events
        >>> list(events(["E boom", "  in main", "I fine"], re.compile("[EI] ")))
        [['E boom', '  in main'], ['I fine']]
    """
    for some, heads in joined(_blocks(lines), record_start):
        order = np.argsort(heads, kind="stable")
        starts = np.flatnonzero(np.diff(heads[order], prepend=-1)).tolist()
        yield from map(
            some.take(order).tolist().__getitem__, map(slice, starts, [*starts[1:], None])
        )


def _blocks(lines: Iterable[str]) -> Iterator[Texts]:
    """Those of a stream start small, and do not wait long for more lines."""
    stream = iter(lines)
    if isinstance(lines, Sequence):
        yield from map(Texts, iter(lambda: list(islice(stream, _BLOCK)), []))
    block, due = [], time.monotonic() + _PATIENCE
    for n, line in zip(count(), stream):
        block.append(line)
        if len(block) >= min(n // 8, _BLOCK) or time.monotonic() > due:
            yield Texts(block)
            block, due = [], time.monotonic() + _PATIENCE
    yield from filter(len, [Texts(block)])


def joined(
    blocks: Iterable[Texts], start: re.Pattern[str] | None = None, live: bool = False
) -> Iterator[Events]:
    """As `EventGrouping.events`. Lines whose events may go on are held until later."""
    held: list[_Lines] = []
    n_waiting = n_new = 0
    recent = deque[tuple[float, int]]()
    flagged = partial(_Lines.of, start=start)
    for new in overlapped(flagged, chain(blocks, [Texts([])]), lambda block: len(block) > _MANY):
        held += [new] if len(block := new.raw) else []
        n_new += len(block)
        recent.append((time.monotonic(), len(block)))
        while len(recent) > 2 and recent[0][0] < recent[-1][0] - _LIVE_SECONDS:
            recent.popleft()
        if len(block) and n_new < n_waiting and n_waiting > _FEW:
            continue  # Else many lines would be looked at many times.
        if held:
            lines = _Lines.together(held)
            idle = min(sum(n for _, n in recent), MAX_IDLE) if live else MAX_IDLE
            heads, end = _heads(lines, start is not None, idle)
            end = _clean_cut(lines, heads, end) if len(block) else len(heads)
            held, n_waiting, n_new = [lines.after(end)] * (end < len(heads)), len(heads) - end, 0
            if end:
                opened = lines.opened.take(slice(end))
                yield Events(remember(lines.raw[:end], opened), heads[:end])
        if not len(block):
            yield Events(block, np.empty(0, np.int64))


_SOURCED, _PARTIAL, _UNENDED, _STARTS, _JOINS, _MAY_JOIN, _EXPECTS, _FRAME, _BLANK, _BLOCK_START = (
    1 << bit for bit in range(10)
)


@attrs.frozen(eq=False)
class _Lines:
    """Lines, with what each says of itself."""

    raw: Texts
    opened: Opened
    flags: np.ndarray
    #: Who wrote each of the first lines, as far as that was asked.
    _sources: list[Texts] = attrs.Factory(list)

    @classmethod
    def of(cls, raw: Texts, start: re.Pattern[str] | None) -> "_Lines":
        opened = open_lines(raw)
        flags = (
            opened.flags(each for each in opened.found if each.format.source) * _SOURCED
            | opened.partial * _PARTIAL
        )
        for entry, rows, lines in opened.within("runtime"):
            if entry.has("escaped"):
                flags[rows] |= (lines.lengths() < _SURELY_CUT) * _UNENDED * opened.partial[rows]
        if start is None:
            return cls(raw, opened, flags | _by_rules(opened))
        first = re.compile(rf"\A(?:{start.pattern})", start.flags) if _is_plain(start) else None
        starts = np.zeros(len(raw), bool)
        for texts in raw, _inner(opened):
            starts |= texts.matches(first) if first else np.array([*map(start.match, texts)], bool)
        return cls(raw, opened, flags | np.where(starts, _STARTS, _JOINS))

    @classmethod
    def together(cls, parts: list["_Lines"]) -> "_Lines":
        if len(parts) == 1:
            return parts[0]
        flags, raw = np.concatenate([p.flags for p in parts]), concatenated([p.raw for p in parts])
        return cls(raw, Opened.together([part.opened for part in parts]), flags, parts[0]._sources)

    def after(self, row: int) -> "_Lines":
        rest = slice(row, None)
        known = [concatenated(self._sources)[rest]] if self._sources else []
        return _Lines(self.raw[rest], self.opened.take(rest), self.flags[rest], known)

    def sources(self) -> Texts:
        self._sources.append(self.opened.take(slice(sum(map(len, self._sources)), None)).sources())
        return concatenated(self._sources)


def _is_plain(pattern: re.Pattern[str]) -> bool:
    """Flags and comments would not survive being put in a group."""
    return pattern.flags == re.UNICODE


def _inner(opened: Opened) -> Texts:
    """Each line without envelope and syslog's header, but with its program's own."""
    text = opened.inner
    return text.changed(text.contains("#011"), lambda some: some.replace("#011", "\t"))


def _by_rules(opened: Opened) -> np.ndarray:
    text = _inner(opened)
    flags = np.zeros(len(text), np.int64)
    for entry, rows, _ in opened.within("program"):
        flags[rows] = _JOINS if entry.continues else _BLOCK_START if entry.block else _STARTS
    (rows,) = np.nonzero(flags == 0)
    flags[rows] = text.only(rows).matches(continuation.OPENING) * _STARTS
    # What a line expects matters only before one that may not start an event, here or later.
    asked = np.arange(len(text))
    if (flags & _STARTS).all() and not any(each.format.source for each in opened.found):
        asked = asked[-1:]
    flags[asked] |= (
        np.logical_or(*map(text.only(asked).matches, continuation.EXPECTS_MORE)) * _EXPECTS
    )
    rows = rows[flags[rows] & _STARTS == 0]
    rows = rows[text.only(rows).matches(continuation.MAY_CONTINUE)]
    some = text.only(rows)
    frames, blanks = some.matches(continuation.JAVA_FRAME), some.matches(continuation.BLANK)
    flags[rows] |= _MAY_JOIN | frames * _FRAME | blanks * _BLANK
    return flags


def _heads(lines: _Lines, by_start: bool, idle: int) -> tuple[np.ndarray, int]:
    """The first line of each line's event, and the first line of any event that may go on."""
    n, flags = len(lines.raw), lines.flags
    rows, sourced = np.arange(n), flags & _SOURCED > 0
    if (flags[sourced] & _PARTIAL).all():
        flags = np.where(flags & _UNENDED, flags & ~_PARTIAL, flags)
    quiet = _SOURCED | _STARTS | _EXPECTS * (flags & _STARTS > 0).all()
    marked, heads, limit = flags & ~quiet > 0, rows.copy(), n
    source = np.zeros(n, np.int64)
    if not sourced.any() and not marked.any():
        return heads, n - 1
    if sourced.any():
        limit = max(n - idle, 0) if n > _FEW else n
        if n > _FEW and not marked.any():
            return heads, limit
        # A line without an envelope is of the source that wrote last.
        names, writer = lines.sources(), np.maximum.accumulate(rows * sourced)
        if n > _FEW:  # Only the sources that have a marked line need a look.
            rows = rows[names.is_in(names.take(writer[marked]))[writer]]
        source = names.take(writer[rows]).coded().codes
    by_source = np.argsort(source, kind="stable")
    order, places = rows[by_source], np.arange(len(rows))
    opens = np.append(True, (np.diff(source[by_source]) > 0) | (np.diff(order) > MAX_IDLE))
    joins = _BySource(lines.opened, order, flags[order], opens, by_start).joins()
    first = np.maximum.accumulate(places * ~joins)
    first += (places - first) // MAX_LINES * MAX_LINES
    heads[order] = order[first]
    (lasts,) = np.nonzero(np.append(opens[1:], True) & (order >= n - 1 - idle))
    # Where a line is partial, it is not yet known whether it continues the event before it.
    unsure = first[lasts[flags[order[lasts]] & _PARTIAL > 0]]
    waiting = np.append(lasts, np.where(opens[unsure], unsure, unsure - 1))
    return heads, int(heads[order[waiting]].min(initial=limit))


def _clean_cut(lines: _Lines, heads: np.ndarray, limit: int) -> int:
    """The last row up to `limit` before which no event is cut in two, and no source is lost."""
    rows = np.arange(limit + 1)
    clean = np.minimum.accumulate(heads[::-1])[::-1][: limit + 1] == rows
    sourced = clean & (lines.flags[: limit + 1] & _SOURCED > 0)
    return int(np.flatnonzero(sourced if sourced[-_FEW:].any() else clean)[-1])


@attrs.define(eq=False)
class _BySource:
    """The lines of each source in turn. A position is a place in that order."""

    opened: Opened
    order: np.ndarray
    flags: np.ndarray
    #: No line of its source comes before it.
    opens: np.ndarray
    by_start: bool

    def joins(self) -> np.ndarray:
        """Whether each line belongs to the event of the one before it."""
        completes = np.append(False, self.flags[:-1] & _PARTIAL > 0) & ~self.opens
        (whole,) = np.nonzero(~completes)
        flags, opens = self.flags[whole], self.opens[whole]
        if not self.by_start:
            flags[flags & _PARTIAL > 0] |= _MAY_JOIN | _EXPECTS
        joins = completes.copy()
        joins[whole] = ~opens & ((flags & _JOINS > 0) | self._by_evidence(whole, flags, opens))
        return joins

    def _by_evidence(self, whole: np.ndarray, flags: np.ndarray, opens: np.ndarray) -> np.ndarray:
        joins, n = self._in_blocks(whole, flags, opens), len(flags)
        settled = opens | joins | (flags & (_STARTS | _JOINS | _BLOCK_START) > 0)
        expected = np.append(False, flags[:-1] & _EXPECTS > 0)
        doubtful = ~settled & ((flags & _MAY_JOIN > 0) | expected)
        # A further frame or blank line goes where the one before it went.
        alike = np.append(False, flags[1:] & flags[:-1] & (_FRAME | _BLANK) > 0) & doubtful
        joins |= alike & ~np.append(True, opens[:-1])
        if not len(todo := np.flatnonzero(doubtful & ~joins)):
            return joins
        following = np.append(np.flatnonzero(~joins), n)
        afters = following[following.searchsorted(todo, "right")]
        near = afters[~np.append(settled, True)[afters], None] + np.arange(_READ_AHEAD)
        wanted = unique(todo - 1, todo, near[near < n])
        texts = dict(zip(wanted.tolist(), self._texts(whole, wanted), strict=True))
        is_settled, skips = (
            [*settled.tolist(), True],
            dict(zip(todo.tolist(), afters.tolist(), strict=True)),
        )
        done = 0
        for at in skips:
            event = continuation.Event(texts[at - 1][0]) if at > done else None
            while event and not is_settled[at]:
                if not event.takes(*(texts.get(at) or self._texts(whole, np.array([at]))[0])):
                    break
                joins[at], at = True, skips.get(at, at + 1)
            done = max(done, at)
        return joins

    def _in_blocks(self, whole: np.ndarray, flags: np.ndarray, opens: np.ndarray) -> np.ndarray:
        """Some formats say that an event takes all lines up to the next."""
        (starts,) = np.nonzero(flags & _BLOCK_START)
        if not len(starts):
            return np.zeros(len(flags), bool)
        opened = self.opened.take(self.order[whole])
        entry = next(each.format for each in opened.found if each.format.block)
        ends = opens | _inner(opened).matches(expression(entry.block))
        # Its header may have two lines of which each would start an event.
        second = starts[1:][np.diff(starts) == 1]
        ends[second] = opens[second]
        return (
            ~ends & (flags & _BLOCK_START > 0)[np.maximum.accumulate(np.arange(len(ends)) * ends)]
        )

    def _texts(self, whole: np.ndarray, wanted: np.ndarray) -> list[tuple[str, str]]:
        """Of some whole lines: the text, and the header before it."""
        sizes = np.diff(whole, append=len(self.order))[wanted]
        starts = np.cumsum(sizes) - sizes
        places = np.repeat(whole[wanted] - starts, sizes) + np.arange(sizes.sum())
        opened = self.opened.take(self.order[places])
        texts = _inner(opened)
        headers = opened.text.without_suffix(opened.inner).take(starts)
        return list(zip(texts.joined(starts, "") if len(starts) else [], headers, strict=True))

"""Grouping the lines of a log into events. A line continues another only on evidence."""

import heapq
import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from metricclust.metrics.log import envelopes, outcomes, records
from metricclust.metrics.log.levels import find_severity
from metricclust.metrics.log.traces import CHAINED, CRASH, EXCEPTION, FRAME, GROUP, PANIC, TRACEBACK

# An event is cut here, so that no input makes one grow without end.
MAX_LINES = 10_000
# A header that ends in a colon announces at most this many lines that show no other evidence.
MAX_ANNOUNCED = 8
# An event is over once other sources have written this many lines since its last.
MAX_IDLE = 1_000
# Or once so many sources have open events.
_MOST = 64
# About so many bytes of lines are remembered with their events.
_MOST_KNOWN = 1 << 23

_TRACE_PART = re.compile(
    r"Caused by:|Suppressed:|[Ss]tack ?(?:back)?trace:\s*$|goroutine \d+ \[|--- End of |#\d+ +[/{]"
    r"|#\d+ +0x|at [\w$.<>/]+\(|\.\.\. \d+ more|\[signal SIG|note: run with `RUST_BACKTRACE"
    r"|\[stacktrace\]|#\d+ +\[internal|\[SQL: |\[parameters: |\(Background on this error"
)
_CLOSER = re.compile(r'\s*"?[\]})>]+[,;]?\s*$')
_GO_FRAME = re.compile(r"created by |[^\s(]++\(.*\)\s*$")
# zap prints a function without its arguments.
_GO_FUNCTION = re.compile(r"[\w/-]++(?:\.(?:[\w/%-]++|\(\*?\w++\)))++\s*$")
_GRAVE = re.compile(r':\s?"(?:error|fatal|critical)"', re.IGNORECASE)
_IN_GROUP = re.compile(r" +[|+]")
# What only the first line of an event opens with: a stamp, or a record with a time or a level.
_OPENING = re.compile(
    r"\s*(?:\[?(?:\d{4}[-/.]\d\d[-/.]\d\d[ T]|\d\d?[-/.]\w{1,3}[-/.]\d{2,4}[ :]|[IWEF]\d{4} |"
    r"(?:[A-Z][a-z]{2} +){1,2}\d\d? )?\d\d?:\d\d:\d\d|\[ *\d+\.\d+\]|(?:ts|time|level|lvl)=\S"
    r'|\{"(?:time|ts|level|@timestamp|timestamp|severity)":)'
)
_STAMPED = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d|\d:\d\d?:\d|\d\d:\d\d\b|^\[?\d{6,10}[ .T-]\d")
# The usual line, which starts an event and has no envelope.
_PLAIN_START = re.compile(
    r'\[?\d{4}-\d\d-\d\d \d|\{"(?!log"|stream")'
    r"|[IWEF]\d{4} \d\d:\d\d:\d\d|(?:ts|time|level|lvl)=\w"
)
# As much of a line as that needs.
_HEAD = itemgetter(slice(14))
_ROUTINE = (None, "TRACE", "DEBUG", "INFO", "NOTICE")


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
        self.source = _Source(start)
        self.sources: dict[Any, _Source] = {(): self.source}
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
                    line.source, _Source(self.start)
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


class _Source:
    """The open event of one source, and what its lines say about the next."""

    def __init__(self, start: re.Pattern[str] | None) -> None:
        self.start = start
        self.event: list[int] = []
        #: The positions and the texts of a line that has come only in part.
        self.pieces: list[tuple[int, str]] = []
        #: What `speaks_of_trouble` has said of this event.
        self.answers: dict[bool, bool] = {}
        self._head = ""
        self._state: set[str] | None = None
        self._n_announced = 0
        self._ends_lines = False

    @property
    def first(self) -> float:
        return self.event[0] if self.event else self.pieces[0][0] if self.pieces else math.inf

    @property
    def last(self) -> int:
        return self.pieces[-1][0] if self.pieces else self.event[-1]

    def begin(self, places: list[int], text: str) -> None:
        self.event, self._head, self._state, self.answers = places, text, None, {}

    def close(self) -> list[list[int]]:
        return [event for event in (self.event, [at for at, _ in self.pieces]) if event]

    def add(self, at: int, line: envelopes.Line, raw: str) -> list[int] | None:
        """Take a line. Returns the event that it ends, if it starts another."""
        self._ends_lines |= not line.partial
        places, text = [at], line.text
        if line.partial or self.pieces:
            self.pieces.append((at, text))
            if line.partial and len(self.pieces) < MAX_LINES and self._is_cut(line):
                return None
            places, text = [at for at, _ in self.pieces], "".join(text for _, text in self.pieces)
            self.pieces = []
        if self.start is not None:
            joins = not (self.start.match(raw) or self.start.match(text))
        else:
            joins = bool(self.event) and self._continues(text, line.header)
        if joins and 0 < len(self.event) < MAX_LINES:
            self.event += places
            return None
        done = self.event
        self.begin(places, text)
        return done

    def takes_frame(self, at: int) -> bool:
        """The quick way for a further frame of a Java trace, as half of some logs are."""
        framed = self._state is not None and "framed" in self._state
        if takes := framed and not self.pieces and len(self.event) < MAX_LINES:
            self.event.append(at)
        return takes

    def kind_of_head(self) -> tuple[Any, ...]:
        """Beside `answers`, all that `_continues` asks about a first line without indent."""
        head = self._head
        stamped = _STAMPED.search(head, 0, 80) is not None
        return *sorted(_first_state(head)), stamped, "\t" in head

    def _is_cut(self, line: envelopes.Line) -> bool:
        """Docker cuts at 16 kB, but some tools drop all its line ends."""
        return "docker" not in (line.source or ()) or self._ends_lines or len(line.text) >= 4096

    def _continues(self, line: str, header: str) -> bool:
        if not line.strip():
            return True
        if _OPENING.match(line):
            return False
        if self._state is None:
            self._state, self._n_announced = _first_state(self._head), 0
        state = self._state
        if FRAME.match(line):
            state.add("framed")
            return True
        if CRASH.match(line):
            return False
        if line.startswith(GROUP):
            joins = not state & {"thrown", "framed"} and self.speaks_of_trouble(True)
            state |= {"group", "thrown"}
            return joins
        if "panic" in state or ("group" in state and _IN_GROUP.match(line)):
            state.discard("panic")
            return True
        if line[0].isspace():
            # Syslog and the kernel indent lines that stand alone, and one stray space is no indent.
            if header.rstrip().endswith(":") and not state & {"thrown", "framed"}:
                return False
            deeper = line[0] == "\t" or _indent(line) > _indent(self._head) + 1
            text = line.lstrip()
            return (
                bool(deeper or _CLOSER.match(line)) and not text[: find_severity(text)[1]].isupper()
            )
        return self._continues_trace(line, state) or self._is_announced(line, header, state)

    def _continues_trace(self, line: str, state: set[str]) -> bool:
        if line.startswith(TRACEBACK):
            joins = "chained" in state or ("thrown" not in state and self.speaks_of_trouble(True))
            state.discard("chained")
            state |= {"python", "thrown"}
            return joins
        if line.startswith(CHAINED):
            state.add("chained")
            return True
        if "python" in state:  # The first line after the frames is the exception, of any name.
            state.discard("python")
            return not (_STAMPED.search(line, 0, 20) or find_severity(line)[1])
        if _TRACE_PART.match(line):
            state |= {"go"} if line.startswith("goroutine") else set()
            return bool(state & {"thrown", "framed"}) or self.speaks_of_trouble()
        if "go" in state and _GO_FRAME.match(line):
            return True
        if "\t" in self._head and _GO_FUNCTION.match(line) and not EXCEPTION.match(line):
            return self.speaks_of_trouble()
        named = "thrown" not in state and EXCEPTION.match(line)
        # Java and .NET say so where an exception is uncaught.
        if named and self.speaks_of_trouble(in_words="." not in named["name"]):
            state |= {"thrown", "java"} if "." in named["name"] else {"thrown"}
            return True
        if "java" in state and "framed" not in state and _STAMPED.search(self._head, 0, 80):
            self._n_announced += 1  # Its message goes on, as the frames are still to come.
            return self._n_announced <= MAX_ANNOUNCED and not find_severity(line)[0]
        return False

    def _is_announced(self, line: str, header: str, state: set[str]) -> bool:
        """By a header that ends in a colon or leaves a bracket open."""
        if _CLOSER.match(line):
            state.discard("announces")
            return True
        if "announces" not in state or header or self._n_announced >= MAX_ANNOUNCED:
            return False
        self._n_announced += 1
        if _STAMPED.search(line, 0, 80) or line.startswith('{"') or find_severity(line)[0]:
            return False
        return not outcomes.says_failure(line) or self.speaks_of_trouble()

    def speaks_of_trouble(self, in_words: bool = False) -> bool:
        """Only such a line is the header of an exception. After any other, that is uncaught.

        With `in_words`, to be a warning is not enough. That is for exceptions that look the same
        whether they were logged or not.
        """
        if in_words not in self.answers:
            self.answers[in_words] = _is_trouble(self._head, in_words)
        return self.answers[in_words]


def _is_trouble(head: str, in_words: bool) -> bool:
    if head.startswith('{"') and head.rstrip().endswith("}"):
        return _GRAVE.search(head) is not None
    level = find_severity(head)[0]
    if level not in _ROUTINE and (level != "WARN" or not in_words or head.rstrip().endswith(":")):
        return True
    failures = outcomes.failures(outcomes.of_text(head))
    return failures not in ([], ["4xx"]) and not records.access(head)


def _first_state(head: str) -> set[str]:
    if head.startswith(TRACEBACK):
        return {"python", "thrown"}
    if head.startswith(GROUP):
        return {"group", "thrown"}
    if PANIC.match(head):
        return {"panic", "thrown"}
    if head.startswith("Exception in thread") and head.rstrip().endswith(":"):  # Python's.
        return {"chained", "thrown"}
    if EXCEPTION.match(head) or CRASH.match(head):
        return {"thrown"}
    end = head.rstrip()[-1:]
    headed = _STAMPED.search(head, 0, 80) or find_severity(head)[0]
    return {"announces"} if end in ("{", "[", "(") or (end == ":" and headed) else set()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())

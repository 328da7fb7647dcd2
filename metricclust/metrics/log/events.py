"""Grouping the lines of a log into events: a stack trace belongs to the line that announced it."""

import re
from collections.abc import Iterable, Iterator

from metricclust.metrics.log.fields import severity

# An event is cut here, so that no input makes one grow without end.
MAX_LINES = 10_000
# After this many ordinary lines in a row, the log has stopped stamping its events.
MAX_UNSTAMPED = 8

_THROWN = r"(?:[\w$]+(?:\.|::|\\))*[\w$]*(?:Exception|Error|Throwable|Interrupt|Fault)[\w$]*+"
#: A line that names an exception, in the group `name`.
EXCEPTION = re.compile(
    r'(?:Caused by: |Exception in thread "[^"\n]*" |Unhandled [Ee]xception[.:] |Uncaught )?'
    rf"(?=[\w$.:\\]{{1,200}}(?![\w$.:\\]))(?P<name>{_THROWN})(?=:|\s*$| \()"
)
TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
FRAME = re.compile(r'\s+(?:at \S|File "|from \S+:\d|\.\.\. \d+ )')
_TRACE_PART = re.compile(
    r"Caused by:|Suppressed:|[Ss]tack ?(?:back)?trace:\s*$|goroutine \d+ \[|--- End of |#\d+ +[/{]"
    r"|#\d+ +0x|at [\w$.<>/]+\(|\.\.\. \d+ more|[\]})]+[,;]?\s*$"
)
_GO_FRAME = re.compile(r"created by |\S+\(.*\)\s*$")
_STAMP = re.compile(
    r"\d{4}[-/.]\d\d[-/.]\d\d|\d:\d\d?:\d|\d\d/\w\w\w?/\d\d"
    r"|^\[?(?:\d{6,8}[ T-]\d{6}|[12]\d{9}\.\d+|\d\d:\d\d\b)|^\[ *\d+\.\d+\]"
)
_OPENING_STAMP = re.compile(r"\s*\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d")
_WORD = re.compile(r"(?:^| )(?:[a-z]{2,}|[A-Z][a-z]{3,})[:,]? |.\"")
_STRUCTURED = re.compile(r'\{\s*"|[\w.@]+=\S')


def events(
    lines: Iterable[str], record_start: re.Pattern[str] | None = None
) -> Iterator[list[str]]:
    """The lines of each event. Every line is in one event, unchanged and in order.

    With `record_start`, an event starts at each line that it matches from the first character.
    An event is given out when the next one starts, or one line later if that may be its exception.
    """
    return _guessed(lines) if record_start is None else _delimited(lines, record_start)


def _delimited(lines: Iterable[str], record_start: re.Pattern[str]) -> Iterator[list[str]]:
    event: list[str] = []
    for line in lines:
        if event and (record_start.match(line) or len(event) >= MAX_LINES):
            yield event
            event = []
        event.append(line)
    if event:
        yield event


def _guessed(lines: Iterable[str]) -> Iterator[list[str]]:
    reader = _Reader()
    event: list[str] = []
    # A bare message, kept until it is clear whether the exception after it has frames.
    held: list[str] = []
    for line in lines:
        if reader.steady and _STAMP.match(line) and line[0].isdigit():
            yield event  # The usual case, in which nothing below would change the reader.
            event = [line]
            continue
        reader.steady = False
        if held:
            if FRAME.match(line):
                event = held + event
            else:
                yield held
            held = []
        if 0 < len(event) < MAX_LINES and reader.continues(line):
            event.append(line)
            continue
        if len(event) == 1 and not reader.thrown and _names_exception(line):
            held = event
        elif event:
            yield event
        event = [line]
        reader.start(line)
    yield from filter(None, (held, event))


def _names_exception(line: str) -> bool:
    return not line[:1].isdigit() and EXCEPTION.match(line) is not None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Reader:
    """What the lines so far say about the next one."""

    def __init__(self) -> None:
        # Above 0 while most recent events had stamps: only then does a missing one mean anything.
        self.habit = 0
        self.indent = self.unstamped = 0
        self.stamped = self.thrown = self.in_python = self.in_go = self.chained = False
        # The last line opened with a stamp, as is the habit.
        self.steady = False

    def start(self, line: str) -> None:
        stamp = _STAMP.search(line, 0, 80)
        opens = stamp is not None and stamp.start() == 0
        if stamp and not opens:
            opens = not (_STRUCTURED.match(line) or _WORD.search(line, 0, stamp.start()))
        self.habit = min(self.habit + 1, 4) if opens else max(self.habit - 1, -4)
        self.stamped = opens and self.habit > 0
        self.indent, self.unstamped = _indent(line), 0
        self.in_python = line.startswith(TRACEBACK)
        self.thrown = self.in_python or _names_exception(line)
        self.in_go = self.chained = False
        self.steady = self.habit == 4 and line[:1].isdigit() and bool(stamp and not stamp.start())

    def continues(self, line: str) -> bool:
        if line[:1].isdigit() and _STAMP.match(line):
            return False
        if not line or line[0].isspace():
            self.unstamped = 0 if line.strip() else self.unstamped
            if line.isspace() or not line or FRAME.match(line):
                return True
            # One stray space is no indent.
            indented = self.stamped or line[0] == "\t" or _indent(line) > self.indent + 1
            return indented and not _OPENING_STAMP.match(line)
        return self._continues_trace(line) or self._continues_message(line)

    def _continues_trace(self, line: str) -> bool:
        if line.startswith(TRACEBACK):
            joins = self.chained or not self.thrown
            self.in_python, self.thrown, self.chained = True, True, False
            return joins
        if line.startswith(_CHAINED):
            self.chained = True
            return True
        if self.in_python:  # The first line after the frames is the exception, whatever its name.
            self.in_python = False
            return not _STAMP.search(line, 0, 20)
        if _TRACE_PART.match(line):
            self.in_go = self.in_go or line.startswith("goroutine")
            return True
        if self.in_go and _GO_FRAME.match(line):
            return True
        if self.stamped and not self.thrown and _names_exception(line):
            self.thrown = True
            return True
        return False

    def _continues_message(self, line: str) -> bool:
        if not self.stamped or self.unstamped >= MAX_UNSTAMPED:
            return False
        self.unstamped += 1
        return not (_STAMP.search(line, 0, 80) or _STRUCTURED.match(line) or severity(line))

"""Whether a line continues the open event of its source. It does so only on evidence."""

import math
import re
from typing import Any

from metricclust.metrics.log import envelopes, outcomes, records
from metricclust.metrics.log.levels import find_severity
from metricclust.metrics.log.traces import CHAINED, CRASH, EXCEPTION, FRAME, GROUP, PANIC, TRACEBACK

# An event is cut here, so that no input makes one grow without end.
MAX_LINES = 10_000
# A header that ends in a colon announces at most this many lines that show no other evidence.
MAX_ANNOUNCED = 8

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
_ROUTINE = (None, "TRACE", "DEBUG", "INFO", "NOTICE")


class Source:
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

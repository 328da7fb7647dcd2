"""Whether a line continues the open event of its source. It does so only on evidence."""

import re

from metricclust._core.texts import expression
from metricclust.metrics.log import outcomes, records
from metricclust.metrics.log.levels import find_severity
from metricclust.metrics.log.traces import CHAINED, CRASH, EXCEPTION, FRAME, GROUP, PANIC, TRACEBACK

# A header that ends in a colon announces at most this many lines that show no other evidence.
MAX_ANNOUNCED = 8

_TRACE_PART = re.compile(
    r"Caused by:|Suppressed:|[Ss]tack ?(?:back)?trace:\s*$|goroutine \d+ \[|--- End of |#\d+ +[/{]"
    r"|#\d+ +0x|#\d+ [^\n(]*\(\d+\): |at [\w$.<>/]+\(|\.\.\. \d+ more"
    r"|\[signal SIG|note: run with `RUST_BACKTRACE"
    r"|\[stacktrace\]|#\d+ +\[internal|\[SQL: |\[parameters: |\(Background on this error"
)
_CLOSER = re.compile(r'\s*"?[\]})>]+[,;]?\s*$')
_GO_FRAME = re.compile(r"created by |[^\s(]++\(.*\)\s*$")
# zap prints a function without its arguments.
_GO_FUNCTION = re.compile(r"[\w/-]++(?:\.(?:[\w/%-]++|\(\*?\w++\)))++\s*$")
_GRAVE = re.compile(r':\s?"(?:error|fatal|critical)"', re.IGNORECASE)
_IN_GROUP = re.compile(r" +[|+]")
#: What only the first line of an event opens with: a stamp, or a record with a time or a level.
OPENING = expression(
    r"^\s*(?:\[?(?:\d{4}[-/.]\d\d[-/.]\d\d[ T]|\d\d?[-/.]\w{1,3}[-/.]\d{2,4}[ :]|[IWEF]\d{4} |"
    r"(?:[A-Z][a-z]{2} +){1,2}\d\d? )?\d\d?:\d\d:\d\d|\[ *\d+\.\d+\]|(?:ts|time|level|lvl)=\S"
    r'|\{"(?:time|ts|level|@timestamp|timestamp|severity)":)'
)
#: Found in every line that can join an event of one line, unless `EXPECTS_MORE` is found in that.
MAY_CONTINUE = expression(
    r"^(?:[^!-~]|\Z|\d+: 0x|\"?[\]})>]|Traceback |During handling |The above exception |Caused by:"
    r"|Suppressed:|[Ss]tack ?(?:back)?trace:|goroutine \d|--- End of |#\d|at |\.\.\. \d|note: run "
    r"|\[(?:signal SIG|stacktrace|SQL: |parameters: )|\(Background on |Exception in thread "
    r"|Unhandled [Ee]xception|Uncaught |[\w$.:\\]*(?:Exception|Error|Throwable|Interrupt|Fault)"
    r"|[\w/-]+\.[\w/%()*.-]+\s*\Z)"
)
EXPECTS_MORE = expression(r"[:{\[(]\s*\Z"), expression(r"^(?:Traceback |  \+ Exception Group)")
#: These always join. One of a run of them tells all that the run does.
BLANK, JAVA_FRAME = expression(r"^\s*\Z"), expression(r"^\s+at \S")
_STAMPED = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d|\d:\d\d?:\d|\d\d:\d\d\b|^\[?\d{6,10}[ .T-]\d")
_ROUTINE = (None, "TRACE", "DEBUG", "INFO", "NOTICE")


class Event:
    """An open event, and what its lines say about the next."""

    def __init__(self, head: str) -> None:
        self._head, self._state, self._n_announced = head, _first_state(head), 0
        self._answers: dict[bool, bool] = {}

    def takes(self, line: str, header: str) -> bool:
        """For a line that `OPENING` does not match. `header` is what its envelope put before it."""
        if not line.strip():
            return True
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
            level = text[: find_severity(text)[1]]
            return bool(deeper or _CLOSER.match(line)) and not (level.isupper() and level[1:])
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
        if in_words not in self._answers:
            self._answers[in_words] = _is_trouble(self._head, in_words)
        return self._answers[in_words]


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

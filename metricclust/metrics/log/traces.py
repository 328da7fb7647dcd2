"""Stack traces and crashes: how they look, and which of their lines decide."""

import re
from collections.abc import Callable
from functools import lru_cache

from metricclust.metrics.log.patterns import MASK

_THROWN = r"(?:[\w$]+(?:\.|::|\\))*[\w$]*(?:Exception|Error|Throwable|Interrupt|Fault)[\w$]*+"
#: A line that names an exception, in the group `name`.
EXCEPTION = re.compile(
    r'(?:Caused by: |Exception in thread "[^"\n]*" |Unhandled [Ee]xception[.:] |Uncaught )?'
    rf"(?=[\w$.:\\]{{1,200}}(?![\w$.:\\]))(?P<name>{_THROWN})(?=:|\s*$| \(| \[[A-Z_]+\]:)"
)
TRACEBACK = "Traceback (most recent call last)"
GROUP = "  + Exception Group Traceback"
CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
FRAME = re.compile(r'\s+(?:at \S|File "|from \S+:[\d\x01]|\.\.\. [\d\x01]+ )| ?\d+: 0x\w+ ')
#: The last words of a process, which no logger wrote. They belong to no line above them.
CRASH = re.compile(
    r"(?:\S+: (?:line \S+: +)?\S+ )?(?:Segmentation fault|Bus error|Illegal instruction"
    r"|Floating point exception|Aborted|Abort trap|Killed|Terminated|Trace/breakpoint trap)"
    r"(?=$|[:\r]| \(|  )"
    r"|Exception in thread |Unhandled (?:[Ee]xception|promise)|Uncaught |panic: |fatal error: "
    r"|Fatal Python error|terminate called |thread '[^']*' (?:panicked|has overflowed)"
    r"|\*\*\* .{1,60} \*\*\*: terminated|double free or |# A fatal error has been detected"
    r"|\w+\(\): (?:double free|invalid |corrupted )|BUG: |Oops: |Kernel panic"
)
#: Rust's message is on the next line.
PANIC = re.compile(r"thread '[^']*' panicked at \S+:$")

_LONGEST_KEPT = 1 << 15
_LINE_BREAK = re.compile(r"\r?\n\s*")
_FLUSH_LINE = re.compile(r"\n(\S[^\r\n]*)")
_AFTER_FRAMES = re.compile(r"\n [^\n]*+\n(\S[^\r\n]*)")
_NO_FRAME = re.compile(r'\n(?![ \t]+(?:at |\.\.\. |File "))[ \t]*(\S[^\r\n]*)')


def unterminated(event: str) -> str:
    """The event without the line endings after it."""
    return event.rstrip("\r\n") if event.endswith("\n") else event


def gist(event: str, informative: Callable[[str], object]) -> str:
    """The lines that decide: the header, the first exception and the last or, in an event that is
    no trace, the further lines that are `informative`. Those are marked by a mask before them.

    A line break in the result stands for itself and for any lines that are left out.
    """
    event = unterminated(event)
    header, _, rest = event.partition("\n")
    if not rest:
        return header
    if header.strip() in ("", "{", "[") or header.rstrip().endswith("{"):  # JSON over many lines.
        return _LINE_BREAK.sub(MASK, event)
    if TRACEBACK in header:
        thrown = _AFTER_FRAMES.findall(event, event.index(TRACEBACK))
    else:
        thrown = (_remembered if len(rest) < _LONGEST_KEPT else _thrown)(rest)
    header, second, start = header.rstrip("\r"), rest.partition("\n")[0], len(header)
    indented = second[:1] == " " and not FRAME.match(second)
    if (header.endswith((":", "]")) and indented) or PANIC.match(header):
        header += MASK + second.strip()  # The header only announces the message.
        start += 1 + len(second)
    kept = [*thrown[:1], *thrown[1:][-1:]]
    if not (kept or CRASH.match(header)):
        kept = [MASK + line for line in _NO_FRAME.findall(event, start) if informative(line)]
    return "\n".join([header, *kept, ""])


def _thrown(body: str) -> list[str]:
    """The lines that name an exception, of those below a header."""
    if TRACEBACK in body:  # Python's exceptions may have any name.
        return _AFTER_FRAMES.findall(body, body.index(TRACEBACK))
    return [line for line in _FLUSH_LINE.findall("\n" + body) if EXCEPTION.match(line)]


_remembered = lru_cache(256)(_thrown)  # A log has the same stack trace again and again.


def exceptions(lines: list[str]) -> tuple[list[str], str]:
    """The class names in the lines that `gist` kept, and what the last of them says."""
    names, said = [], ""
    for line in (line for line in lines if line and not line.startswith(MASK)):
        found = EXCEPTION.match(line.replace(MASK, "0"))
        start, end = found.span("name") if found else (0, len(line.partition(":")[0]))
        names.append(line[start:end])
        said = line[end:]
    return names, said

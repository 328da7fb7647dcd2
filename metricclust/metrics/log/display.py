"""Log lines and patterns, shortened for reading."""

import re

_LINE_BREAK = re.compile(r"\r?\n[ \t]*")
_STAMP_AND_LEVEL = re.compile(
    r"^(?:<\*>|[\d\s:,./+|\[\]Z-]|T(?=\d))++"
    r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)\]?:?[ |]+(?=\S)"
)
_THREAD = re.compile(r"^\[[^\[\]\n]*\] +(?=\S)")
_PACKAGE = re.compile(r"(?<![\w./-])[a-z]\w*+\.(?:(?:[a-z]\w*+|<\*>)\.){1,12}+(?=[A-Z]+[a-z])")


def brief(line: str) -> str:
    """A log line or pattern on one line, without the packages of its class names, or the stamp
    and level that it opens with."""
    return _PACKAGE.sub("…", _STAMP_AND_LEVEL.sub("", _LINE_BREAK.sub(" ⏎ ", line.rstrip())))


def message(line: str) -> str:
    """A log line or pattern without the stamp, level and [thread] that it opens with."""
    return _THREAD.sub("", _STAMP_AND_LEVEL.sub("", line))

"""Finding where the header of a line ends and its message begins, with no format string.

All that comes before the level is header. Beyond it, a header is a row of landmarks that nearly
all lines of one layout share: a bracketed thread, a dotted logger name, a program and its colon.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from metricclust.metrics.log.fields import find_severity
from metricclust.metrics.log.patterns import MASK

_SHARE = 0.9
_MAX_LANDMARKS = 6
_REACH = 400

_END = r"(?=[\s|]|$)"
_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]"
# Fields without letters, such as the parts of a stamp. They say nothing wherever they stand.
_BLANKS = r"(?:[\s|]++|(?:[^\w\s|\[{\"']|_)++(?=[\s|\[]|$)|\[[^\w\[\]]*+\]:?)*+"
_FIELD = r"[^\s|\"=]++"
_ID = rf"(?=[^\s\x01@]*+[\x01@]){_FIELD}"


def _landmark(pattern: str) -> re.Pattern[str]:
    return re.compile(_BLANKS + pattern)


# These stand out from the words of a message, and are looked for in this order.
_PLAIN = {
    "brackets": _landmark(rf"(?:{_BRACKETS}|<[^<>]*+>|\([^()]*+\)):?"),
    "column": _landmark(r"[^|\t=\"]{1,60}+[|\t]"),
    "name": _landmark(rf"[A-Za-z_\x01][\w$\x01-]*+(?:(?:[.:/]|::)[\w$\x01-]++)++[\]:]?{_END}"),
    "colon": _landmark(rf"(?:[^\s|:=\"(\[]|:(?=\S)|\([^()]*+\)|{_BRACKETS})++ *:\s"),
    "padded": _landmark(r"[^\s=]++  "),
}
# These pass over ordinary words, so they need more evidence.
_REACHING = {
    "dash": _landmark(rf"{_FIELD}(?: {_FIELD})?? +-{{1,3}} "),
    "host": _landmark(rf"(?:{_ID} +){{0,6}}?(?:[\w.-]++ +)?[^\s=\"]++(?<=:) "),
    "number": _landmark(rf"(?:{_FIELD} ){{1,3}}?\x01 \x01 "),
}
_LANDMARKS = _PLAIN | _REACHING
_LETTERS = re.compile(r"[^\W\d]+")
_STAMPED = re.compile(r"[^\w\x01{]*+(?:\d++>)?\x01[^\w\s|]*+[\s|]")


class Line(NamedTuple):
    """A line, with its header read as far as can be without learning."""

    text: str
    severity: str | None
    #: What the line opens with. It tells the formats in one file apart.
    layout: str
    start: int


def read(form: str) -> Line:
    text = form.partition("\n")[0]
    severity, start = find_severity(text.replace(MASK, "0"))
    opening = _LETTERS.sub("a", text[:40].partition(" ")[0].partition("|")[0])[:3]
    before = text[:start]
    if (
        start
        and (MASK in before or len(_LETTERS.findall(before)) == 1)
        and _first_word(text, start)
    ):
        start += text.startswith(("]", ">", ":", "/"), start)
        return Line(text, severity, f"{opening} level", start)
    return Line(text, severity, opening if _STAMPED.match(text) else "", 0)


def message_start(line: Line, layouts: dict[str, tuple[str, ...]]) -> int:
    start = line.start
    for name in layouts.get(line.layout, ()):
        start = _past(name, line.text, start) or start
    return start


def learn(lines: Iterable[Line]) -> dict[str, tuple[str, ...]]:
    """The landmarks of each layout."""
    groups = defaultdict(set)
    for line in lines:
        if line.layout:
            groups[line.layout].add(line.text[line.start : line.start + _REACH])
    learned = {layout: _landmarks(groups[layout], layout) for layout in sorted(groups)}
    return {layout: names for layout, names in learned.items() if names}


def _landmarks(rests: set[str], layout: str) -> tuple[str, ...]:
    names: list[str] = []
    while len(names) < _MAX_LANDMARKS:
        for name in _LANDMARKS:
            if name in ("host", "number") and (names or layout.endswith("level")):
                continue
            ends = {rest: _past(name, rest, 0) for rest in rests}
            if _is_landmark(name, ends):
                names.append(name)
                rests = {rest[end:] for rest, end in ends.items()}
                break
        else:
            break
    return tuple(names)


def _is_landmark(name: str, ends: dict[str, int]) -> bool:
    # One statement with many values could outvote the others, so lines that open alike vote once.
    passed = {(rest[:end], _first_word(rest, end)) for rest, end in ends.items() if end}
    missed = {tuple(_LETTERS.findall(rest, 0, 80)[:3]) for rest, end in ends.items() if not end}
    fields, sequels = {field for field, _ in passed}, {word for _, word in passed}
    if not passed or len(missed) > (1 - _SHARE) * (len(passed) + len(missed)):
        return False
    if name in _REACHING or name in ("colon", "padded"):
        # "Opening: x" and "Closing: x" are messages; a component says several things.
        return len(passed) > len(fields) or len(sequels) > 2 or all(MASK in f for f in fields)
    return True


def _first_word(text: str, start: int) -> str:
    word = _LETTERS.search(text, start)
    return word[0] if word else ""


def _past(name: str, text: str, start: int) -> int:
    """The end of the landmark, or 0 if it is not there or would leave no message."""
    found = _LANDMARKS[name].match(text, start, start + _REACH)
    return found.end() if found and _LETTERS.search(text, found.end()) else 0

"""Finding where the header of a line ends and its message begins, with no format string.

All that comes before the level is header. Beyond it, a header is a row of landmarks that nearly
all lines of one layout share: a bracketed thread, a dotted logger name, a program and its colon.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from metricclust.metrics.log.levels import find_severity
from metricclust.metrics.log.patterns import MASK

# A landmark is in this share of the lines. Of those about as common, the first is taken.
_SHARE, _NEAR_BEST = 0.9, 0.02
_MAX_LANDMARKS = 6
_REACH = 400
_SAMPLE = 2_000

_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]"
# Fields without letters, such as the parts of a stamp. They say nothing wherever they stand.
_BLANKS = r"(?:[\s|]++|[^\w\s|\[{\"']++(?=[\s|\[]|$))*+"
_FIELD = r"[^\s|\"=]++"
_ID = rf"(?=[^\s\x01@]*+[\x01@]|[^\w\s]++ ){_FIELD}"
_NAME = r"[\w$\x01-]"

# In the order in which they are tried.
_LANDMARKS = {
    name: re.compile(pattern)
    for name, pattern in {
        "zone": rf"{_BLANKS}(?:UTC|GMT|[A-Z]{{1,2}}[ESD]T|[AP]M) ",
        "glued": r"[:,;][\w.$\x01-]++(?=[:,;])",
        "brackets": rf"(?:{_BLANKS}{_BRACKETS}:?)++",
        "parentheses": rf"{_BLANKS}(?:<[^<>]*+>|\([^()]*+\)):?",
        "column": rf"{_BLANKS}[^|\t=\"]{{1,60}}+[|\t]",
        "name": rf"{_BLANKS}{_NAME}++(?:(?:[.:/]|::){_NAME}++)++[\]:]?(?=[\s|])",
        "colon": rf"{_BLANKS}(?:[^\s|:=\"(\[]|:(?=\S)|\([^()]*+\)|{_BRACKETS})++ *+:\s",
        "padded": rf"{_BLANKS}[^\s=]++  ",
        "dash": rf"{_BLANKS}{_FIELD}(?: {_FIELD}){{0,3}}? ++-{{1,3}} ",
        "host": rf" *+(?:{_ID} ++){{0,12}}?(?:[\w.-]++ ++)?[^\s=\"]++(?<=:) ",
        "numbers": rf"{_BLANKS}(?:{_FIELD} ){{1,3}}?\x01 \x01 ",
    }.items()
}
# The words of a message can look like these too, so they need more evidence.
_WORDY = {"glued", "colon", "padded", "dash", "host", "numbers"}
_COLUMNS = {"glued", "column"}
# These pass over several words, as only the part of a header before a level can hold.
_AFTER_STAMP_ONLY = {"host", "numbers"}
# For the few lines that lack a landmark: a logger without dots, a program with a space in its name.
_STAND_INS = {
    "name": re.compile(r" *+\S++(?:(?<=:)| ++[:-]) "),
    "host": re.compile(r" *+(?:\S++ ++){0,12}?\S++(?<=:) "),
}

_LETTERS = re.compile(r"[^\W\d]+")
_PRIORITY = re.compile(r"<\d+>")
_STAMPED = re.compile(r"[^\w\x01{]*+\x01[^\w\s|]*+[\s|]")


class HeaderLine(NamedTuple):
    """A line, with its header read as far as can be without learning."""

    text: str
    severity: str | None
    level_end: int
    #: What the line opens with. It tells the formats in one file apart.
    layout: str
    start: int


def read(form: str) -> HeaderLine:
    text = form.partition("\n")[0]
    severity, start = find_severity(text.replace(MASK, "0"))
    before, known = text[:start], (text, severity, start)
    # "Disk ERROR" is all message; a header has a stamp, or the level alone.
    heads = MASK in before or len(_LETTERS.findall(before)) == 1
    if heads and _first_word(text, start):
        start += text.startswith(("]", ">", "/"), start)
        return HeaderLine(*known, f"{_opening(text)} level", start)
    if priority := _PRIORITY.match(text):
        return HeaderLine(*known, "priority", priority.end())
    return HeaderLine(*known, _opening(text) if _STAMPED.match(text) else "", 0)


def _opening(text: str) -> str:
    field = text[:40].replace("|", " ").split(None, 1)[:1]
    return _LETTERS.sub("a", "".join(field))[:3]


def message_start(line: HeaderLine, layouts: dict[str, tuple[str, ...]]) -> int:
    start = line.start
    for name in layouts.get(line.layout, ()):
        start = _step(name, line.text, start)
    return start


def learn(lines: Iterable[HeaderLine]) -> dict[str, tuple[str, ...]]:
    """The landmarks of each layout, from its first lines."""
    groups: dict[str, set[str]] = defaultdict(set)
    for line in lines:
        if line.layout and len(groups[line.layout]) < _SAMPLE:
            groups[line.layout].add(line.text[line.start : line.start + _REACH])
    learned = {layout: _landmarks(groups[layout], layout) for layout in sorted(groups)}
    return {layout: names for layout, names in learned.items() if names}


def _landmarks(rests: set[str], layout: str) -> tuple[str, ...]:
    names: list[str] = []
    while len(names) < _MAX_LANDMARKS:
        after_stamp = not layout.endswith("level") and set(names) <= {"zone", "brackets"}
        tried = [name for name in _LANDMARKS if after_stamp or name not in _AFTER_STAMP_ONLY]
        shares = {name: _share(name, rests) for name in tried}
        needed = max(_SHARE, max(shares.values()) - _NEAR_BEST)
        best = next((name for name in tried if shares[name] >= needed), None)
        if best is None:
            break
        names.append(best)
        rests = {rest[_step(best, rest, 0) :] for rest in rests}
    return tuple(names)


def _share(name: str, rests: set[str]) -> float:
    """The share of the lines that go on with this landmark; 0 if it seems part of the message."""
    passed = [(rest, end) for rest in rests if (end := _past(_LANDMARKS[name], rest, 0))]
    if name in _COLUMNS and 2 * sum(" " in rest[end:].strip() for rest, end in passed) < len(
        passed
    ):
        return 0  # These are the columns of a record, with no message after them.
    if name in _WORDY:
        # "Opening: x" and "Closing: x" are messages. A component has several things to say.
        pairs = {(rest[:end], _first_word(rest, end)) for rest, end in passed}
        fields, sequels = {field for field, _ in pairs}, {word for _, word in pairs}
        if len(pairs) == len(fields) and len(sequels) < 3 and not all(MASK in f for f in fields):
            return 0
    return len(passed) / len(rests)


def _step(name: str, text: str, start: int) -> int:
    end = _past(_LANDMARKS[name], text, start)
    if not end and name in _STAND_INS:
        end = _past(_STAND_INS[name], text, start)
    return end or start


def _first_word(text: str, start: int) -> str:
    word = _LETTERS.search(text, start)
    return word[0] if word else ""


def _past(landmark: re.Pattern[str], text: str, start: int) -> int:
    """The end of the landmark, or 0 if it is not there or would leave no message."""
    found = landmark.match(text, start, start + _REACH)
    return found.end() if found and _LETTERS.search(text, found.end()) else 0

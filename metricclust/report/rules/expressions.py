"""From a template and the values of its slots to a regular expression and a grok pattern.

No expression backtracks badly. Wherever it can, a slot leaves out a character of the text that
follows it, so that it has one place to end. A slot of free text has many. If a later slot could
scan the line again for each, it is in an atomic group, which settles for the first.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import attrs

from metricclust._core.credentials import MARKER

#: A slot lists at most so many values.
MAX_CHOICES = 40
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|\x00-\x1f\x7f]")
_WITH_DIGIT = re.compile(r"([A-Za-z]*[0-9][A-Za-z0-9]*)")
_LABEL = re.compile(r"(?<![\w.])([A-Za-z][A-Za-z0-9_]{0,29}[A-Za-z0-9])[ =:\"'(\[{<#/_\\-]{1,5}\Z")
_COUNTED = re.compile(r" ?([A-Za-z]+)\b")
_PROGRAM = re.compile(r"\S\[\Z")
_NO_NAMES = re.compile(
    r"(?i)an?|the|is|are|was|of|in|on|at|to|by|as|for|from|with|and|or|not|after"
    r"|trace|debug|info|notice|warn|warning|error|fatal"
)


class Kind(NamedTuple):
    """What a slot holds."""

    regex: str
    #: The name of grok's own pattern, if it has one, and the type to which grok converts it.
    grok: str = ""
    converted: str = ""
    #: For a slot that has no label.
    name: str = "value"


_TIME = r"\d\d:\d\d:\d\d"
_TYPED = (
    Kind(r"[+-]?\d+", "INT", "int", "number"),
    Kind(r"[+-]?\d+(?:\.\d+)?", "NUMBER", "float", "number"),
    Kind(r"\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}", "IPV4", name="ip"),
    Kind(
        rf"\d{{4}}-\d\d-\d\d[T ]{_TIME}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?",
        "TIMESTAMP_ISO8601",
        name="time",
    ),
    Kind(rf"[A-Z][a-z][a-z] +\d\d? {_TIME}", "SYSLOGTIMESTAMP", name="time"),
)
_OCTETS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|[01]?\d\d?)(?:\.|\Z)){4}")
_FREE, _REST = Kind(".*?", "DATA"), Kind(".*", "GREEDYDATA")
_FREE_LINES, _REST_LINES = Kind(r"[\s\S]*?"), Kind(r"[\s\S]*")


@attrs.frozen
class Expression:
    #: The text around the slots.
    literals: Sequence[str]
    kinds: Sequence[Kind]
    #: Further lines, such as a stack trace, may follow.
    open_ended: bool

    @property
    def regex(self) -> str:
        names = self._names()
        return self._whole([f"(?P<{n}>{k.regex})" for n, k in zip(names, self.kinds, strict=True)])

    @property
    def grok(self) -> str:
        captures = [
            f"%{{{':'.join(filter(None, [kind.grok, name, kind.converted]))}}}"
            if kind.grok
            else f"(?<{name}>{kind.regex})"
            for name, kind in zip(self._names(), self.kinds, strict=True)
        ]
        return self._whole(captures)

    @property
    def steps(self) -> list[str]:
        """Without atomic groups: each must match what the one before has left."""
        return [f"^{step}" for step in self._steps([f"(?:{kind.regex})" for kind in self.kinds])]

    def _whole(self, captures: list[str]) -> str:
        *atomic, last = self._steps(captures)
        return "^" + "".join(f"(?>{step})" for step in atomic) + last

    def _steps(self, captures: list[str]) -> list[str]:
        # A line is read without its indent. An opening slot that takes spaces takes that too.
        first = self.kinds[0] if self.kinds and not self.literals[0] else None
        takes_indent = first.regex.endswith(("*", "*?")) if first else not self.literals[0]
        steps = [("" if takes_indent else r"\s*") + escaped(self.literals[0])]
        for place, (capture, literal) in enumerate(zip(captures, self.literals[1:], strict=True)):
            steps[-1] += capture + escaped(literal)
            is_free, later = self.kinds[place] in (_FREE, _FREE_LINES), self.kinds[place + 1 :]
            if is_free and any(_passes_over(kind, literal) for kind in later):
                steps.append("")
        if self.literals[-1] or not self.kinds or self.kinds[-1] not in (_REST, _REST_LINES):
            steps[-1] += r"[ \t\r]*(?:\n[\s\S]*)?$" if self.open_ended else r"\s*$"
        else:
            steps[-1] += r"(?:\n[\s\S]*)?$" if self.open_ended else "$"
        return steps

    def _names(self) -> list[str]:
        names: list[str] = []
        for before, kind, after in zip(self.literals, self.kinds, self.literals[1:], strict=False):
            name = stem = _name(before, kind, after)
            number = 1
            while name in names:
                name = f"{stem}_{(number := number + 1)}"
            names.append(name)
        return names


def escaped(text: str) -> str:
    """Only as much as every engine needs, and accepts."""

    def escape(found: re.Match[str]) -> str:
        return f"\\{found[0]}" if found[0].isprintable() else f"\\x{ord(found[0]):02x}"

    return _SPECIAL.sub(escape, text)


def kind_of(values: Collection[str], before: str, after: str, is_last: bool) -> Kind:
    """The narrowest common kind of these values, which stand between these texts."""
    joined = "\0".join(values)
    is_secret = MARKER in joined or not values  # It may be any text.
    at_end = is_last and not after
    if not is_secret and (at_end or not re.match(r"\d|\.\Z|\Z", after)):
        for kind in _TYPED:
            if _all_are(kind, values, before):
                return kind
    if "\n" in joined:
        return _REST_LINES if at_end else _FREE_LINES
    if not is_secret:
        if (at_end or " " in after) and all(values) and not re.search(r"\s", joined):
            return Kind(r"\S+", "NOTSPACE")
        for mark in re.findall(r"[ -/:-@\[-`{-~]", after):
            if mark not in joined:
                return Kind(f"[^{escaped(mark)}\\n]*")
    return _REST if at_end else _FREE


def choices(values: Collection[str]) -> Iterator[Kind]:
    """Kinds that take little but these values, the widest first: their shapes, then themselves."""
    if not values or any(MARKER in value or not value.isprintable() for value in values):
        return
    if all(re.fullmatch(r"[1-5]\d\d", value) for value in values):  # Statuses go by their class.
        yield Kind(f"[{''.join(sorted({value[0] for value in values}))}]\\d\\d")
    shapes = {
        "".join("[A-Za-z0-9]+" if at % 2 else escaped(part) for at, part in enumerate(parts))
        for parts in map(_WITH_DIGIT.split, values)
    }
    for options in (shapes, set(map(escaped, values))):
        if len(options) <= MAX_CHOICES:
            yield Kind("|".join(sorted(options, key=lambda option: (-len(option), option))))


def _passes_over(kind: Kind, literal: str) -> bool:
    """Whether such a slot can take this text, and then fail. The rest of a line never fails."""
    return kind not in (_REST, _REST_LINES) and bool(re.fullmatch(kind.regex, literal))


def _all_are(kind: Kind, values: Collection[str], before: str) -> bool:
    if kind.grok != "INT" and re.search(r"[\w.+-]\Z", before):  # Grok's pattern looks behind.
        return False
    if not all(map(re.compile(kind.regex, re.ASCII).fullmatch, values)):
        return False
    return kind.grok != "IPV4" or all(map(_OCTETS.fullmatch, values))


def _name(before: str, kind: Kind, after: str) -> str:
    """After its label, or what it counts, or else its kind."""
    if kind.name == "time":
        return kind.name
    if kind.grok == "INT" and _PROGRAM.search(before) and after.startswith("]:"):
        return "pid"
    label, counted = _LABEL.search(before[-40:]), _COUNTED.match(after)
    words = [label and label[1], kind.converted and counted and counted[1]]
    word = next((word for word in words if word and not _NO_NAMES.fullmatch(word)), kind.name)
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower()

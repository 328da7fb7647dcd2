"""The fields of a record: JSON, logfmt or a web server's access line.

One reader serves raw lines, masked forms and patterns, so it takes JSON that is broken or cut off.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from metricclust.formats.table import named

_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_JSON = re.compile(r"""\{[\s\x01]*+(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')\s*+:""")
_TOKEN = re.compile(rf"({_STRING})(\s*+:)?|([{{\[])|([}}\]])|([^\s,:{{}}\[\]\"']++)", re.DOTALL)
_PAIR = re.compile(r'(?<![^\s,;(\[\x01])([A-Za-z_@][\w.@-]*+)=("(?:[^"\\]|\\.)*+"?|[^\s,;]*+)')
_BEFORE_RECORD = r"[\s\x01\]:|-]*+"
_STARTS_RECORD = re.compile(rf"{_BEFORE_RECORD}(?:\{{[\s\x01]*+[\"']|[\w.@]++=)")
_ACCESS = named("access")[0].compiled
_MAX_DEPTH = 50


class Field(NamedTuple):
    #: The keys down to it, joined by dots.
    path: str
    #: Its own key, as `plain` spells it.
    name: str
    value: str
    #: Where it stands in the text, with its key.
    start: int
    end: int


class Record(NamedTuple):
    fields: list[Field]
    #: Where the JSON starts; None for key=value pairs.
    json_start: int | None


def _field(path: str, value: str, start: int, end: int) -> Field:
    return Field(path, plain(path.rpartition(".")[2]), value, start, end)


def plain(name: str) -> str:
    """In lower case, and without the marks that part words."""
    return name.lower().replace("_", "").replace("-", "")


def is_record(message: str) -> bool:
    """Whether it is a record from its start, and not a sentence with some fields in it."""
    return _STARTS_RECORD.match(message) is not None


def read(line: str) -> Record:
    """The fields of the line's JSON, or else its key=value pairs."""
    found = _JSON.search(line) if "{" in line else None
    pairs = list(_pairs(line)) if "=" in line[: found.start() if found else None] else []
    if found and not any(
        pair.start < found.start() < pair.end or is_record(line) for pair in pairs
    ):
        return Record(_with_attributes(list(_members(line, found.start()))), found.start())
    return Record(pairs, None)


def access(line: str) -> dict[str, str] | None:
    """The fields of an access line, if it is one."""
    if '] "' not in line or not (found := _ACCESS.search(line)):
        return None
    before = line[: line.rfind("[", 0, found.start())].split()[-3:]
    who = {"client": before[0], "user": before[2]} if len(before) == 3 else {}
    return who | {name: value for name, value in found.groupdict().items() if value is not None}


def up_to_status(line: str) -> str:
    """An access line without what follows its status; any other line as it is."""
    found = _ACCESS.search(line) if '] "' in line else None
    return f"{line[: found.end('status')]} \x01" if found else line


def _pairs(line: str) -> Iterator[Field]:
    for pair in _PAIR.finditer(line):
        yield _field(pair[1], _unquoted(pair[2]), *pair.span())


def _members(line: str, start: int) -> Iterator[Field]:
    paths: list[str] = []
    key, key_start = "", -1
    for token in _TOKEN.finditer(line, start):
        string, colon, opener, closer, bare = token.groups()
        if colon:
            key, key_start = string[1:-1], token.start()
            continue
        outer = paths[-1] if paths else ""
        path = f"{outer}.{key}" if outer and key and len(paths) < _MAX_DEPTH else key or outer
        if opener:
            paths.append(path)
        elif closer:
            del paths[-1:]
        elif key or bare != "\x01":  # A mask alone stands for white space.
            value = bare.rstrip("\x01") or bare if bare else _unquoted(string)
            yield _field(path, value, key_start if key else token.start(), token.end())
        key = ""


def _with_attributes(fields: list[Field]) -> list[Field]:
    """OpenTelemetry writes `a=1` as {"key": "a", "value": {"intValue": 1}}, and wraps its body."""
    named: list[Field] = []
    for field in fields:
        outer, _, kind = field.path.rpartition(".")
        if outer and kind.endswith("Value"):
            field = _field(outer, *field[2:])
            if named and named[-1].path == outer.removesuffix("value") + "key":
                key = named.pop()
                field = _field(
                    key.path.removesuffix("key") + key.value, field.value, key.start, field.end
                )
        named.append(field)
    return named


def _unquoted(value: str) -> str:
    if value[:1] not in ('"', "'"):
        return value
    text = value[1:].removesuffix(value[0])
    if "\\" in text:
        with suppress(ValueError):
            return str(json.loads(f'"{text}"', strict=False))
        return text.replace("\\n", "\n").replace('\\"', '"')
    return text

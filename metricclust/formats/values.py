"""The values of named fields in a column of events: JSON at any depth, and key=value pairs.

Expressions find them, so no record is parsed whole, and one that is cut off is still read.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from metricclust._core.texts import Pattern, Texts, expression
from metricclust.formats.opening import Opened, recognised
from metricclust.formats.table import Format, formats

# A key's place is known within so many levels of objects.
_DEPTH = 5
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_WELL_FORMED = expression(r'^(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9A-Fa-f]{4})*\Z')
_QUOTED = expression(r"""^["']""")
_IN_QUOTES = expression(r"""^(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*|'[^'\n]*)""")
_BARE = {"json": expression(r"^[^\s,{}\[\]]*"), "pair": expression(r"^[^\s,;]*")}

_TIMES = ("timestamp", "time", "_time", "ts", "t", "datetime", "eventTime", "time_unix_nano")
_LESSER_TIMES = "(?i:date|created)"
_A_TIME = (
    r"""(?:\{\s*"\$date":\s*)?(?:["'](?:\d{4}|\d\d?[-/.]|[A-Za-z]{3},? )[^"'\n]*"""
    r"|(?:\d{4}|\d\d?[-/.])[\w.:+/-]*(?: \d\d:[\d:.,]+)?)"
)
_LAST_VALUE = expression(r"""[\dA-Za-z][^"'=]*(?:"\})?\Z""")


def _members(depth: int) -> str:
    """Any number of whole members of an object."""
    inner = rf"|\{{{_members(depth - 1)}\}}" if depth else ""
    return rf'[^"{{}}\n]*(?:(?:{_STRING}{inner})[^"{{}}\n]*)*'


def _key(name: str) -> str:
    return rf'"(?i:{re.escape(name)})"\s*:\s*'


def at_path(path: str) -> str:
    """From just inside an object to the value at a path. A key may hold dots itself."""
    head, dot, rest = path.partition(".")
    deeper = rf"|{_key(head)}(?:\[\s*)?\{{{at_path(rest)}" if dot else ""
    return rf"{_members(_DEPTH)}?(?:{_key(path)}{deeper})"


@lru_cache(64)
def _before_value(name: str) -> list[tuple[Pattern, str]]:
    """Where a field may stand, the best place first."""
    head, dot, rest = name.partition(".")
    nested = rf"|{_key(head)}(?:\[\s*)?\{{{at_path(rest)}" if dot else ""
    own = f"(?i:{re.escape(name)})"
    wrapped = r'(?:\{\s*"\w+Value"\s*:\s*)?'  # As OpenTelemetry writes every value.
    places = [
        (rf"^[^{{\n]*\{{{at_path(name)}{wrapped}", "json"),
        (rf'^[^\n]*?(?:"(?:[\w.]*\.)?{own}"\s*:\s*{nested}){wrapped}', "json"),
        (rf'^[^\n]*?"key"\s*:\s*"{own}"\s*,\s*"value"\s*:\s*{wrapped}', "json"),
        (rf"^(?:[^\n]*?[\s,;(\[])??(?:[\w.]*\.)?{own}=", "pair"),
        (rf"^[^\n]*?'{own}'\s*:\s*", "json"),
    ]
    return [(expression(source), kind) for source, kind in places]


def field(opened: Opened, name: str) -> Texts:
    """What a format calls so; or else the outermost key of that name, in any case."""
    values = opened.field(name.lower())
    for entry in formats("request", "record"):
        if entry.has(name.lower()) and len(rows := np.flatnonzero(values.lengths() == 0)):
            rows = rows[fitting(entry, opened.text.only(rows))]
            values = values.put(rows, entry.field(opened.text.only(rows), name.lower()))
    last = expression(f"(?i:{re.escape(name.rpartition('.')[2])})[\"'=]")
    for texts in opened.text, opened.stages[0]:
        (rows,) = np.nonzero(values.lengths() == 0)
        rows = rows[texts.only(rows).matches(last)]
        for before, kind in _before_value(name) if len(rows) else ():
            rest = (some := texts.only(rows)).without(before)
            found = rest.lengths() < some.lengths()
            values = values.put(rows[found], _value(rest.only(np.flatnonzero(found)), kind))
            if not len(rows := rows[~found]):
                break
    return values


def _value(rests: Texts, kind: str) -> Texts:
    def unquoted(texts: Texts) -> Texts:
        texts = texts.extract(_IN_QUOTES).cut(1)
        return texts.changed(texts.matches(_WELL_FORMED), lambda some: some.unescaped())

    quoted = rests.matches(_QUOTED)
    return rests.changed(quoted, unquoted).changed(~quoted, lambda some: some.extract(_BARE[kind]))


def fitting(entry: Format, texts: Texts) -> np.ndarray:
    """The rows that are in a format of requests or of records."""
    if not entry.needs:
        return next((each.rows for each in recognised(texts, entry.layer)), np.arange(0))
    rows = np.arange(len(texts))
    for path in entry.needs:
        rows = rows[texts.only(rows).contains(f'{path.rpartition(".")[2]}"')]
        if len(rows):
            rows = rows[texts.only(rows).matches(expression(rf"^[^{{\n]*\{{{at_path(path)}"))]
    return rows


@lru_cache(1)
def _time_keys() -> Iterable[str]:
    known = (key for entry in formats("record") for key in entry.roles.get("time", ()))
    names = "|".join(map(re.escape, dict.fromkeys((*_TIMES, *known))))
    return f"(?i:{names})", _LESSER_TIMES


def _times_of_records() -> Iterator[str]:
    for names in _time_keys():
        member = rf'"{names}"\s*:\s*{_A_TIME}'
        # Loggers write the time among the first members or as the last, and those are soon found.
        yield rf'^\{{(?:[^"{{}}\n]*{_STRING}){{0,8}}?[^"{{}}\n]*{member}'
        yield rf'"{names}": ?"\d{{4}}-[\w:.+ -]+"\}}\Z'
        yield rf"^\{{{_members(_DEPTH)}?{member}"
        yield rf"""["']{names}["']\s*:\s*{_A_TIME}"""


def _times_of_pairs() -> Iterator[str]:
    return (rf"(?:^|[^\w;-]){names}={_A_TIME}" for names in _time_keys())


def stamps(opened: Opened) -> Texts:
    """For each event, text whose first stamp is its time. The outermost time counts, unless a
    format says where its own is."""
    texts = opened.stages[1]  # Less the prefix.
    is_record = texts.starts_with("{")
    (others,) = np.nonzero(~is_record)
    others = others[texts.only(others).cut(0, 30).contains("=")]
    for rows, sources in (
        (np.flatnonzero(is_record), _times_of_records()),
        (others, _times_of_pairs()),
    ):
        for source in sources:
            if not len(rows):
                break
            found = texts.only(rows).extract(expression(source))
            (own,) = np.nonzero(has := found.lengths() > 0)
            texts, rows = texts.put(rows[own], found.only(own).extract(_LAST_VALUE)), rows[~has]
    for entry, rows, lines in opened.found:
        if entry.has("time"):
            (own,) = np.nonzero((found := entry.field(lines, "time")).lengths())
            texts = texts.put(rows[own], found.blank().concat(entry.century, found).only(own))
    return texts

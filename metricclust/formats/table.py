"""The entries of `table.toml`."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np

from metricclust._core.texts import Pattern, Texts, any_of, expression

Layer = Literal[
    "prefix",  # These two are envelopes: they are taken off, and are no part of a pattern.
    "runtime",
    "header",  # These two stay in the pattern, but are not compared.
    "program",
    "request",  # These two are read from what is left.
    "record",
    "file",  # For these three, a reader makes columns.
    "queries",
    "names",
]


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Format:
    #: What the summary and `format` call it. Several entries may share a name.
    name: str = ""
    layer: Layer
    #: Its named groups are fields, and the message is what follows it.
    #: The group `escaped` is a JSON string that holds the line, and `bytes` a
    #: list of numbers that stands for one.
    expression: str = ""
    #: A line fits only if the first is found in it too, and the second is not.
    only_if: str = ""
    unless: str = ""
    #: A line that fits has one of these. They spare other lines an expression that reads far.
    hints: Sequence[str] = ()
    #: Finds who wrote a line. Only the lines of one source may be one event.
    source: str = ""
    #: Fields with expressions of their own, each with a group of its name.
    fields: Mapping[str, str] = attrs.Factory(dict)
    #: What its field `level` means, where that is no usual word for a level.
    levels: Mapping[str, str] = attrs.Factory(dict)
    #: Goes before its field `time`, whose year has two digits and comes first.
    century: str = ""
    #: Otherwise it might be a part of the message, and so is compared.
    sure: bool = True
    #: Found in a line that the next one of its source completes.
    partial: str = ""
    #: Its lines belong to the event before them.
    continues: bool = False
    #: Its events take all lines up to the next that matches this.
    block: str = ""
    #: For a request: what all lines with one method, path and status look like. * is any text.
    pattern: str = ""
    #: The keys of a record that name its kind. Of one with ?, it only counts that it is there.
    kind: Sequence[str] = ()
    #: The paths that all its records have, and those that have each role, the best first.
    needs: Sequence[str] = ()
    roles: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    #: Our name for a field -> the names that a file's header may give it.
    columns: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    #: Finds the response to a query, in the groups `query` and `rcode`.
    answer: str = ""
    samples: Sequence[dict[str, str]] = ()

    @cached_property
    def compiled(self) -> Pattern:
        return expression(self.expression)

    @cached_property
    def bare(self) -> Pattern:
        """The expression without its groups."""
        return expression(any_of([self.expression]))

    def fits(self, lines: Texts) -> np.ndarray:
        """The rows that are in this format."""
        rows = np.flatnonzero(lines.matches(self.bare))
        for source, wanted in (self.only_if, True), (self.unless, False):
            if source and len(rows):
                rows = rows[lines.only(rows).matches(expression(source)) == wanted]
        return rows

    def has(self, name: str) -> bool:
        return name in self.fields or f"(?P<{name}>" in self.expression

    def field(self, lines: Texts, name: str) -> Texts:
        return lines.extract(expression(self.fields.get(name, self.expression)), name)


@cache
def formats(*layers: Layer) -> tuple[Format, ...]:
    """The entries of these layers, or all of them."""
    if layers:
        return tuple(entry for entry in formats() if entry.layer in layers)
    table = tomllib.loads(Path(__file__).with_name("table.toml").read_text("utf-8"))

    def expanded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: expanded(each) for key, each in value.items()}
        if isinstance(value, str):
            return re.sub(r"%\{(\w+)\}", lambda word: table["words"][word[1]], value)
        return value

    return tuple(Format(**expanded(entry)) for entry in table["format"])


def named(name: str, *layers: Layer) -> list[Format]:
    return [entry for entry in formats(*layers) if entry.name == name]


def names() -> list[str]:
    return sorted({entry.name for entry in formats()} - {""})

"""How rows became items. A model keeps this, so that it reads new rows as it read the first."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import attrs
from attrs import validators

from metricclust._core.columns import is_sparse
from metricclust._core.items import Row, is_missing
from metricclust.metrics.protocol import Kind
from metricclust.times.layouts import ISO

Type = Literal["text", "number", "date", "boolean"]

_TEXT = validators.instance_of(str)
_TEXTS = validators.deep_iterable(_TEXT, validators.instance_of(tuple))
_BY_NAME = validators.deep_mapping(_TEXT, _TEXT, validators.instance_of(dict))


def _compiles(_schema: Any, _field: Any, expression: tuple[str, int] | None) -> None:
    try:
        re.compile(*expression or ("", 0))
    except re.error as error:
        raise ValueError(error) from None


@attrs.frozen(kw_only=True)
class Schema:
    """What belongs to each file, such as its encoding and its separator, is not here."""

    #: What an item is made of, in order; none for plain lines.
    columns: tuple[str, ...] = attrs.field(default=(), validator=_TEXTS)
    #: By column, where it is known.
    types: dict[str, Type] = attrs.field(factory=dict, validator=_BY_NAME)
    #: By column of numbers, where it is known; empty for plain numbers.
    units: dict[str, str] = attrs.field(factory=dict, validator=_BY_NAME)
    #: These settle only what a new file leaves open.
    decimal: str | None = attrs.field(default=None, validator=validators.in_((".", ",", None)))
    day_first: bool | None = None
    date_format: tuple[str, ...] = attrs.field(default=(), validator=_TEXTS)
    #: Regular expressions, each with its flags.
    record_start: tuple[str, int] | None = attrs.field(default=None, validator=_compiles)
    parse: tuple[str, int] | None = attrs.field(default=None, validator=_compiles)
    weight_column: str | None = attrs.field(default=None, validator=validators.optional(_TEXT))
    #: The files had no header.
    headless: bool = False
    #: A record holds only the few fields that it has.
    sparse: bool = False
    #: How the first rows were chosen. This is only told: new rows are never left out unasked.
    where: tuple[str, ...] = attrs.field(default=(), validator=_TEXTS)

    def unweighted(self) -> "Schema":
        """For a job in which weights play no part."""
        return attrs.evolve(self, weight_column=None)

    @classmethod
    def of_items(cls, items: Sequence[Any], takes: Kind) -> "Schema | None":
        """What records show of themselves, for a model that did not come from files."""
        if not items or not isinstance(items[0], Row | Mapping):
            return None
        columns: dict[str, list[Any]] = {}
        for item in items:
            named = zip(item.columns, item, strict=True) if isinstance(item, Row) else ()
            for name, cell in item.items() if isinstance(item, Mapping) else named:
                columns.setdefault(str(name), []).append(cell)
        types = {name: type_of(cells, takes) for name, cells in columns.items()}
        return cls(
            columns=tuple(columns),
            types={name: kind for name, kind in types.items() if kind},
            sparse=is_sparse(len(columns), len(items), sum(map(len, columns.values()))),
        )


def type_of(cells: Sequence[Any], takes: Kind) -> Type | None:
    """The type of a column of items' cells; None if they are all missing."""
    known = [cell for cell in cells if not is_missing(cell)]
    other = next((cell for cell in known if not isinstance(cell, str)), "")
    if isinstance(other, Real) and takes != "row":
        return "boolean" if isinstance(other, bool) else "number"
    if takes == "record" and 2 * sum(bool(ISO.search(str(c))) for c in known) > len(known):
        return "date"
    return "text" if known else None

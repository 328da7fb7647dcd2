"""The options for reading files, which `mc.read` and the command line share."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import attrs

from metricclust._core.errors import InputError, show
from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.formats import table
from metricclust.io import INPUT_FORMATS
from metricclust.io.allowed import Allowed, allowed
from metricclust.io.conditions import Condition, conditions
from metricclust.metrics.capabilities import Events
from metricclust.times.moments import Moment

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


def _names(given: Any) -> tuple[str, ...]:
    """One name, or any number of them."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(dict.fromkeys(map(str, given if several else [] if given is None else [given])))


def _name(given: Any) -> str | None:
    return None if given is None else str(given)


def _since(given: Any) -> Moment | None:
    return None if given is None else Moment.of(given, "since")


def _until(given: Any) -> Moment | None:
    return None if given is None else Moment.of(given, "until")


def _one_of(*choices: str) -> Callable[..., None]:
    def check(_options: Any, field: Any, value: Any) -> None:
        if value is not None and value not in choices:
            listed = ", ".join(map(repr, choices))
            raise InputError(f"{argument(field.name)} is one of {listed}, not {show(value)}")

    return check


def _is_format(options: Any, field: Any, name: str | None) -> None:
    if name is not None and name not in INPUT_FORMATS:
        _one_of(*INPUT_FORMATS, *table.names())(options, field, name)


def _has_groups(options: Any, _field: Any, pattern: re.Pattern[str] | None) -> None:
    if pattern and not pattern.groupindex:
        raise InputError(f"{argument('parse')} needs named groups, such as (?P<query>\\S+)")
    if pattern and options.format not in (None, "lines"):
        raise InputError(f"give {argument('parse')} or {argument('format')}, not both")


def _encoding(name: str) -> str:
    try:
        b"x".decode(name, "ignore")
    except (LookupError, UnicodeError, TypeError):
        raise InputError(f"there is no text encoding {show(name)}") from None
    return codecs.lookup(name).name


def _separator(given: str | None) -> str | None:
    mark = given and _SEPARATORS.get(str(given).lower(), str(given))
    if mark is not None and (len(mark) != 1 or mark in '"\r\n'):
        raise InputError(f"the separator {show(given)} is not one character, or the word tab")
    return mark


def _header_row(given: int | None) -> int | None:
    if given is not None and not (type(given) is int and given >= 0):
        raise InputError(f"header_row is a line's number, or 0 for no header, not {show(given)}")
    return given


def _regex(given: str | re.Pattern[str] | None) -> re.Pattern[str] | None:
    try:
        return None if given is None else re.compile(given)
    except (re.error, TypeError) as error:
        raise InputError(f"{show(given)} is not a regular expression: {error}") from None


@attrs.frozen(kw_only=True)
class Options:
    """What the user said; `mc.read` describes each. None leaves a choice to the reader."""

    columns: tuple[str, ...] = attrs.field(default=(), converter=_names)
    ignore: tuple[str, ...] = attrs.field(default=(), converter=_names)
    weight_column: str | None = attrs.field(default=None, converter=_name)
    id: str | None = attrs.field(default=None, converter=_name)
    show: tuple[str, ...] = attrs.field(default=(), converter=_names)
    time_column: str | None = attrs.field(default=None, converter=_name)
    where: tuple[Condition, ...] = attrs.field(default=(), converter=conditions)
    since: Moment | None = attrs.field(default=None, converter=_since)
    until: Moment | None = attrs.field(default=None, converter=_until)
    allow: Allowed | None = attrs.field(default=None, converter=allowed)
    format: str | None = attrs.field(default=None, validator=_is_format)
    parse: re.Pattern[str] | None = attrs.field(
        default=None, converter=_regex, validator=_has_groups
    )
    encoding: str = attrs.field(default="utf-8", converter=_encoding)
    record_start: re.Pattern[str] | None = attrs.field(default=None, converter=_regex)
    separator: str | None = attrs.field(default=None, converter=_separator)
    quotes: str | None = attrs.field(default=None, validator=_one_of("cells", "text"))
    header_row: int | None = attrs.field(default=None, converter=_header_row)
    sheet: tuple[str, ...] = attrs.field(default=(), converter=_names)
    decimal: str | None = attrs.field(default=None, validator=_one_of(".", ","))
    date_format: tuple[str, ...] = attrs.field(default=(), converter=_names)
    as_number: tuple[str, ...] = attrs.field(default=(), converter=_names)
    as_text: tuple[str, ...] = attrs.field(default=(), converter=_names)

    @property
    def choosing(self) -> list[str]:
        """The options by which rows are chosen."""
        return [name for name in ("where", "since", "until", "allow") if getattr(self, name)]

    @property
    def context(self) -> tuple[str, ...]:
        """What is looked up in addition to the items."""
        names = (*self.show, self.time_column, *(condition.name for condition in self.where))
        return tuple(filter(None, names))


@attrs.frozen(kw_only=True)
class Reading(Options):
    """The options, and what the job at hand tells a reader."""

    #: A model's columns. Like the named ones, they show which row is the header.
    expected: tuple[str, ...] = ()
    #: Names that need be no column's, as the items may have such a field.
    inside: tuple[str, ...] = ()
    #: The columns that the metric needs, and those that it can do without.
    needed: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    #: The files may have different columns, so one of them may lack a picked or ignored one.
    uneven: bool = False
    #: A file whose name tells nothing is a table, not one item a line.
    tabular: bool = False
    #: The file is a watchlist, whose layout no option settles.
    watchlist: bool = False
    #: Groups lines into events, as `EventGrouping.events` does.
    events: Callable[[Iterable[Texts], re.Pattern[str] | None, bool], Iterator[Events]] | None = (
        None
    )
    #: The items are host names.
    hosts: bool = False
    #: An item is one text, and no row of cells.
    textual: bool = True

    @property
    def named(self) -> tuple[str, ...]:
        """The columns that each file must have, because the user named them."""
        context = (name for name in self.context if name not in self.inside)
        typed = (*self.as_number, *self.as_text)
        picked = () if self.uneven else (*self.columns, *self.ignore)
        named = (*picked, *typed, *context, self.weight_column, self.id)
        return tuple(dict.fromkeys(filter(None, named)))

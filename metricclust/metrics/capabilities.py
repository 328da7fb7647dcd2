"""What only some metrics do. Each capability is a protocol of a few methods.

A metric defines the methods, and inherits nothing for them. A method with a body here is a default.
A capability that adds to the outputs is a *view*, which the metric also names in its `views`:

    if severities := offered(metric, Severities):
        level = severities.severity(form)
    rules = with_defaults(metric, Matching).watchlist(entries)
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, pairwise, zip_longest
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.spellings import equal_but_for_case
from metricclust._core.texts import Coded, Texts, concatenated
from metricclust.metrics.protocol import WILDCARD, Metric
from metricclust.metrics.space import Space

C = TypeVar("C")

#: From the mildest to the worst.
SEVERITIES = ("TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "ERROR", "FATAL")


class Severities(Protocol):
    def severity(self, form: Any) -> str | None:
        """One of `SEVERITIES`."""


class Outcomes(Protocol):
    def failure(self, form: Any) -> str | None:
        """In a word or two, what went wrong; None if nothing did."""


class Times(Protocol):
    def stamp(self, item: Any) -> Any:
        """When the item happened, as a date, a number, or text with a stamp."""

    def stamps(self, items: Sequence[Any]) -> Sequence[Any]:
        return list(map(self.stamp, items))


class NamedFields(Protocol):
    def field(self, item: Any, name: str) -> str | None:
        """The value of one of the item's own fields, for `show`."""

    def field_column(self, items: Sequence[Any], name: str) -> Sequence[Any]:
        return [self.field(item, name) for item in items]


class Captured(NamedTuple):
    """What the `<*>`s of patterns stand for in some items."""

    matched: np.ndarray
    #: For the first `<*>`, the second and so on: the items that have one, and its value in each.
    places: list[tuple[np.ndarray, Texts]]

    def with_rows(self, rows: np.ndarray, other: Captured) -> Captured:
        """With what another attempt has found in these rows."""
        matched, nothing = self.matched.copy(), (rows[:0], Texts([]))
        matched[rows] = other.matched
        places = []
        for (own, values), (theirs, more) in zip_longest(
            self.places, other.places, fillvalue=nothing
        ):
            order = np.argsort(both := np.append(own, rows[theirs]), kind="stable")
            places.append((both[order], concatenated([values, more]).take(order)))
        return Captured(matched, places)


class SlotCaptures(Protocol):
    def captures(self, pattern: str, item: Any) -> list[str] | None:
        """The value of each `<*>` in this item; None if it does not match."""

    def as_written(self, pattern: str, items: Sequence[Any]) -> tuple[list[str], list[set[str]]]:
        """For rules: the texts that these items share as they are in a file, and the values that
        lie between each two."""
        literals = pattern.split(WILDCARD)
        found = [values for item in items if (values := self.captures(pattern, item))]
        return literals, [{row[at] for row in found} for at in range(len(literals) - 1)]

    def capture_columns(self, pattern: Coded, items: Sequence[Any]) -> Captured:
        """`captures`, for a whole column in which each item has a pattern of its own."""
        found = list(map(self.captures, pattern, items))
        counts = np.array([-1 if values is None else len(values) for values in found], np.int64)
        having = (np.flatnonzero(counts > place) for place in range(counts.max(initial=0)))
        places = [
            (rows, Texts([(found[row] or ())[place] for row in rows.tolist()]))
            for place, rows in enumerate(having)
        ]
        return Captured(counts >= 0, places)


class HostNames(Protocol):
    def registered_domain(self, item: Any) -> str:
        """The domain that the item belongs to."""

    def registered_domains(self, items: Sequence[Any]) -> list[str]:
        return list(map(self.registered_domain, items))

    def domains_of(self, item: Any) -> list[Any]:
        """The forms of the entries by which a list of domains covers the item."""
        return [self.registered_domain(item)]


class Traits(Protocol):
    def traits(self, keys: Sequence[Any], counts: np.ndarray) -> Callable[[np.ndarray], list[str]]:
        """A function from the positions of one cluster's keys to what sets them apart from the
        other keys, the most significant first."""

    def label_columns(self) -> Sequence[str]:
        """The columns whose values are only equal or not, even if they look like numbers."""
        return ()


class Evidence(NamedTuple):
    """Why two rows are one thing or two. Evidence is in bits, and positive for one thing."""

    #: By column: the two cells, how alike they are, and the evidence.
    columns: dict[str, tuple[Any, Any, str, float]]
    prior: float
    distance: float
    #: What decided, if the sum of the evidence did not.
    remark: str | None


class Entities(Protocol):
    def evidence(self, a: Any, b: Any) -> Evidence:
        """What each column says about two items."""

    def golden(
        self, items: Sequence[Any], counts: Sequence[int]
    ) -> tuple[dict[str, Any], list[str]]:
        """The best row for one cluster, and the columns in conflict."""

    def row_texts(self, items: Sequence[Any]) -> list[str]:
        """Each row as the one text by which a mapping knows it."""


class Rewriting(Protocol):
    """For a mapping. As a view, it makes a report offer the mapping for review unasked."""

    def same_spellings(self, clusters: Sequence[Mapping[str, int]]) -> Iterator[list[str]]:
        """Each cluster's texts, which come with their counts, in lists that are surely one thing.
        Each list opens with the spelling to keep."""
        return (group for counts in clusters for group in equal_but_for_case(counts))

    def doubt(self, variant: str, suggestion: str) -> str:
        """Why it is not sure that these two are one thing."""
        return "spelled differently"


class Display(Protocol):
    """How items are shown."""

    def tokens(self, text: str) -> Sequence[tuple[str, str]] | None:
        """For marking differences: the `readable` text in pieces, each with what the metric sees
        of it, which is empty for a piece that does not count. None compares its characters."""
        return None

    def compared_cell(self, column: str, cell: Any) -> Any:
        """For marking differences: what the metric sees of a record's cell. None says nothing,
        and so differs from no other cell."""
        return "" if cell is None else cell

    def brief(self, text: str) -> str:
        """An item or a pattern, shortened for a list."""
        return text

    def readable(self, item: Any) -> str | None:
        """What an item in a code, such as punycode, stands for; None if it is plain already."""
        return None

    def message(self, text: str) -> str:
        """An item or a pattern, without the header that it opens with."""
        return text

    def split_header(self, text: str, example: str) -> tuple[list[str], str]:
        """Of an item or its pattern: the fields of its header that name something, and the rest."""
        return [], text

    def exception(self, text: str) -> str:
        """The line of an item's stack trace that names the cause; empty if it has none."""
        return ""

    def messages(self, items: Texts) -> Texts:
        """`message`, for a whole column."""
        return items.like(map(self.message, items))


class Oddity(NamedTuple):
    """Something unusual about a group of items. Without a reason, only its points count."""

    reason: str
    #: A cluster that no other group has is worth a quarter of a point.
    points: float
    items: Sequence[Any]


class Oddities(Protocol):
    def oddities(self, groups: Sequence[Sequence[Any]]) -> list[list[Oddity]]:
        """For `rank`: what is unusual about each group's distinct items, against the others'."""
        return [[] for _ in groups]


#: Positions of items, positions of entries, and their distances.
Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]
#: Finds the pairs of keys, one from each list, that are within a distance under a metric.
Close = Callable[[Metric, Sequence[Any], Sequence[Any], float], Iterable[Pairs]]


class Watchlist(Protocol):
    """A metric's own rules for `match`. Items are given as their forms.

    An attribute `reasons` may list its reasons, the gravest first, to sort and filter hits by.
    """

    def hits(self, forms: Sequence[Any], close: Close) -> Iterable[Pairs]:
        """The hits where the user has given no distance."""

    def own(self, form: Any) -> bool:
        """Whether the item belongs to an entry, and so is never a hit."""

    def reason(self, form: Any, entry: int) -> str | None:
        """Why the item is a hit, if there is more to say than that it is near."""


class Matching(Protocol):
    def watchlist(self, entries: Sequence[Any]) -> Watchlist | None:
        """Its own rules for matching these forms. None goes by the distance alone."""
        return None


class Events(NamedTuple):
    """Consecutive lines of a log, in which no event is cut in two."""

    lines: Texts
    #: For each line, the first line of its event.
    heads: np.ndarray


class EventGrouping(Protocol):
    def events(
        self, blocks: Iterable[Texts], start: re.Pattern[str] | None, live: bool
    ) -> Iterator[Events]:
        """If it takes events: the same lines, grouped. `start` matches an event's first line. An
        empty block is a pause, which ends all events and is passed on. A `live` stream should not
        be kept waiting."""
        held = Texts([])
        for block in chain(blocks, [Texts([])]):
            lines = concatenated([held, block])
            opens = [start is None or bool(start.match(line)) for line in lines]
            heads = np.maximum.accumulate(np.arange(len(lines)) * np.array(opens, bool))
            end = heads[-1] if len(block) and start else len(lines)
            yield Events(lines[:end], heads[:end])
            held = lines[end:]


class Supplied(NamedTuple):
    """Items, and the metric that knows their distances."""

    items: Any
    metric: Metric
    #: The items are more than their positions, so an order can be found that ignores the input's.
    named: bool = True


class GivenDistances(Protocol):
    def over(self, distances: Any, means: bool) -> Supplied:
        """If it takes distances: their items. With `means`, the job needs those of all pairs."""


class Copies(Protocol):
    def told_apart(self, items: list[Any], seen: dict[Any, int]) -> list[Any]:
        """The items, with a mark on each copy that must not count as its original. `seen` is the
        metric's own, and lasts for one job."""
        return items


class Constraints(Protocol):
    """Rules on which items may share a cluster. A job that would break one is refused."""

    def constraints(self) -> list[str]:
        """Each as the user gave it."""
        return []

    def broken_rule(self, keys: Sequence[Any], labels: np.ndarray) -> str | None:
        """The first of them that these clusters break. Noise is no cluster."""
        return None

    def parts_copies(self) -> bool:
        """Whether the last of them keeps even exact copies apart."""
        return False


class Bulk(Protocol):
    """Faster forms of a metric's methods, for many items at once."""

    def fold_column(self, items: Texts) -> Coded:
        """If it counts forms: `fold`, for a whole column. Equal forms need not share a code."""
        return Coded.distinct(cast(Metric, self).fold(items.tolist()))

    def patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        """The `pattern` of the keys between each two `bounds`."""
        pattern = cast(Metric, self).pattern
        return [pattern(keys[a:b], counts[a:b]) for a, b in pairwise(bounds.tolist())]


class SavedColumns(Protocol):
    """For a metric whose space has `derived` columns, which a large saved model keeps."""

    def restored_space(self, keys: Sequence[Any], derived: Sequence[Sequence[str]]) -> Space:
        """The same as its `space` of these keys."""
        return cast(Metric, self).space(keys)


#: Each view's name in `Metric.views`, and the built-in metrics that have it.
VIEWS: dict[Any, tuple[str, str]] = {
    Severities: ("severity", "log"),
    Outcomes: ("outcome", "log"),
    Times: ("time", "log"),
    NamedFields: ("fields", "log"),
    SlotCaptures: ("slots", "log"),
    HostNames: ("domains", "dns or dns-shape"),
    Traits: ("traits", "gower or hamming"),
    Entities: ("entities", "entity"),
    Rewriting: ("spellings", "name"),
}


@attrs.frozen
class _WithDefaults:
    metric: Metric
    capability: Any

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.metric, name, None) or partial(getattr(self.capability, name), self)


def with_defaults(metric: Metric, capability: Callable[..., C]) -> C:
    """The metric's own methods of a capability, and the defaults for those that it lacks."""
    return cast(C, _WithDefaults(metric, capability))


def display(metric: Metric) -> Display:
    return with_defaults(metric, Display)


def has_view(metric: Metric, view: type) -> bool:
    return VIEWS[view][0] in metric.views


def offered(metric: Metric, view: Callable[..., C]) -> C | None:
    """The methods of a view, if the metric declares it."""
    return with_defaults(metric, view) if VIEWS[view][0] in metric.views else None


def required(metric: Metric, view: Callable[..., C], purpose: str) -> C:
    if (methods := offered(metric, view)) is None:
        raise InputError(f"{purpose} needs the metric {VIEWS[view][1]}, not {metric.name}")
    return methods

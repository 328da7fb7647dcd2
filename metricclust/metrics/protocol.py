"""What a metric is: one required method, and optional faster ways to the same answers.

    item --fold--> form --prepare--> key          distance(key, key)

`fold` needs no state, so a stream or a remote worker can count duplicates before `fit` has seen
anything. The engines use only the `Space` that a metric builds over its keys.
"""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise, zip_longest
from typing import Any, Literal, NamedTuple, Protocol

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError, MetricError, show
from metricclust._core.spellings import equal_but_for_case
from metricclust._core.texts import Coded, Texts, concatenated
from metricclust.metrics.options import Option

#: The kind of item that a metric takes, and so what the rows of a file become.
Kind = Literal[
    "any",  # The cell of a lone column, or else a row of cells, as they came.
    "text",  # The cells, joined by spaces.
    "sequence",  # The same, but a list in a cell is a tuple of tokens.
    "set",  # The same, but a list in a cell is a frozen set.
    "event",  # Text of one or more lines, as `Metric.events` groups them.
    "labels",  # A row of labels; of a lone column, a sequence.
    "record",  # A row in which numbers and dates have been recognised.
    "row",  # A row of texts, as they were typed.
    "vector",  # A row of numbers.
    "distances",  # No items: the input is their distances, which go to `Metric.over`.
]

#: What a metric may show beyond its patterns, and the built-in metrics that do.
VIEWS = dict.fromkeys(("severity", "outcome", "time", "slots", "fields"), "log") | {
    "domains": "dns or dns-shape",
    "traits": "gower or hamming",
    "entities": "entity",
    "spellings": "name",
}
#: From the mildest to the worst.
SEVERITIES = ("TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "ERROR", "FATAL")
#: The metadata of a metric's field that holds parts of the items.
TEXT = {"holds": "text"}
#: In a pattern, it stands for any run of characters, which may be empty.
WILDCARD = "<*>"


class Evidence(NamedTuple):
    """Why two rows are one thing or two. Evidence is in bits, and positive for one thing."""

    #: By column: the two cells, how alike they are, and the evidence.
    columns: dict[str, tuple[Any, Any, str, float]]
    prior: float
    distance: float
    #: What decided, if the sum of the evidence did not.
    remark: str | None


class Oddity(NamedTuple):
    """Something unusual about a group of items. Without a reason, only its points count."""

    reason: str
    #: A cluster that no other group has is worth a quarter of a point.
    points: float
    items: Sequence[Any]


class Supplied(NamedTuple):
    """Items, and the metric that knows their distances."""

    items: Any
    metric: Metric
    #: The items are more than their positions, so an order can be found that ignores the input's.
    named: bool = True


class Events(NamedTuple):
    """Consecutive lines of a log, in which no event is cut in two."""

    lines: Texts
    #: For each line, the first line of its event.
    heads: np.ndarray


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


class Metric:
    """A distance between items. A subclass defines `distance`; all else is optional."""

    name: str = "custom"
    takes: Kind = "any"
    #: The fields that the command line may set.
    options: tuple[Option, ...] = ()
    #: Those of `VIEWS` for which it defines the method.
    views: tuple[str, ...] = ()
    #: The triangle inequality holds, so distances may be pruned by it.
    triangle: bool = False
    #: Every distance is a whole number.
    integer: bool = False
    #: Set only by metrics that are scaled to [0, 1].
    default_height: float | None = None
    #: The least difference between distances that counts; None picks it from the data.
    resolution: float | None = None
    #: Nearly all texts differ until they are folded, so a stream counts their forms instead.
    counts_forms: bool = False
    #: It knows only the distances that it was given, so it can take no new items.
    closed: bool = False
    #: Of a built-in metric: raised whenever its keys or distances change, so that saved models
    #: are migrated.
    edition: int = 1

    def __call__(self, a: Any, b: Any) -> float:
        """The distance between two items as the user has them."""
        return self.distance(*self.prepare(self.fold([a, b])))

    def distance(self, a: Any, b: Any) -> float:
        """The distance between two keys."""
        raise NotImplementedError(f"{type(self).__name__} must define distance(a, b)")

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        """One form per item, without any learned state. Equal forms are the same item.

        This runs on every row, so it should be cheap. Raise `ItemError` for a bad item.
        """
        return items

    def fold_column(self, items: Texts) -> Coded:
        """If it counts forms: `fold`, for a whole column. Equal forms need not share a code."""
        return Coded.distinct(self.fold(items.tolist()))

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Metric:
        """A frozen metric that has learned from these forms, whatever their order.

        A metric that is already fitted returns itself.
        """
        return self

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        """One key per form. Strings, bytes, numbers, and tuples or frozen sets of them let
        duplicates be found and make the labels independent of the input order."""
        return forms

    def space(self, keys: Sequence[Any]) -> Space:
        """The keys, packed for computing many distances."""
        return Space(self, keys)

    def over(self, distances: Any, means: bool) -> Supplied:
        """If it takes distances: their items. With `means`, the job needs those of all pairs."""
        raise NotImplementedError

    def require_open(self, purpose: str) -> None:
        if self.closed:
            raise InputError(
                f"{purpose} needs a metric that can measure new items, and {self.name} distances "
                "hold only the given ones; cluster a matrix that has them all"
            )

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str | None:
        """What the keys of one cluster share. None lets its representative stand for it."""
        return None

    def patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        """The `pattern` of the keys between each two `bounds`."""
        return [self.pattern(keys[a:b], counts[a:b]) for a, b in pairwise(bounds.tolist())]

    def state(self) -> Any:
        """What `fit` learned, as plain data, for `save`. Built-in metrics save their fields."""
        return None

    def restore(self, state: Any) -> Metric:
        """The fitted metric that had this state."""
        return self

    def scrubbed(self, scrub: Callable[[Any], Any]) -> Metric:
        """With the users' text that it has learned put through a function of plain data."""
        fields = attrs.fields(type(self)) if attrs.has(type(self)) else ()  # type: ignore[arg-type]
        learned = {f.alias: scrub(getattr(self, f.name)) for f in fields if f.metadata == TEXT}
        metric = attrs.evolve(self, **learned) if learned else self  # type: ignore[misc]
        return metric if (state := metric.state()) is None else metric.restore(scrub(state))

    @classmethod
    def migrated(cls, state: dict[str, Any], examples: list[Any], counts: np.ndarray) -> Metric:
        """The fitted metric for a model of an earlier `edition`, from its fields and leaders."""
        raise NotImplementedError

    def sibling(self, form: Any, edition: int) -> Any:
        """Of a migrated example: the key of members that only that edition put with it."""
        return None

    def encode(self, value: Any) -> Any:
        """Plain data for a key or an item, for `save`."""
        return value

    def decode(self, data: Any) -> Any:
        """The inverse of `encode`."""
        return data

    @property
    def origin(self) -> str | None:
        """`module:name` of its code, by which a saved model notices another metric."""
        return f"{type(self).__module__}:{type(self).__name__}"

    @property
    def needs(self) -> tuple[str, ...]:
        """Columns that its rows must have, whichever others are picked from a file."""
        return ()

    @property
    def left_out(self) -> tuple[str, ...]:
        """Columns that it has learned to leave out, so that new rows may lack them."""
        return ()

    def told_apart(self, items: list[Any], seen: dict[Any, int]) -> list[Any]:
        """The items, with a mark on each copy that must not count as its original. `seen` is the
        metric's own, and lasts for one collection or one file."""
        return items

    def notes(self) -> list[str]:
        """What a reader of the summary should know about what it learned."""
        return []

    def same_spellings(self, clusters: Sequence[Mapping[str, int]]) -> Iterator[list[str]]:
        """For a mapping: part each cluster's texts, which come with their counts, into lists that
        are surely one thing, each with the spelling to keep first. With the view "spellings", a
        report offers the mapping for review unasked."""
        return (group for counts in clusters for group in equal_but_for_case(counts))

    def doubt(self, variant: str, suggestion: str) -> str:
        """For a mapping: why it is not sure that these two are one thing."""
        return "spelled differently"

    def configured(self, **fields: Any) -> Metric:
        """A copy in which these fields, those of its `options`, are set."""
        if attrs.has(type(self)):
            return attrs.evolve(self, **fields)  # type: ignore[misc]
        changed = copy.copy(self)
        vars(changed).update(fields)
        return changed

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

    def watchlist(self, entries: Sequence[Any]) -> Watchlist | None:
        """Its own rules for matching these forms. None goes by the distance alone."""
        return None

    def severity(self, form: Any) -> str | None:
        """The view "severity": one of `SEVERITIES`."""
        raise NotImplementedError

    def failure(self, form: Any) -> str | None:
        """The view "outcome": in a word or two, what went wrong; None if nothing did."""
        raise NotImplementedError

    def stamp(self, item: Any) -> Any:
        """The view "time": when the item happened, as a date, a number, or text with a stamp."""
        raise NotImplementedError

    def stamps(self, items: Sequence[Any]) -> Sequence[Any]:
        """`stamp`, for a whole column."""
        return list(map(self.stamp, items))

    def field(self, item: Any, name: str) -> str | None:
        """The view "fields": the value of one of the item's own fields, for `show`."""
        raise NotImplementedError

    def field_column(self, items: Sequence[Any], name: str) -> Sequence[Any]:
        """`field`, for a whole column."""
        return [self.field(item, name) for item in items]

    def captures(self, pattern: str, item: Any) -> list[str] | None:
        """The view "slots": the value of each `<*>` in this item; None if it does not match."""
        raise NotImplementedError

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

    def registered_domain(self, item: Any) -> str:
        """The view "domains": the domain that the item belongs to."""
        raise NotImplementedError

    def domains_of(self, item: Any) -> list[Any]:
        """The view "domains": the forms of the entries by which a list of domains covers it."""
        return [self.registered_domain(item)]

    def oddities(self, groups: Sequence[Sequence[Any]]) -> list[list[Oddity]]:
        """For `rank`: what is unusual about each group's distinct items, beside the others'."""
        return [[] for _ in groups]

    def traits(self, keys: Sequence[Any], counts: np.ndarray) -> Callable[[np.ndarray], list[str]]:
        """The view "traits": a function from the positions of one cluster's keys to what sets
        them apart from the other keys, the most telling first."""
        raise NotImplementedError

    def evidence(self, a: Any, b: Any) -> Evidence:
        """The view "entities": what each column says about two items."""
        raise NotImplementedError

    def golden(
        self, items: Sequence[Any], counts: Sequence[int]
    ) -> tuple[dict[str, Any], list[str]]:
        """The view "entities": the best row for one cluster, and the columns in conflict."""
        raise NotImplementedError

    def row_texts(self, items: Sequence[Any]) -> list[str]:
        """The view "entities": each row as the one text by which a mapping knows it."""
        raise NotImplementedError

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

    def messages(self, items: Texts) -> Texts:
        """`message`, for a whole column."""
        return items.like(map(self.message, items))


def require_view(metric: Metric, view: str, purpose: str) -> None:
    if view not in metric.views:
        raise InputError(f"{purpose} needs the metric {VIEWS[view]}, not {metric.name}")


#: Positions of items, positions of entries, and their distances.
Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]
#: Finds the pairs of keys, one from each list, that are within a distance under a metric.
Close = Callable[[Metric, Sequence[Any], Sequence[Any], float], Iterable[Pairs]]


class Watchlist(Protocol):
    """A metric's own rules for `match`. Items are given as their forms."""

    def hits(self, forms: Sequence[Any], close: Close) -> Iterable[Pairs]:
        """The hits where the user has given no distance."""

    def own(self, form: Any) -> bool:
        """Whether the item belongs to an entry, and so is never a hit."""

    def reason(self, form: Any, entry: int) -> str | None:
        """Why the item is a hit, if there is more to say than that it is near."""


class Found(NamedTuple):
    """Close pairs, and the number of distances that finding them took."""

    left: np.ndarray
    right: np.ndarray
    distance: np.ndarray
    computed: int


class Search(Protocol):
    """A search for close pairs, in tasks that may run in any thread or process.

    Each pair is found once. A task takes well under a second and finds at most a few million.
    """

    @property
    def tasks(self) -> Sequence[Any]: ...

    def __call__(self, task: Any) -> Found: ...


class Space:
    """Keys addressed by position. This plain form calls `distance` once for each pair.

    Positions are int32 arrays. Where a `cutoff` is given, a distance above it may come back as
    any value above it. Methods may run in several threads at once, and a space can be pickled.
    """

    #: Distances are cheap in bulk, so computing whole blocks beats pruning one by one.
    batched: bool = False
    #: The batch form is a user's code: it stays off threads, and each distance is worth saving.
    costly: bool = False
    #: It runs a user's compiled code: on threads, yet checked and pruned as a user's code is.
    compiled: bool = False
    #: Distances with a cutoff cost much less than full ones.
    cuts_off: bool = False
    #: No distance is larger. A low bound lets a matrix of whole numbers use fewer bytes.
    bound: float = math.inf
    #: A larger distance is not known, and only stands for "apart". Nothing merges past this.
    horizon: float = math.inf
    #: The most full distances that take well under a second, where that is few.
    per_task: float = math.inf

    def __init__(self, metric: Metric, keys: Sequence[Any]) -> None:
        self.metric, self.keys = metric, keys

    def one(self, i: int, j: int) -> float:
        """The distance between two positions."""
        return call(self.metric.distance, self.keys[i], self.keys[j])

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        """The distance from each `left[k]` to `right[k]`."""
        return self.call_each(self.metric.distance, left, right)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        """The distances from every row to every column."""
        flat = self.pairs(np.repeat(rows, len(cols)), np.tile(cols, len(rows)), cutoff)
        return flat.reshape(len(rows), len(cols))

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """The pairs within `radius`: among `rows`, or from `rows` (left) to `cols` (right).

        None means that this space has no better way than trying every pair.
        """
        return None

    def extended(self, keys: Sequence[Any]) -> Space:
        """A space with more keys after the present ones."""
        return self.metric.space([*self.keys, *keys])

    def call_each(self, distance: Any, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        keys, pairs = self.keys, zip(left.tolist(), right.tolist(), strict=True)
        return np.array([call(distance, keys[i], keys[j]) for i, j in pairs], np.float64)


def call(distance: Any, a: Any, b: Any) -> float:
    """`distance(a, b)`; an exception in it arrives with the two items."""
    try:
        return float(distance(a, b))
    except Exception as error:
        raise failure(a, b, error) from error


def failure(a: Any, b: Any, error: Exception) -> MetricError:
    message = f"the metric failed on {show(a)} and {show(b)}: {type(error).__name__}: {error}"
    return MetricError(message, (a, b))


@attrs.frozen(eq=False)
class Refined:
    """A search that checks, in `space`, the pairs of a search that finds too many."""

    candidates: Search
    space: Space
    radius: float

    @property
    def tasks(self) -> Sequence[Any]:
        return self.candidates.tasks

    def __call__(self, task: Any) -> Found:
        left, right, _, computed = self.candidates(task)
        distance = self.space.pairs(left, right, self.radius)
        close = distance <= self.radius
        return Found(left[close], right[close], distance[close], computed + len(left))


@attrs.frozen(eq=False)
class Renumbered:
    """A search in a space whose keys are at these positions here."""

    search: Search
    positions: np.ndarray

    @property
    def tasks(self) -> Sequence[Any]:
        return self.search.tasks

    def __call__(self, task: Any) -> Found:
        found = self.search(task)
        return found._replace(left=self.positions[found.left], right=self.positions[found.right])


def require_text(items: Sequence[Any], metric: str) -> None:
    """Raise `ItemError` for the first item that is no string."""
    if not all(issubclass(kind, str) for kind in set(map(type, items))):
        item = next(item for item in items if not isinstance(item, str))
        raise ItemError(item, f"is not text, which the metric {metric!r} needs")

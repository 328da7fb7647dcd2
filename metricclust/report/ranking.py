"""The values of a column, such as clients, ranked by how unusual their items are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from rich.text import Text

from metricclust._core.keys import as_keys
from metricclust._core.text import as_text, plural, safe
from metricclust._core.texts import Texts, runs_of
from metricclust._core.wording import either
from metricclust.metrics.capabilities import Oddities, Oddity, display, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.report.facts import SPARE, unit
from metricclust.report.terminal.layout import Line, Listing, render
from metricclust.rows.groups import GroupBy, Groups
from metricclust.rows.labelled import Labelled

#: The points for a cluster that only one value has. Several values share them.
_CLUSTER = 0.25
_EXAMPLES = 5


@attrs.frozen
class Reason:
    text: str
    #: How many distinct items it speaks of, and the first few.
    size: int
    examples: list[str]


@attrs.frozen
class Ranked:
    """One value. Its text is raw."""

    value: str
    #: Points, which compare only within one ranking.
    score: float
    rows: int
    #: Its distinct items, and those of them that no other value has.
    distinct: int
    own: int
    #: The weightiest first.
    reasons: list[Reason]


@attrs.frozen(repr=False)
class Ranking:
    """The first of `n_values` values, the most unusual first."""

    column: str
    values: list[Ranked]
    n_values: int
    n_rows: int
    notes: list[str]
    metric: Metric

    def __repr__(self) -> str:
        return self.summary()

    def summary(self, width: int = 100, color: bool = False) -> str:
        """As the command line prints it."""
        return render(_lines(self, width), width, color)


def ranking(
    rows: Labelled, parts: Iterable[Groups], column: str, top: int | None, notes: Sequence[str]
) -> Ranking:
    """`parts` have the values of the column, by the position of each row's example."""
    metric, items = rows.clusters.metric, rows.rows.items
    pairs = GroupBy(lambda groups: groups.heaviest(len(items) + SPARE))
    for part in parts:
        pairs.add(part)
    found, labels = pairs.result(), rows.labels.tolist()
    forms = (as_keys(metric.fold(items)) or list(map(as_text, items))) if items else []
    values = Texts.of(found.values).coded()
    # For each value: (cluster, form) -> an item.
    held: list[dict[tuple[int, Any], Any]] = []
    for _, places in runs_of(values.codes):
        held.append(own := dict[tuple[int, Any], Any]())
        for at in found.owners[places].tolist():
            first = own.setdefault(key := (labels[at], forms[at]), items[at])
            own[key] = min(first, items[at]) if type(first) is str is type(items[at]) else first
    sharing = Counter(form for own in held for _, form in own)
    users = Counter(label for own in held for label in {label for label, _ in own})
    oddities = with_defaults(metric, Oddities).oddities([list(own.values()) for own in held])
    n_rows = np.bincount(values.codes, found.counts).astype(np.int64).tolist()
    ranked = [
        _ranked(*each, sharing, users)
        for each in zip(values.values, n_rows, held, oddities, strict=True)
    ]
    ranked.sort(key=lambda each: (-each.score, each.value))
    dropped = ["Too many distinct pairs to hold: the rarest are not counted"] * (not found.complete)
    return Ranking(column, ranked[:top], len(ranked), sum(n_rows), [*notes, *dropped], metric)


def _ranked(
    value: str,
    n_rows: int,
    items: dict[tuple[int, Any], Any],
    oddities: list[Oddity],
    sharing: Counter[Any],
    users: Counter[int],
) -> Ranked:
    """`sharing` counts the values that have each form, and `users` those that have each cluster."""
    own = [key for key in items if sharing[key[1]] == 1]
    own.sort(key=lambda key: (users[key[0]], as_text(items[key])))
    reason = f"{plural(len(own), 'distinct item')} that nobody else has" * bool(own)
    points = _CLUSTER * sum(1 / users[label] for label in sorted({label for label, _ in items}))
    found = [*oddities, Oddity(reason, points, [items[key] for key in own])]
    reasons = [
        Reason(each.reason, len(each.items), list(map(as_text, each.items[:_EXAMPLES])))
        for each in sorted(found, key=lambda each: -each.points)
        if each.reason
    ]
    return Ranked(value, sum(each.points for each in found), n_rows, len(items), len(own), reasons)


def _lines(found: Ranking, width: int) -> Iterator[Line]:
    rows = unit(found.metric)
    totals = f"{plural(found.n_values, 'value')} in {plural(found.n_rows, rows)}"
    yield Text(f"By {safe(found.column)}: {totals}, the most unusual first", "bold")
    yield from map(safe, found.notes)
    if not found.values:
        return
    counts = ((round(each.score, 1), each.rows, each.distinct) for each in found.values)
    figures = [[Text(f"{count:,}") for count in row] for row in counts]
    listing = Listing(["score", f"{rows}s", "distinct", safe(found.column)], figures, width)
    yield ""
    yield from listing.filled(_why(listing, each, found.metric) for each in found.values)
    if (more := found.n_values - len(found.values)) > 0:
        yield f"and {more:,} more; {either('top=None', '--top all')} lists them"


def _why(listing: Listing, ranked: Ranked, metric: Metric) -> list[Text]:
    lines = listing.pattern(ranked.value or "(empty)")
    for reason in ranked.reasons:
        examples = [(display(metric).brief(text), 1) for text in reason.examples]
        lines += listing.aside(Text(safe(reason.text)))
        lines += listing.indented(2).counted("", examples, reason.size)
    return lines

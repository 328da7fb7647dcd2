"""The values of a column, such as clients, ranked by how unusual their items are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from rich.text import Text

from metricclust._core.keys import as_keys
from metricclust._core.text import as_text, plural, safe
from metricclust._core.wording import either
from metricclust.metrics.protocol import Metric, Oddity
from metricclust.report.layout import Line, Listing, render
from metricclust.report.tally import ClusterTally
from metricclust.report.triage import SPARE, unit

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


class Pairs:
    """Counts which value has which item, chunk by chunk."""

    def __init__(self, metric: Metric, limit: int = 0) -> None:
        self._metric, self._numbers = metric, dict[str, int]()
        #: Its labels are the numbers of values, and its keys are (number, cluster, form).
        self._tally = ClusterTally(limit + SPARE, least=True)
        self._rows = Counter[str]()

    @property
    def has_values(self) -> bool:
        return any(self._numbers)

    def add(
        self, items: Sequence[Any], labels: np.ndarray, weights: np.ndarray, cells: Sequence[Any]
    ) -> None:
        values, numbers = list(map(as_text, cells)), self._numbers
        owners = [numbers.setdefault(value, len(numbers)) for value in values]
        forms = as_keys(self._metric.fold(items)) or list(map(as_text, items))
        keys = zip(owners, labels.tolist(), forms, strict=True)
        self._tally.add(keys, items, np.array(owners, np.int64), weights)
        for value, weight in zip(values, weights.tolist(), strict=True):
            self._rows[value] += weight

    def ranking(self, column: str, top: int | None, notes: Sequence[str] = ()) -> Ranking:
        tally = self._tally
        keys: list[Any] = list(tally.positions)
        held = [tally.held_by(number).tolist() for number in self._numbers.values()]
        sharing = Counter(key[2] for key in keys)
        clusters = [{keys[at][1] for at in places} for places in held]
        users = Counter(label for labels in clusters for label in labels)
        groups = [[tally.values[at] for at in places] for places in held]
        ranked = []
        for value, places, labels, found in zip(
            self._numbers, held, clusters, self._metric.oddities(groups), strict=True
        ):
            own = [at for at in places if sharing[keys[at][2]] == 1]
            own.sort(key=lambda at: (users[keys[at][1]], as_text(tally.values[at])))
            reason = f"{plural(len(own), 'distinct item')} that nobody else has" * bool(own)
            points = _CLUSTER * sum(1 / users[label] for label in sorted(labels))
            found = [*found, Oddity(reason, points, [tally.values[at] for at in own])]
            reasons = [
                Reason(each.reason, len(each.items), list(map(as_text, each.items[:_EXAMPLES])))
                for each in sorted(found, key=lambda each: -each.points)
                if each.reason
            ]
            score = sum(each.points for each in found)
            ranked.append(Ranked(value, score, self._rows[value], len(places), len(own), reasons))
        ranked.sort(key=lambda each: (-each.score, each.value))
        dropped = ["Too many distinct pairs to hold: the rarest are not counted"]
        told = [*notes, *dropped * (not tally.complete)]
        return Ranking(column, ranked[:top], len(ranked), self._rows.total(), told, self._metric)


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
        examples = [(metric.brief(text), 1) for text in reason.examples]
        lines += listing.aside(Text(safe(reason.text)))
        lines += listing.indented(2).counted("", examples, reason.size)
    return lines

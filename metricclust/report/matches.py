"""The hits of a watchlist: the result of `match`, and its list for a terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.credentials import Credentials, Redactor
from metricclust._core.text import as_text, clip, number, plural, safe
from metricclust.report import TOP
from metricclust.rows.groups import GroupBy, Groups
from metricclust.rows.protocol import Rows

_VALUES = 3


@attrs.frozen(eq=False, repr=False)
class Matches:
    """The result of `match`. Each field has one value for each item, in input order."""

    #: The nearest entry as the watchlist has it, or None.
    entries: list[Any]
    #: Its position in the watchlist, or -1.
    indices: np.ndarray
    #: The distance to it, or NaN.
    distances: np.ndarray
    #: Why the item is a hit, or None.
    reasons: list[str | None]
    #: What a hit in punycode reads as, or None.
    decoded: list[str | None]

    @property
    def hits(self) -> np.ndarray:
        """The positions of the items that have an entry, nearest first."""
        found = np.flatnonzero(self.indices >= 0)
        return found[np.argsort(self.distances[found], kind="stable")]

    def __repr__(self) -> str:
        return f"<Matches: {len(self.hits):,} of {len(self.indices):,} items hit>"


def summary(
    found: Matches,
    items: Sequence[Any],
    counts: np.ndarray,
    left_out: list[str],
    n_entries: int,
    top: int | None,
    width: int,
    order: Sequence[str] = (),
    shown: Mapping[str, Groups] | None = None,
) -> str:
    """`found` and `counts` are those of the distinct `items`. Hits are listed by the `order` of
    their reasons. `shown` has the values of other columns, by the items' positions."""
    hits, ranks = found.hits, {reason: at for at, reason in enumerate(order)}
    by_reason = [ranks.get(found.reasons[at] or "", len(ranks)) for at in hits.tolist()]
    hits = hits[np.lexsort((-counts[hits], found.distances[hits], np.array(by_reason, int)))]
    lines = [
        f"{len(hits):,} of {plural(len(counts), 'distinct item')} "
        f"({counts[hits].sum():,} of {plural(int(counts.sum()), 'row')}) "
        f"match the watchlist's {n_entries:,} {'entry' if n_entries == 1 else 'entries'}."
    ]
    lines += left_out
    if len(hits) > TOP:
        for title, column in {"By reason": found.reasons, "By entry": found.entries}.items():
            tally = Counter(as_text(column[at]) for at in hits.tolist()).most_common()
            lines.append(_listed(title, tally, width))
    table = [["rows", "distance", "item", "match", "reason", *map(safe, shown or ())]]
    for at in hits[:top].tolist():
        words = (items[at], found.entries[at], found.reasons[at])
        figures = f"{counts[at]:,}", number(found.distances[at])
        item, *others = (clip(safe(as_text(each)), width * 3 // 5) for each in words)
        if decoded := found.decoded[at]:
            item += f" ({clip(safe(decoded), width * 3 // 5)})"
        others += (_values(groups, at) for groups in (shown or {}).values())
        table.append([*figures, item, *others])
    if len(hits):
        lines += ["", *_aligned(table)]
    if len(hits) >= len(table):
        lines.append(f"and {len(hits) + 1 - len(table):,} more; --top all lists them")
    return "\n".join(lines)


def shown_values(rows: Rows, found: Matches) -> dict[str, Groups]:
    """For each column that the rows show, its values in the hits."""
    groups = {name: GroupBy() for name in rows.shown}
    for batch in rows.batches() if groups else ():
        (hits,) = np.nonzero(found.indices[batch.examples] >= 0)
        for name, each in groups.items():
            cells = batch.shown[name].take(hits)
            each.add(Groups.of(batch.examples[hits], cells, batch.weights[hits]))
    redactor = Redactor(Credentials())
    found_values = {name: each.result() for name, each in groups.items()}
    return {n: attrs.evolve(g, values=redactor(list(g.values), n)) for n, g in found_values.items()}


def _values(groups: Groups, at: int) -> str:
    pairs = groups.commonest(at, _VALUES)
    values = [(clip(safe(value), 40) or "(empty)") + f" ×{n:,}" * (n > 1) for value, n in pairs]
    more = len(groups.held_by(at)) - len(values)
    return ", ".join(values + [f"+{more:,} more"] * bool(more))


def _listed(title: str, tally: list[tuple[str, int]], width: int) -> str:
    """As many of the counts as fit a line, and how many more there are."""
    counts = [f"{clip(safe(name), width // 2)} {count:,}" for name, count in tally[:TOP]]
    for shown in range(len(counts), 0, -1):
        more = [f"+{len(tally) - shown:,} more"] * (shown < len(tally))
        if len(line := f"{title}: {', '.join(counts[:shown] + more)}") <= width:
            break
    return line


def _aligned(table: list[list[str]]) -> list[str]:
    """Two columns of figures, then words. One long item does not widen all the rows."""
    widths = [min(40, max(map(len, column))) for column in zip(*table, strict=True)]
    pads = [str.rjust] * 2 + [str.ljust] * (len(widths) - 2)
    cells = (zip(pads, row, widths, strict=True) for row in table)
    return ["  ".join(pad(cell, wide) for pad, cell, wide in row).rstrip() for row in cells]

"""The hits of a watchlist: the result of `match`, and its list for a terminal."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.text import as_text, clip, number, plural, safe
from metricclust.report import TOP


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
) -> str:
    """`found` and `counts` are those of the distinct `items`."""
    hits = found.hits
    hits = hits[np.lexsort((-counts[hits], found.distances[hits]))]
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
    table = [["rows", "distance", "item", "match", "reason"]]
    for at in hits[:top].tolist():
        words = (items[at], found.entries[at], found.reasons[at])
        figures = f"{counts[at]:,}", number(found.distances[at])
        item, *others = (clip(safe(as_text(each)), width * 3 // 5) for each in words)
        if decoded := found.decoded[at]:
            item += f" ({clip(safe(decoded), width * 3 // 5)})"
        table.append([*figures, item, *others])
    if len(hits):
        lines += ["", *_aligned(table)]
    if len(hits) >= len(table):
        lines.append(f"and {len(hits) + 1 - len(table):,} more; --top all lists them")
    return "\n".join(lines)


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
    pads = [str.rjust] * 2 + [str.ljust] * 3
    cells = (zip(pads, row, widths, strict=True) for row in table)
    return ["  ".join(pad(cell, wide) for pad, cell, wide in row).rstrip() for row in cells]

"""The distinct items that a page holds, as columns, with each cluster's side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np

from metricclust._core.items import Row
from metricclust._core.packed import PackedTexts, compacted, rearranged, take
from metricclust._core.tally import stable_order
from metricclust._core.text import as_text, plural, safe
from metricclust.rows.groups import Groups

#: For the items, and for the values of each shown column.
MAX_ITEMS, MAX_CHARACTERS = 1_000_000, 150_000_000
LONGEST_TEXT = 20_000
#: Parts the cells of a record.
CELL = "\x1f"
# Records with more fields than this among them are no table.
_MOST_FIELDS = 200
_LONGEST_VECTOR, _VECTOR_SHOWN = 64, 16


class Speller:
    """Turns items into the page's raw text. Records become cells, under its `columns`."""

    def __init__(self, items: Sequence[Any]) -> None:
        kinds = set(map(type, items))
        #: How many texts it has cut short.
        self.n_cut = 0
        self.columns: tuple[str, ...] = ()
        if kinds and all(issubclass(kind, Row | Mapping) for kind in kinds):
            names = (it.columns if isinstance(it, Row) else it for it in items)
            self.columns = tuple(dict.fromkeys(map(str, chain.from_iterable(names))))
            if len(self.columns) > _MOST_FIELDS and not all(issubclass(k, Row) for k in kinds):
                self.columns = ()

    def cells(self, item: Any) -> Sequence[Any]:
        if isinstance(item, Row) and item.columns == self.columns:
            return item
        if isinstance(item, Mapping):
            named = {str(name): cell for name, cell in item.items()}
        else:
            named = dict(zip(getattr(item, "columns", self.columns), item, strict=False))
        return list(map(named.get, self.columns))

    def __call__(self, item: Any) -> str:
        if self.columns:
            return CELL.join(as_text(cell).replace(CELL, safe(CELL)) for cell in self.cells(item))
        if not isinstance(item, str):
            item = as_text(item) if (short := _vector(item)) is None else short
        if len(item) <= LONGEST_TEXT:
            return item
        self.n_cut += 1
        kept, line_break, _ = item[:LONGEST_TEXT].rpartition("\n")
        kept = kept + line_break or item[:LONGEST_TEXT]
        return f"{kept}… {plural(len(item) - len(kept), 'more character')}"

    def each(self, items: Sequence[Any], room: int) -> Sequence[str]:
        """The texts of as many of the first items as fit in so many characters."""
        fits = isinstance(items, PackedTexts) and len(items.data) <= room
        if fits and np.diff(cast(PackedTexts, items).starts).max(initial=0) <= LONGEST_TEXT:
            return items
        texts = []
        for text in map(self, items):
            if (room := room - len(text)) < 0:
                break
            texts.append(text)
        return texts


def _vector(item: Any) -> str | None:
    """The start of a long row of numbers, such as an embedding, which nobody reads or searches."""
    values = item.ravel() if isinstance(item, np.ndarray) else item
    if not isinstance(values, np.ndarray | tuple | list) or len(values) <= _LONGEST_VECTOR:
        return None
    if not all(isinstance(value, Real | np.bool_) for value in values[:_LONGEST_VECTOR]):
        return None
    start = ", ".join(f"{float(value):.4g}" for value in values[:_VECTOR_SHOWN])
    return f"{start}, … ({len(values):,} numbers)"


class Held(NamedTuple):
    """Values by cluster, and within one by falling count."""

    #: Where each stands in its tally.
    positions: np.ndarray
    texts: list[str]
    counts: np.ndarray
    labels: np.ndarray


def hold(tally: Groups, places: np.ndarray, spell: Speller) -> Held:
    """As many values as the limits allow: each cluster's commonest, and then the commonest of all.

    `places` gives the place of each label among the page's clusters.
    """
    place, counts = places[tally.owners], tally.counts
    order = _ranked(place, counts)
    heads = np.diff(place[order], prepend=-1) > 0
    others = order[~heads]
    wanted = np.append(order[heads], others[stable_order(-counts[others])])
    wanted = wanted[:MAX_ITEMS]
    texts = spell.each(rearranged(compacted(tally.values), wanted), MAX_CHARACTERS)
    # Only the values that share a cluster need an order among them.
    wanted, rank = wanted[: len(texts)], np.zeros(len(texts), np.int64)
    (shared,) = np.nonzero(np.bincount(place[wanted])[place[wanted]] > 1)
    shared = shared[stable_order(place[wanted[shared]])]  # Sorting is then nearly done.
    keys = zip(place[wanted[shared]].tolist(), take(texts, shared), shared.tolist(), strict=True)
    rank[[at for _, _, at in sorted(keys)]] = np.arange(len(shared))
    order = stable_order(rank)
    order = order[_ranked(place[wanted[order]], counts[wanted[order]])]
    kept = wanted[order]
    return Held(kept, take(texts, order), counts[kept], tally.owners[kept])


def _ranked(places: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """By place, and within one by falling count."""
    order = stable_order(-counts)
    return order[stable_order(places[order])]

"""Linking tables that word things differently, so that the columns of a true pair disagree.

A row has at most one match in each other table, so its second best match shows how alike a stranger
can be. A pair's *score* is its likeness plus its *lead* over the second best matches of its rows.

The least score of a link is learned by the target-decoy method. The targets are the pairs in which
each row is the other's best match. The decoys are those that would be, were the targets gone.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

import numpy as np

from metricclust.metrics.entity import blocking, levels, likeness
from metricclust.metrics.entity.likeness import UNIT
from metricclust.metrics.entity.weights import BIT
from metricclust.metrics.sets import grams, search

#: A column with more values than this tells no tables apart, but rounds or dates.
MOST_TABLES = 20
_ROWS_AT_ONCE = 4096
#: Strangers are this alike even where blocking shows none.
_LEAST_RIVAL = UNIT // 5
#: Whole rows count if they surely add so many links. They must also add this share of those that
#: the columns found, unless most of the targets that the columns leave open are true.
_FEWEST_GAINED, _LEAST_GAIN = 8, 0.3
#: Between tables of one size, so many strangers pair up for each row that finds no partner.
_PAIRED_BY_CHANCE = 0.7
#: Among targets that are sure, decoys account for at most this share.
_MOST_FALSE = 0.2
_BITS_PER_UNIT = 15

PairTest = Callable[[np.ndarray, np.ndarray], np.ndarray]
#: For pairs of rows: the evidence of the columns, and whether they differ as relatives do.
Totals = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Linking(TypedDict):
    """Plain data, as a model saves it."""

    #: The columns that may give a row its title.
    titles: list[int]
    #: The score at which a link is as likely as not.
    threshold: int
    #: By the digest of a fitted row, the likeness of its second best match.
    rivals: dict[str, int]
    #: The same for any other row.
    usual_rival: int
    #: The rows are people, whose relatives would be their best matches.
    people: bool


class RowPairs(NamedTuple):
    """Each row's best matches in each other table, the best first."""

    left: np.ndarray
    right: np.ndarray
    likeness: np.ndarray
    #: A number for the left row and the right row's table.
    group: np.ndarray

    def take(self, chosen: np.ndarray) -> "RowPairs":
        return RowPairs(*(column[chosen] for column in self))

    def ranks(self) -> np.ndarray:
        return np.arange(len(self.group)) - np.searchsorted(self.group, self.group)

    def rivals(self, n_rows: int) -> np.ndarray:
        """By row, the likeness of its second best match in any one table."""
        found, second = np.full(n_rows, _LEAST_RIVAL), self.ranks() == 1
        np.maximum.at(found, self.left[second], self.likeness[second])
        return found

    def mutual(self) -> np.ndarray:
        """Whether each row of a pair is the other's best match."""
        left, right, best = (
            self.left.astype(np.int64),
            self.right.astype(np.int64),
            self.ranks() == 0,
        )
        return best & np.isin(left << 32 | right, (right << 32 | left)[best])

    def scored(self, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mutual best matches, each once, and their scores."""
        left, right, alike, _ = self.take(self.mutual() & (self.left < self.right))
        rivals = self.rivals(n_rows)
        return left, right, alike + lead(alike, rivals[left], rivals[right])


def lead(alike: Any, rival: Any, other_rival: Any) -> Any:
    return alike - (rival + other_rival) // 2


def digest(row: Sequence[str]) -> str:
    text = "\0".join(row).encode("utf-8", "surrogatepass")
    return hashlib.blake2b(text, digest_size=8).hexdigest()


def rival(linking: Linking, row: Sequence[str]) -> int:
    return linking["rivals"].get(digest(row), linking["usual_rival"])


def with_codes(values: Sequence[Sequence[str]], titles: Sequence[int]) -> list[list[str]]:
    """Each column's values, as they are blocked."""
    return [
        list(map(likeness.with_codes, column)) if at in titles else list(column)
        for at, column in enumerate(values)
    ]


def _candidates(
    packed: likeness.RowGrams, blocks: search.RankedSets, tables: np.ndarray, allowed: PairTest
) -> RowPairs:
    """`tables` has the number of each row's table. Three matches give a decoy and its rival."""
    everyone = np.arange(len(tables), dtype=np.int32)
    index = search.postings(blocks, everyone)

    def parts() -> Iterator[RowPairs]:
        for start in range(0, len(everyone), _ROWS_AT_ONCE):
            rows = everyone[start : start + _ROWS_AT_ONCE]
            after = np.full(len(rows), -1)
            left, right = search.candidates(blocks, rows, after, everyone, index, search.Bounds())
            free = (tables[left] != tables[right]) & allowed(left, right)
            left, right = left[free], right[free]
            group = left.astype(np.int64) * MOST_TABLES + tables[right]
            found = RowPairs(left, right, likeness.compare(packed, left, right), group)
            found = found.take(np.lexsort((right, -found.likeness, group)))
            yield found.take(found.ranks() < 3)

    return RowPairs(*map(np.concatenate, zip(*parts(), strict=True)))


class RowSearch(NamedTuple):
    """The best matches of the fitted rows, and what was learned to find them."""

    rows: list[Sequence[str]]
    titles: list[int]
    frequencies: tuple[grams.Frequencies, ...]
    limits: tuple[blocking.Limit, ...]
    common_words: frozenset[str]
    found: RowPairs
    #: The number of rows in each table.
    sizes: np.ndarray


def search_rows(
    keys: Sequence[Sequence[str]],
    table: levels.PackedTable,
    values: Sequence[Sequence[str]],
    titles: list[int],
    tables: np.ndarray,
    allowed: PairTest,
) -> RowSearch:
    rows, values = [key[: len(values)] for key in keys], with_codes(values, titles)
    texts = [likeness.texts(row, titles) for row in rows]
    frequencies = tuple(grams.count(Counter(each)) for each in zip(*texts, strict=True))
    limits, common = blocking.learn(table, values)
    blocks = blocking.pack(table, values, limits, common)
    found = _candidates(likeness.pack(texts, frequencies), blocks, tables, allowed)
    return RowSearch(rows, titles, frequencies, limits, common, found, np.bincount(tables))


def likely_links(
    keys: Sequence[Sequence[str]],
    names: Sequence[str],
    unshared: Sequence[str],
    tables: np.ndarray,
) -> list[tuple[Sequence[str], Sequence[str]]]:
    """The better half of the mutual best matches, which need no matched columns."""
    codes, values = levels.encode(keys, range(len(names)))
    tallies = [Counter(filter(None, map(itemgetter(at), keys))) for at in range(len(names))]
    table = levels.pack(codes, values, list(map(grams.count, tallies)), tallies)
    titles = likeness.title_columns(names, tallies, unshared)
    found = search_rows(keys, table, values, titles, tables, np.not_equal).found
    left, right, score = found.scored(len(keys))
    best = np.argsort(-score, kind="stable")[: max(len(score) // 2, _FEWEST_GAINED)]
    return [(keys[a], keys[b]) for a, b in zip(left[best], right[best], strict=True)]


def learn(fitted: RowSearch, by_columns: Totals, people: bool) -> Linking | None:
    """None if the columns alone miss few links, or there are none."""

    def open_scores(found: RowPairs) -> tuple[np.ndarray, int]:
        """Those of the pairs that the columns leave open, ascending, and how many they link."""
        left, right, score = found.scored(len(fitted.rows))
        totals, related = by_columns(left, right)
        return np.sort(score[(totals <= 0) & ~(related & people)]), int(np.sum(totals > 0))

    targets, n_linked = open_scores(fitted.found)
    decoys, _ = open_scores(fitted.found.take(~fitted.found.mutual()))
    most_false = _most_false(fitted.sizes, int(fitted.found.mutual().sum()) // 2)
    if (threshold := _threshold(targets[::-1], decoys, most_false, n_linked)) is None:
        return None
    rivals, by_digest = fitted.found.rivals(len(fitted.rows)), dict[str, int]()
    for name, value in zip(map(digest, fitted.rows), rivals.tolist(), strict=True):
        by_digest[name] = max(value, by_digest.get(name, 0))
    return Linking(
        titles=fitted.titles,
        threshold=threshold,
        rivals=by_digest,
        usual_rival=int(np.median(rivals)),
        people=people,
    )


def _most_false(sizes: np.ndarray, n_paired: int) -> float:
    """Where nearly every row of the smaller of two tables is paired, few are so by chance."""
    if len(sizes) > 2:
        return np.inf
    return float(_PAIRED_BY_CHANCE * (sizes.min() - n_paired + 1) * sizes.max() / sizes.min())


def _threshold(
    targets: np.ndarray, decoys: np.ndarray, most_false: float, n_linked: int
) -> int | None:
    """The score above which true targets outnumber false ones the most. The targets descend."""
    # Half of the false targets lie below the decoys' median, and hardly a true one (Storey).
    middle = np.median(decoys) if len(decoys) else UNIT / 2
    n_false = min(2.0 * int(np.sum(targets <= middle)) + 1, most_false, len(targets))
    above = len(decoys) - np.searchsorted(decoys, targets)
    false, taken = n_false * (above + 1) / (len(decoys) + 1), np.arange(1, len(targets) + 1)
    sure = np.max(taken[false <= _MOST_FALSE * taken], initial=0)
    if sure < _FEWEST_GAINED or (sure < _LEAST_GAIN * n_linked and 4 * n_false > len(targets)):
        return None
    return int(targets[np.argmax(taken - 2 * false)]) - UNIT // 100


class RowScorer(NamedTuple):
    """Gives the scores of pairs among some rows."""

    links: Linking
    texts: likeness.RowGrams
    rivals: np.ndarray

    @classmethod
    def of(
        cls, links: Linking, rows: Sequence[Sequence[str]], frequencies: Sequence[grams.Frequencies]
    ) -> "RowScorer":
        texts = likeness.pack([likeness.texts(row, links["titles"]) for row in rows], frequencies)
        return cls(links, texts, np.array([rival(links, row) for row in rows], np.int64))

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        alike = likeness.compare(self.texts, left, right)
        return alike + lead(alike, self.rivals[left], self.rivals[right])


def total(
    links: Linking, score: np.ndarray, by_columns: np.ndarray, related: np.ndarray
) -> np.ndarray:
    """The evidence for each pair. What the columns link stays linked, but the score ranks it."""
    found = (score - links["threshold"]) * _BITS_PER_UNIT * BIT // UNIT
    found = np.where(by_columns > 0, np.maximum(found, 1) + by_columns // 4, found)
    return np.where(related & links["people"], by_columns, found)


def remark(links: Linking, alike: int, ahead: int) -> str:
    return (
        f"As wholes, the rows are {alike / UNIT:.2f} alike, which is {ahead / UNIT:+.2f} against "
        f"their second best matches. A sum of {links['threshold'] / UNIT:.2f} links them too."
    )

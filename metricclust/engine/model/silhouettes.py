"""How well each item fits its cluster: (b - a) / max(a, b), where a is its mean distance to the
rest of its cluster, and b that to the nearest other cluster. A weight counts as so many copies."""

from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.tally import unique
from metricclust.engine.distances import Distances, positions

#: Kaufman and Rousseeuw's limits: no real structure up to one, and a fair one from the other.
UNCLEAR, CLEAR = 0.25, 0.5
_BATCH = 1 << 22


class Sample(NamedTuple):
    """Some positions of a space, and the distances among them."""

    at: np.ndarray
    matrix: np.ndarray

    @classmethod
    def first(cls, distances: Distances) -> "Sample":
        at = positions(_sample_size(distances))
        return cls(at, distances.block(at))

    @classmethod
    def drawn(cls, distances: Distances) -> "Sample":
        """By a fixed seed, so it depends on the input's order only if the positions do."""
        drawn = np.random.RandomState(0).permutation(distances.size)[: _sample_size(distances)]
        at = np.sort(drawn).astype(np.int32)
        return cls(at, _block(distances, at))

    def silhouettes(self, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Of its items, among themselves. The arguments are for the whole space. It is NaN for
        noise, and for an item whose fellows are all outside the sample."""
        own, found = labels[self.at], np.full(len(self.at), np.nan)
        (kept,) = np.nonzero(own >= 0)
        if len(unique(own[kept])) < 2:
            return found
        kept = kept[np.argsort(own[kept], kind="stable")]
        block, rows = self.matrix[np.ix_(kept, kept)], np.arange(len(kept))
        found[kept] = _of_rows(block, rows, weights[self.at[kept]], own[kept])
        here, everywhere = (np.bincount(each + 1)[own + 1] for each in (own, labels))
        return np.where((here == 1) & (everywhere > 1), np.nan, found)

    def mean(self, weights: np.ndarray, labels: np.ndarray) -> float | None:
        """The mean silhouette of the clustered rows, as far as the sample tells."""
        found = self.silhouettes(weights, labels)
        if np.isnan(found).all():
            return None
        # A row that is alone has 0. Their share is known, and a sample would overstate it.
        grouped = (labels >= 0) & (np.bincount(labels + 1, weights)[labels + 1] > 1)
        known = ~np.isnan(found) & grouped[self.at]
        if not known.any():
            return None if grouped.any() else 0.0
        share = weights[grouped].sum() / weights[labels >= 0].sum()
        return round(float(share * np.average(found[known], weights=weights[self.at[known]])), 9)


@attrs.frozen(eq=False)
class Judgement:
    """How good a cut is that was chosen from the data."""

    #: The mean silhouette.
    mean: float | None
    #: How many distinct items it was taken on, if not on all.
    sampled: int | None
    #: For each number of clusters that was tried, the mean silhouette.
    scores: dict[int, float] = attrs.Factory(dict)
    #: The sample's leaders and their silhouettes. These are not saved.
    leaders: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def of(
        cls, sample: Sample, weights: np.ndarray, labels: np.ndarray, scores: dict[int, float]
    ) -> "Judgement":
        sampled = len(sample.at) if len(sample.at) < len(labels) else None
        each = sample.at, sample.silhouettes(weights, labels)
        return cls(sample.mean(weights, labels), sampled, scores, each)


def _sample_size(distances: Distances) -> int:
    return min(distances.size, 200 if distances.costly or distances.space.cuts_off else 1000)


def silhouettes(distances: Distances, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The exact silhouette at each position, a strip of rows at a time. A position with a negative
    label or no weight has NaN, and is no one's neighbour."""
    kept = np.flatnonzero((labels >= 0) & (weights > 0))
    kept = kept[np.argsort(labels[kept], kind="stable")].astype(np.int32)
    if (n_clusters := len(unique(labels[kept]))) < 2:
        raise InputError(f"silhouettes need at least 2 clusters, and these rows have {n_clusters}")
    found, step = np.full(len(labels), np.nan), max(_BATCH // len(kept), 1)
    for rows in np.split(np.arange(len(kept)), range(step, len(kept), step)):
        block = _block(distances, kept[rows], None if len(rows) == len(kept) else kept)
        found[kept[rows]] = _of_rows(block, rows, weights[kept], labels[kept])
    return found


def _block(distances: Distances, rows: np.ndarray, cols: np.ndarray | None = None) -> np.ndarray:
    if (block := distances.block(rows, cols)).max() > distances.space.horizon:
        raise InputError("silhouettes need the distances of all pairs, and some are absent")
    return block


def _of_rows(
    block: np.ndarray, rows: np.ndarray, weights: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """`block` is from the items at `rows` to all, which are sorted by label. It is overwritten."""
    _, starts, cluster = np.unique(labels, return_index=True, return_inverse=True)
    sizes, own, at = np.add.reduceat(weights, starts), cluster[rows], np.arange(len(rows))
    block[at, rows] = 0
    block *= weights
    sums = np.add.reduceat(block, starts, axis=1)
    inside = sums[at, own] / np.maximum(sizes[own] - 1, 1)
    sums[at, own] = np.inf
    outside = (sums / sizes).min(axis=1)
    scores = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return np.where(sizes[own] > 1, scores, 0.0)

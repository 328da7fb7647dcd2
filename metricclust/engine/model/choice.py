"""Choosing the number of clusters by the mean silhouette of a sample."""

import math

import numpy as np

from metricclust._core.tally import unique
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.silhouettes import CLEAR, Sample

#: The most groups that are tried with `refine`.
MOST_GROUPS = 20
#: A cluster with less of the rows is taken for outliers, and not for a group.
_SMALL = 0.02
_GAPS = 8
#: The silhouette favours few groups. So more are taken if they have this much of the best score,
#: unless one of them has under this much of their mean, as the halves of one true group do.
_NEARLY_BEST, _WEAKEST = 0.85, 1 / 3


def least_group(tree: Dendrogram) -> int:
    """The fewest rows that make a group."""
    return max(math.ceil(_SMALL * tree.counts.sum()), 2)


def candidates(tree: Dendrogram) -> list[int]:
    """Numbers of merges: the most that leave 2, 3, ... groups, and those before the widest gaps in
    height. Splitting outliers off one bulk scores well and tells nothing, so that is not tried."""
    groups, n = tree.cluster_counts(least_group(tree)), tree.n_leaves
    found = {int(np.flatnonzero(groups == k)[-1]) for k in unique(groups[groups > 1])}
    gaps = np.diff(tree.heights) / np.maximum(tree.heights[1:], 1e-300)
    merges = np.arange(1, len(gaps) + 1)
    fit = (groups[merges] != 1) & (3 * (n - merges) <= n) & (gaps > 0)
    found.update(merges[fit][np.argsort(-gaps[fit], kind="stable")[:_GAPS]].tolist())
    return sorted(found or {max(min(n - 2, len(tree.merges)), 0)}, reverse=True)


def score_cuts(tree: Dendrogram, sample: Sample, min_size: int) -> dict[int, float]:
    """The mean silhouette by number of clusters. Noise counts as 0, so that it never pays."""
    counts, scores = tree.cluster_counts(min_size), {}
    for k in sorted({int(counts[n_merges]) for n_merges in candidates(tree)}):
        labels = tree.labels(int(np.flatnonzero(counts == k)[-1]), min_size)
        if (mean := sample.mean(tree.counts, labels)) is not None:
            scores[k] = mean * float(tree.counts[labels >= 0].sum() / tree.counts.sum())
    return scores


def best_groups(
    groupings: dict[int, np.ndarray], weights: np.ndarray, sample: Sample
) -> tuple[int, dict[int, float]]:
    """The number of the grouping to take, and the mean silhouette of each."""
    means = {k: sample.mean(weights, labels) for k, labels in groupings.items()}
    scores = {k: mean for k, mean in means.items() if mean is not None}
    best = max(scores, key=scores.__getitem__, default=min(groupings))
    if not scores or scores[best] >= CLEAR:
        return best, scores

    def weakest(labels: np.ndarray) -> float:
        found = np.nan_to_num(sample.silhouettes(weights, labels))
        own, weight = labels[sample.at], weights[sample.at]
        return float((np.bincount(own, found * weight) / np.bincount(own, weight).clip(1)).min())

    near = (k for k, score in scores.items() if score >= _NEARLY_BEST * scores[best])
    sound = (k for k in near if weakest(groupings[k]) >= _WEAKEST * scores[k])
    return max([best, *sound]), scores

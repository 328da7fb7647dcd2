"""Judging a model whose height the user did not give, and finding the leaders that fit worst."""

import math

import attrs
import numpy as np

from metricclust.engine.distances import Distances
from metricclust.engine.model import Model, defaults
from metricclust.engine.model.linking import link
from metricclust.engine.model.silhouettes import CLEAR, UNCLEAR, Judgement, Sample, silhouettes

#: All pairs of so many leaders take a moment under a fast distance.
_FEW = 3000


def judged(model: Model, sample: Sample, weights: np.ndarray, followed: np.ndarray) -> Model:
    """With the silhouettes of a sample of the distinct keys. That takes no new distance."""
    judgement = Judgement.of(sample, weights, model.labels[followed], {})
    if len(followed) > len(model.labels):  # The sample's keys are not all leaders.
        judgement = attrs.evolve(judgement, leaders=None)
    return attrs.evolve(model, judgement=judgement)


def adapted(model: Model, distances: Distances, max_memory: float) -> Model:
    """Cut higher, if the metric's own height leaves most rows alone or in scraps."""
    leaders, tree, before = model.leaders, model.dendrogram, distances.calls
    if not defaults.is_scattered(tree, model.height):
        return model
    sample, cut = Sample.drawn(distances), model.cut
    if (sample.mean(leaders.counts, tree.cut(model.height)) or 0) < CLEAR:
        tree = link(distances, leaders.counts, math.inf, tree.linkage, leaders.weighted, max_memory)
        cut = attrs.evolve(cut, height=defaults.raised_height(tree, sample, model.height))
    model = Model.fresh(leaders, tree, cut, model.n_distances + distances.calls - before)
    return attrs.evolve(model, judgement=Judgement.of(sample, leaders.counts, model.labels, {}))


def misfits(model: Model, distances: Distances) -> tuple[np.ndarray, np.ndarray, int]:
    """The leaders that fit badly, the worst first; their silhouettes; and how many were looked at.

    That is all of them where it is cheap, and otherwise those that were judged already.
    """
    n, space = len(model.labels), distances.space
    cheap = not distances.costly and n <= (_FEW // 10 if space.cuts_off else _FEW)
    if cheap and space.horizon == math.inf and np.count_nonzero(model.size_of) > 1:
        at, found = np.arange(n), silhouettes(distances, model.leaders.counts, model.labels)
    elif model.judgement and model.judgement.leaders:
        at, found = model.judgement.leaders
    else:
        return np.empty(0, np.int64), np.empty(0), 0
    (bad,) = np.nonzero((found < UNCLEAR) & (np.append(model.size_of, 0)[model.labels[at]] > 1))
    bad = bad[np.argsort(found[bad], kind="stable")]
    return at[bad], found[bad], len(at)

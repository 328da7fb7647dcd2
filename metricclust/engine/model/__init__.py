"""What is kept of a job: the leaders, their tree and their labels, but no rows."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import attrs
import numpy as np

from metricclust._core.keys import all_keys, as_keys
from metricclust._core.packed import take
from metricclust._core.tally import stable_order, total_by
from metricclust.engine.distances import Distances, Pivots
from metricclust.engine.distinct import Distinct, Examples
from metricclust.engine.model.choice import MOST_GROUPS, best_groups, score_cuts
from metricclust.engine.model.constraints import require_exact, require_kept
from metricclust.engine.model.decisions import Decisions
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.redaction import Redaction, keys_of
from metricclust.engine.model.refine import refine
from metricclust.engine.model.silhouettes import Judgement, Sample
from metricclust.engine.settings import Cut
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

#: With more leaders, a table of all their keys takes longer to make than a filter by hash.
_MANY, _FILTER_BITS = 50_000, 22


def _first_places(keys: Sequence[Any], places: Sequence[int]) -> dict[Any, int]:
    # Leaders of a loaded model may share a key. The first is the heaviest.
    return dict(zip(reversed(list(as_keys(keys) or ())), reversed(places), strict=False))


@attrs.frozen(eq=False, slots=False)
class Leaders:
    metric: Metric
    keys: Sequence[Any]
    counts: np.ndarray
    examples: Examples
    radius: float
    weighted: bool
    canonical: bool
    #: The leaders in the order in which they first appeared in the input. No label depends on it.
    arrival: np.ndarray = attrs.field(kw_only=True)
    #: `key_hashes` of the keys, if those have been computed already.
    hashes: np.ndarray | None = attrs.field(default=None, kw_only=True)
    redaction: Redaction = attrs.field(factory=Redaction, kw_only=True)
    #: An item follows the nearest leader within the radius, and not the earliest.
    nearest: bool = attrs.field(default=False, kw_only=True)
    pivots: Pivots | None = None
    #: The space of the keys, if it has been built already.
    built: Space | None = None

    @cached_property
    def space(self) -> Space:
        return self.metric.space(self.keys) if self.built is None else self.built

    def linked_by(self, distances: Distances) -> "Leaders":
        """With the space and the pivots that linking built, which `predict` can use again."""
        return attrs.evolve(self, pivots=distances.pivots, built=distances.direct.space)

    @cached_property
    def _places(self) -> dict[Any, int]:
        return _first_places(self.keys, range(len(self.keys)))

    def _places_near(self, hashes: np.ndarray) -> dict[Any, int]:
        """`_places` of the leaders that have one of these hashes, and of a few more."""
        assert self.hashes is not None
        wanted = np.zeros(1 << _FILTER_BITS, bool)
        wanted[hashes >> 64 - _FILTER_BITS] = True
        (at,) = np.nonzero(wanted[self.hashes >> 64 - _FILTER_BITS])
        return _first_places(take(self.keys, at), at.tolist())

    def find(self, new: Distinct) -> np.ndarray:
        """The leader that has each of these keys, or that is this very object; else -1."""
        keys, wanted = new.keys, as_keys(new.keys)
        if wanted is None:
            places = {id(key): at for at, key in enumerate(self.keys)}
            wanted = list(map(id, keys))
        elif self.hashes is not None and new.hashes is not None and len(self.keys) > _MANY:
            places = self._places_near(new.hashes)
        else:
            places = self._places
        return np.fromiter((places.get(key, -1) for key in wanted), np.int64, len(keys))

    def only(self, at: np.ndarray) -> "Leaders":
        """These leaders alone, in this order."""
        own: dict[str, Any] = dict.fromkeys(("hashes", "pivots", "built"))
        own |= {"keys": take(self.keys, at), "counts": self.counts[at]}
        return attrs.evolve(self, examples=self.examples.only(at), arrival=at.argsort(), **own)

    @cached_property
    def _by_form(self) -> dict[Any, int]:
        """Where leaders share a key, their examples tell them apart."""
        # Hashes that all differ show, much sooner than a table does, that none do.
        if self.hashes is not None and np.diff(np.sort(self.hashes)).all():
            return {}
        if len(self._places) in (0, len(self.keys)):
            return {}
        forms = self.metric.fold(self.examples())
        return dict(zip(forms, range(len(forms)), strict=True)) if all_keys(forms) else {}

    def own(self, items: Sequence[Any]) -> np.ndarray:
        """The leader that each item is the example of, if its key does not tell; else -1."""
        if not self._by_form:
            return np.full(len(items), -1)
        return np.array([self._by_form.get(form, -1) for form in self.metric.fold(items)], int)

    def as_stored(self, items: list[Any]) -> list[Any]:
        """New items, redacted if the leaders' keys were, and if theirs would be."""
        redaction, metric = self.redaction, self.metric
        if redaction.tag is None or not (held := redaction.held(metric, items)):
            return items
        marked = redaction.marked(metric, raw := list(held.values()), redaction.tag)
        wanted = redaction.sensitive(metric, raw)
        if keys := as_keys(keys_of(metric, marked)):
            wanted |= [key in self._places for key in keys]
        changed = dict(compress(zip(held, marked, strict=True), wanted))
        return [changed.get(at, item) for at, item in enumerate(items)]

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False) | {"built": None}  # Without the caches.


@attrs.frozen(eq=False, slots=False)
class Model:
    leaders: Leaders
    dendrogram: Dendrogram
    cut: Cut
    #: The height of the cut, also where it was asked for by a number of clusters.
    height: float
    #: A label for each leader.
    labels: np.ndarray
    #: No cluster has ever had this id, or a higher one.
    next_id: int
    n_distances: int
    #: Of refined groups, by computed label: half the mean distance within each, in quanta.
    spreads: np.ndarray | None = None
    #: Of a cut that was chosen from the data.
    judgement: Judgement | None = None
    #: What a person decided. `labels` follow it.
    decisions: Decisions | None = None

    @classmethod
    def fresh(cls, leaders: Leaders, tree: Dendrogram, cut: Cut, n_distances: int) -> "Model":
        """Cut the tree, and number the clusters by size. For "auto", `refined` has to follow."""
        open_ended = cut.n_clusters == "auto" or not tree.n_leaves
        n_merges = len(tree.merges) if open_ended else tree.merges_at(cut)
        height = cut.height
        if height is None:
            height = float(tree.heights[n_merges - 1]) if n_merges else 0.0
        labels = tree.labels(n_merges, cut.min_size)
        tree = attrs.evolve(tree, leaf_names=leaders.examples)
        return cls(leaders, tree, cut, height, labels, int(labels.max(initial=-1)) + 1, n_distances)

    def refined(self, distances: Distances, max_memory: float) -> "Model":
        """A fresh model, with the part of its cut that takes distances: "auto" and `refine`."""
        k, before = self.cut.n_clusters, distances.calls
        if not (k and (self.cut.refine or k == "auto") and len(self.labels)):
            return self
        if not self.cut.refine:
            model = self._best_cut(Sample.drawn(distances))
        else:
            model = self._regrouped(distances, max_memory)
        return attrs.evolve(model, n_distances=self.n_distances + distances.calls - before)

    def checked(self) -> "Model":
        """Itself, if its clusters keep the metric's rules."""
        own = self.leaders
        require_exact(own.metric, own.radius)
        require_kept(own.metric, own.keys, self.labels, self.cut, self.dendrogram.linkage)
        return self

    def _best_cut(self, sample: Sample) -> "Model":
        scores = score_cuts(self.dendrogram, sample, self.cut.min_size)
        if self.leaders.radius > 0:  # A leader alone would seem a perfect cluster of its followers.
            scores = {k: it for k, it in scores.items() if 4 * k <= len(self.labels)} or scores
        if not scores:
            return self
        cut = attrs.evolve(self.cut, n_clusters=max(scores, key=scores.__getitem__))
        model = Model.fresh(self.leaders, self.dendrogram, cut, self.n_distances)
        judgement = Judgement.of(sample, self.leaders.counts, model.labels, scores)
        return attrs.evolve(model, cut=self.cut, judgement=judgement)

    def _regrouped(self, distances: Distances, max_memory: float) -> "Model":
        counts, k, judgement = self.leaders.counts, self.cut.n_clusters, None
        weights = counts if self.leaders.weighted else np.ones_like(counts)
        most = min(MOST_GROUPS, len(counts))
        ks = [k] if isinstance(k, int) else range(min(2, most), most + 1)
        found = refine(distances, self.dendrogram, weights, ks, max_memory)
        if not isinstance(k, int):
            sample, groupings = Sample.drawn(distances), {k: found[k][0] for k in ks}
            k, scores = best_groups(groupings, counts, sample)
            judgement = Judgement.of(sample, counts, groupings[k], scores)
        model = Model.fresh(self.leaders, self.dendrogram, Cut(None, k, 1), self.n_distances)
        labels, spreads = found[k]
        return attrs.evolve(
            model, cut=self.cut, labels=labels, spreads=spreads, judgement=judgement
        )

    def redacted(self) -> "Model":
        """The same clusters and tree, without credentials. With none, it is this model."""
        model, old = self._with_redacted_leaders(), self.leaders
        if self.decisions is None:
            return model
        decisions = self.decisions.redacted(old.metric, model.leaders.redaction, old.examples.items)
        return attrs.evolve(model, decisions=decisions)

    def _with_redacted_leaders(self) -> "Model":
        old = self.leaders
        if not len(old.redaction.credentials.suspects(old.examples.items)):
            return self
        known = old.examples.items, old.keys, old.examples(), self.labels
        redaction, metric, keys, examples = old.redaction.applied(old.metric, *known)
        leaders = attrs.evolve(old, redaction=redaction, examples=Examples.given(examples))
        if metric is not old.metric or redaction.tag is not None:
            stale: dict[str, Any] = dict.fromkeys(("hashes", "pivots", "built"))
            leaders = attrs.evolve(leaders, metric=metric, keys=keys, **stale)
        tree = attrs.evolve(self.dendrogram, leaf_names=leaders.examples)
        return attrs.evolve(self, leaders=leaders, dendrogram=tree)

    @cached_property
    def undecided(self) -> "Model":
        """With the clusters as they were computed."""
        if self.decisions is None:
            return self
        labels = self.decisions.over(self.labels).computed
        next_id = int(labels.max(initial=-1)) + 1
        return attrs.evolve(self, labels=labels, next_id=next_id, decisions=None)

    @cached_property
    def label_of_group(self) -> dict[int, int]:
        """For the decided groups that have rows."""
        groups = np.arange(0) if self.decisions is None else self.decisions.groups
        (at,) = np.nonzero(groups >= 0)
        return dict(zip(groups[at].tolist(), self.labels[at].tolist(), strict=True))

    @cached_property
    def names(self) -> dict[int, str]:
        """By id, the names that a person gave."""
        names = self.decisions.names if self.decisions else ()
        return {label: names[at] for at, label in self.label_of_group.items() if names[at]}

    @cached_property
    def size_of(self) -> np.ndarray:
        """The weight of the cluster with each id."""
        return total_by(self.labels + 1, self.leaders.counts, self.next_id + 1)[1:]

    @cached_property
    def medoid_of(self) -> np.ndarray:
        """The leader that represents the cluster with each id; -1 until it has been found."""
        return np.full(self.next_id, -1, np.int32)

    @cached_property
    def answers(self) -> dict[Any, tuple[int, float]]:
        """The label and the distance of the forms that `predict` was lately asked for singly."""
        return {}

    @cached_property
    def members(self) -> tuple[np.ndarray, np.ndarray]:
        """The leaders by label, and where the run of each id starts among them."""
        order = stable_order(self.labels).astype(np.int32)
        return order, np.cumsum(np.bincount(self.labels + 1, minlength=self.next_id + 1))

    def members_of(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The leaders of these clusters, end to end, and the bounds of each one's run."""
        order, starts = self.members
        sizes = starts[ids + 1] - starts[ids]
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        return order[np.repeat(starts[ids] - bounds[:-1], sizes) + np.arange(bounds[-1])], bounds


def link_height(cut: Cut) -> float:
    """How far a tree must be built for this cut."""
    return math.inf if cut.height is None else cut.height

"""The merges in their one order, and what can be read from them."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.jit import kernel, or_interpreted
from metricclust._core.packed import take
from metricclust._core.tally import inverse, stable_order, total_by
from metricclust._core.wording import argument
from metricclust.engine.exact.merges import MERGE, exceeds, in_order, means
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage.rules import Linkage
from metricclust.engine.settings import Cut


@attrs.frozen(eq=False, slots=False, repr=False)
class Dendrogram:
    """A tree over the leaders or, if it was built only up to a height, a forest.

    A result has one as `dendrogram`, and `average_link` returns one.

    Examples:
        >>> tree = mc.average_link([[0, 1, 4], [1, 0, 6], [4, 6, 0]])
        >>> tree.cut(height=2).tolist(), tree.to_scipy().shape
        ([0, 0, 1], (2, 4))
    """

    #: `MERGE` records, ascending by (mean, name, name); under single link, as `single` orders.
    merges: np.ndarray
    #: The number of items that each leaf stands for.
    counts: np.ndarray
    scale: Scale
    #: The height up to which it was built; infinite for a whole tree.
    height: float
    linkage: Linkage
    leaf_names: Callable[[], Sequence[Any]] | None = None
    #: The leaves as labels and exports list them, where that is not as the fields above do.
    order: np.ndarray | None = None

    @classmethod
    def of(
        cls, merges: np.ndarray, counts: np.ndarray, scale: Scale, height: float, linkage: Linkage
    ) -> "Dendrogram":
        """From the merges of a route."""
        whole = len(merges) >= len(counts) - 1
        merges = merges if linkage == "single" else in_order(merges)
        return cls(merges, counts, scale, math.inf if whole else height, linkage)

    def __repr__(self) -> str:
        built = "" if self.height == math.inf else f" up to height {self.height:g}"
        return f"<Dendrogram of {self.n_leaves:,} leaves, {len(self.merges):,} merges{built}>"

    @property
    def n_leaves(self) -> int:
        return len(self.counts)

    @cached_property
    def heights(self) -> np.ndarray:
        """The distance between the two clusters of each merge, ascending."""
        return np.maximum.accumulate(means(self.merges) / self.scale.per_unit)

    def merges_within(self, height: float) -> int:
        """How many merges have a mean within the height."""
        above, below = self.scale.limit(height)
        built = self.scale.limit(self.height)
        if above * built[1] > built[0] * below:
            raise InputError(
                f"this tree was built up to height {self.height:g}, so it has no cut at "
                f"{height:g}; cluster again with {argument('height', height)}"
            )
        return bisect_left(self.merges, True, key=lambda merge: exceeds(merge, above, below))

    def cluster_counts(self, min_size: int) -> np.ndarray:
        """How many clusters have at least `min_size`, after 0, 1, 2, ... merges."""
        parts = _replay(self.merges, self.counts)[:, 2:]
        change = (parts.sum(axis=1) >= min_size) - (parts >= min_size).sum(axis=1)
        return np.cumsum(np.concatenate([[np.count_nonzero(self.counts >= min_size)], change]))

    def merges_for(self, n_clusters: int, min_size: int) -> int:
        """The most merges that leave exactly `n_clusters` clusters of at least `min_size`."""
        large = self.cluster_counts(min_size)
        (fits,) = np.nonzero(large == n_clusters)
        if len(fits):
            return int(fits[-1])
        kind = "clusters" if min_size == 1 else f"clusters of at least {min_size} items"
        message = f"no cut has {n_clusters} {kind}: there are from {large.min()} to {large.max()}"
        if self.height < math.inf:
            again = f"cluster again with {argument('n_clusters')} to go higher"
            message += f" up to height {self.height:g}; {again}"
        raise InputError(message)

    def groups(self, n_merges: int) -> np.ndarray:
        """For each leaf, the first leaf of its cluster after so many merges."""
        first, upper = np.arange(self.n_leaves), self.merges["upper"][:n_merges].copy()
        first[upper] = own = self.merges["lower"][:n_merges]
        while not np.array_equal(further := first[own], own):
            first[upper] = own = further
        return first

    def labels(self, n_merges: int, min_size: int) -> np.ndarray:
        """A label for each leaf: by falling size, then by first leaf; -1 below `min_size`."""
        groups = self.groups(n_merges)
        sizes = total_by(groups, self.counts, self.n_leaves)
        names = np.flatnonzero(sizes >= min_size)
        label = np.full(self.n_leaves, -1)
        label[names[stable_order(-sizes[names])]] = np.arange(len(names))
        return label[groups if self.order is None else groups[self.order]]

    def cut(
        self, height: float | None = None, n_clusters: int | None = None, min_size: int = 1
    ) -> np.ndarray:
        """A label for each leaf, at a height or for a number of clusters."""
        return self.labels(self.merges_at(Cut(height, n_clusters, min_size)), min_size)

    @property
    def _order(self) -> np.ndarray:
        return np.arange(self.n_leaves) if self.order is None else self.order

    def merges_at(self, cut: Cut) -> int:
        if cut.n_clusters == "auto":
            raise InputError("a tree has no distances to choose by; call cut on the result")
        if cut.n_clusters is not None:
            return self.merges_for(cut.n_clusters, cut.min_size)
        if cut.height is None:
            raise InputError("give a height or n_clusters to cut at")
        self.scale.check(cut.height)
        return self.merges_within(cut.height)

    def to_scipy(self) -> np.ndarray:
        """SciPy's linkage matrix. The trees of a forest are joined at an infinite height."""
        return self.over(self._order, math.inf)

    def over(self, leaf_of: np.ndarray, top: float) -> np.ndarray:
        """SciPy's linkage matrix over rows, each at one of the leaves or, for -1, at none.

        The rows of one leaf merge at height 0, and whatever the tree leaves apart at `top`.
        """
        first, steps, alone = [-1] * self.n_leaves, list[tuple[int, int, float]](), []
        for row, leaf in enumerate(leaf_of.tolist()):
            if leaf < 0:
                alone.append(row)
            elif first[leaf] < 0:
                first[leaf] = row
            else:
                steps.append((first[leaf], row, 0.0))
        ends = self.merges["lower"].tolist(), self.merges["upper"].tolist()
        for lower, upper, height in zip(*ends, self.heights.tolist(), strict=True):
            if first[lower] < 0:
                first[lower] = first[upper]
            elif first[upper] >= 0:
                steps.append((first[lower], first[upper], height))
            first[upper] = -1
        roots = [row for row in first if row >= 0] + alone
        table = np.array(steps + [(roots[0], root, top) for root in roots[1:]]).reshape(-1, 3)
        merges = np.zeros(len(table), MERGE)
        merges["lower"], merges["upper"], heights = table.T
        nodes = _replay(merges, np.ones(len(leaf_of), np.int64))
        return np.column_stack([np.sort(nodes[:, :2]), heights, nodes[:, 2:].sum(axis=1)])

    def to_newick(self, names: Sequence[Any] | None = None) -> str:
        """Newick text, one tree a line. A node stands at the mean distance of its merge."""
        n = self.n_leaves
        if names is None:
            names = range(n) if self.leaf_names is None else self.leaf_names()
        elif len(names) == n:
            names = take(list(names), inverse(self._order))
        else:
            raise InputError(f"the tree has {n} leaves, but there are {len(names)} names")
        return newick(_replay(self.merges, self.counts)[:, :2], self.heights, names)

    def newick_over(self, leaf_of: np.ndarray, names: Sequence[Any]) -> str:
        """Newick text with a leaf for each row, as `over` places them."""
        matrix = self.over(leaf_of, math.inf)
        made = matrix[np.isfinite(matrix[:, 2])]
        return newick(made[:, :2].astype(np.int64), made[:, 2], names)


def _replay(merges: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each merge, its two nodes in SciPy's numbering and their total counts."""
    return or_interpreted(_nodes, 5e-6 * len(merges), 0.05)(merges, counts)


@kernel
def _nodes(merges: np.ndarray, counts: np.ndarray) -> np.ndarray:
    node, total = np.arange(len(counts)), counts.copy()
    steps = np.empty((len(merges), 4), np.int64)
    for k in range(len(merges)):
        a, b = merges[k]["lower"], merges[k]["upper"]
        steps[k, 0], steps[k, 1], steps[k, 2], steps[k, 3] = node[a], node[b], total[a], total[b]
        node[a] = len(counts) + k
        total[a] += total[b]
    return steps


def newick(children: np.ndarray, heights: np.ndarray, names: Sequence[Any]) -> str:
    """One tree a line. `children` has the two nodes of each merge, in SciPy's numbering."""
    n = len(names)
    roots = np.setdiff1d(np.arange(n + len(children)), children)
    level, below = [0.0] * n + heights.tolist(), children.tolist()
    text: list[str] = []
    todo: list[int | str] = [part for root in roots.tolist() for part in (";\n", root)]
    while todo:  # No recursion: a tree can be as deep as it has leaves.
        node = todo.pop()
        if isinstance(node, str):
            text.append(node)
        elif node < n:
            text.append(_quote(names[node]))
        else:
            a, b = below[node - n]
            up_a, up_b = level[node] - level[a], level[node] - level[b]
            todo += [f":{up_b:.10g})", b, f":{up_a:.10g},", a, "("]
    return "".join(text)


def _quote(name: Any) -> str:
    text = str(name)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    # Readers differ in which marks end a bare name, so only those that all accept stay bare.
    plain = text and all(c.isalnum() or c in ".-" for c in text)
    return text if plain else "'" + text.replace("'", "''") + "'"

"""A tree as a picture. The leaves run down the page, so that their names can be read."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.errors import optional
from metricclust._core.packed import take
from metricclust._core.text import as_text, clip, number, safe
from metricclust.engine.model.clusters import Clusters
from metricclust.report.facts import gist
from metricclust.report.heights import taller
from metricclust.rows.given import GivenRows

MAX_LEAVES = 60

_INCHES_PER_LEAF = 0.19
_LONGEST_NAME = 48
_BETWEEN, _PALETTE = "0.55", [f"C{at}" for at in (0, 1, 2, 3, 4, 5, 6, 8, 9)]


class Tree(NamedTuple):
    #: SciPy's linkage matrix. The merges at an infinite height are not drawn.
    matrix: np.ndarray
    #: For each leaf: its name, its cluster and its weight.
    names: Sequence[str]
    labels: np.ndarray
    weights: np.ndarray
    #: Where it was cut, if it was.
    height: float | None
    #: What the heights measure.
    measure: str


def tree_of(
    clusters: Clusters, given: GivenRows, names: Iterable[Any] | None, by_row: bool
) -> Tree:
    """With a leaf for each row, or else for each leader."""
    model = clusters.model
    if by_row:
        leaves = given.leaves("to_scipy")
        (rows,) = np.nonzero(leaves >= 0)
        texts = take(given.leaf_names(names, len(leaves)), rows)
        leaves, weights = leaves[rows], np.ones(len(rows), np.int64)
    else:
        leaves = model.leaders.arrival
        texts = [gist(clusters.metric, as_text(item)) for item in model.leaders.examples(leaves)]
        weights = model.leaders.counts[leaves]
    matrix = taller(clusters, math.inf).over(leaves, math.inf)
    cut = None if clusters.refined or clusters.height == math.inf else clusters.height
    measure = f"{clusters.metric.name} distance"
    return Tree(matrix, texts, model.labels[leaves], weights, cut, measure)


def draw(tree: Tree, max_leaves: int, ax: Any = None) -> Any:
    """Past `max_leaves`, the lowest merges are folded into leaves that stand for their branches."""
    collections = optional("matplotlib.collections", "plot", "plot")
    n, merges = len(tree.names), tree.matrix[np.isfinite(tree.matrix[:, 2])]
    children, level = merges[:, :2].astype(int).tolist(), [0.0] * n + merges[:, 2].tolist()
    weight, cluster, example = _branches(tree, children)
    folded = n + min(max(n - max_leaves, 0), len(children))  # Lower nodes are drawn as leaves.
    roots = np.setdiff1d(np.arange(len(level)), merges[:, :2]).tolist()
    roots.sort(key=lambda node: -weight[node])
    leaves, inner = _walk(roots[:max_leaves], children, weight, folded, n)

    if ax is None:
        pyplot = optional("matplotlib.pyplot", "plot", "plot")
        size = 8, 1.1 + _INCHES_PER_LEAF * max(len(leaves), 5)
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    y = {node: float(at) for at, node in enumerate(leaves)}
    top = max([level[node] for node in roots] + [tree.height or 0]) or 1
    lines = []  # Each with the node whose colour it takes.
    for node in sorted(inner):
        a, b = children[node - n]
        y[node] = (y[a] + y[b]) / 2
        lines.append((node, [(level[node], y[a]), (level[node], y[b])]))
        lines += [(node, [(level[end], y[end]), (level[node], y[end])]) for end in (a, b)]
    stems = [[(level[root], y[root]), (top, y[root])] for root in roots[:max_leaves]]
    branching = {cluster[node] for node in (*inner, *leaves) if node >= n} - {-1}
    in_order = dict.fromkeys(cluster[node] for node in leaves if cluster[node] in branching)
    color = defaultdict(lambda: _BETWEEN, zip(in_order, cycle(_PALETTE)))
    colors = [color[cluster[node]] for node, _ in lines] + [_BETWEEN] * len(stems)
    segments = [line for _, line in lines] + stems
    ax.add_collection(collections.LineCollection(segments, colors=colors, lw=1.3))
    for node in leaves:
        if node >= n:  # A wedge, as long as the branch is high.
            wedge = [level[node], 0, 0], [y[node], y[node] - 0.38, y[node] + 0.38]
            ax.fill(*wedge, color=color[cluster[node]], alpha=0.5, lw=0.8)

    texts = [_text(tree.names[example[node]], weight[node], node >= n) for node in leaves]
    ax.set_yticks(range(len(leaves)), texts, fontsize=9, parse_math=False, usetex=False)
    _axes(ax, tree, top, len(leaves))
    if len(roots) > max_leaves:
        ax.set_title(f"The {max_leaves:,} largest of {len(roots):,} trees", fontsize=10)
    return ax


def _branches(tree: Tree, children: list[list[int]]) -> tuple[list[int], list[int], list[int]]:
    """For each node: its weight, its one cluster or -1, and the leaf down its heavier side."""
    weight, cluster = tree.weights.tolist(), tree.labels.tolist()
    example = list(range(len(weight)))
    for a, b in children:
        example.append(example[a if weight[a] >= weight[b] else b])
        weight.append(weight[a] + weight[b])
        cluster.append(cluster[a] if cluster[a] == cluster[b] else -1)
    return weight, cluster, example


def _walk(
    roots: list[int], children: list[list[int]], weight: list[int], folded: int, n: int
) -> tuple[list[int], list[int]]:
    """The nodes that are drawn as leaves, from the top of the page down, and the other nodes."""
    leaves, inner, todo = list[int](), list[int](), roots[::-1]
    while todo:
        if (node := todo.pop()) < folded:
            leaves.append(node)
        else:
            inner.append(node)
            todo += sorted(children[node - n], key=lambda child: -weight[child])[::-1]
    return leaves, inner


def _text(name: str, weight: int, branch: bool) -> str:
    count = f"  + {weight - 1:,} more" if branch else f"  ×{weight:,}" * (weight > 1)
    return clip(safe(name), _LONGEST_NAME) + count


def _axes(ax: Any, tree: Tree, top: float, n_leaves: int) -> None:
    ax.set(xlim=(1.03 * top, -0.005 * top), ylim=(n_leaves - 0.3, -0.7), xlabel=tree.measure)
    ax.yaxis.tick_right()
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "left", "right"]].set_visible(False)
    if tree.height is not None:
        ax.axvline(tree.height, color="0.3", linestyle=":", linewidth=1, zorder=0)
        ax.set_xlabel(f"{tree.measure} (dotted: the cut at {number(tree.height)})")

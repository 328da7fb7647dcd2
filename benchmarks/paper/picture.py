"""The picture in docs/method.md."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.cluster.hierarchy import dendrogram

import metricclust as mc
from benchmarks import pages

RADIUS, HEIGHT = 1.0, 4.0


def main() -> None:
    rng = np.random.RandomState(3)
    groups = [((0, 0), (1.2, 0.6), 70), ((6, 1), (0.6, 0.9), 45), ((2, 5), (0.7, 0.5), 25)]
    points = np.concatenate([rng.normal(at, spread, (size, 2)) for at, spread, size in groups])
    tree = mc.cluster(points, "euclidean", n_clusters=1, radius=RADIUS)
    result = tree.cut(height=HEIGHT)
    leaders, palette = np.array(result.leader_items), np.array(pages.COLOURS)

    figure = Figure(figsize=(10, 3.2), layout="constrained")
    scan, link, final = figure.subplots(1, 3)
    scan.scatter(*points.T, s=7, color=pages.GREY, linewidths=0)
    scan.scatter(*leaders.T, s=22, color="black")
    for leader in leaders:
        scan.add_patch(Circle(leader, RADIUS, fill=False, color=pages.GREY, linewidth=0.6))
    scan.set_title("1. Each item follows a leader\nwithin the radius", fontsize=11)

    merges, colours = tree.dendrogram.to_scipy(), list(palette[result.leader_labels])
    colours += [None] * len(merges)
    for node, (left, _, height, _) in enumerate(merges, len(leaders)):
        colours[node] = colours[int(left)] if height <= HEIGHT else pages.GREY
    weights = [str(count) for count in result.leader_counts]
    dendrogram(
        merges,
        ax=link,
        labels=weights,
        link_color_func=lambda node: str(colours[node]),
        leaf_font_size=8,
        leaf_rotation=0,
    )
    link.axhline(HEIGHT, color="black", linestyle="--", linewidth=0.8)
    link.text(3, HEIGHT + 0.1, "height")
    link.set(xlabel="items that each leader stands for", ylabel="mean distance")
    link.set_title("2. Average link joins the leaders,\nweighted by their followers", fontsize=11)

    final.scatter(*points.T, s=12, c=palette[result.labels], linewidths=0)
    final.set(xlim=scan.get_xlim(), ylim=scan.get_ylim())
    final.set_title("3. Each item takes\nits leader's cluster", fontsize=11)
    for axes in (scan, final):
        axes.set_aspect(1)
        axes.set_axis_off()
    pages.save(figure, "method")

"""A matrix of 7,000 items against fastcluster. It writes its table into docs/performance.md.

python -m benchmarks.precomputed
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import metricclust as mc
from benchmarks import measure, pages

SIZE, CLUSTERS = 7000, 20
FORMS = ("condensed", "square", "frame with names")


def condensed(size: int) -> np.ndarray:
    from scipy.spatial.distance import pdist

    return pdist(np.random.default_rng(0).normal(size=(size, 10)))


def save(folder: Path) -> None:
    from scipy.spatial.distance import squareform

    for size in (SIZE, 2100):  # The small one warms each side up.
        np.save(folder / f"condensed-{size}.npy", values := condensed(size))
        np.save(folder / f"square-{size}.npy", squareform(values))


def load(folder: Path, form: str, size: int) -> Any:
    values = np.load(folder / f"{'condensed' if form == 'condensed' else 'square'}-{size}.npy")
    if form != "frame with names":
        return values
    import pandas

    names = [f"item {at}" for at in range(size)]
    return pandas.DataFrame(values, names, names, copy=False)


def ours(given: Any) -> np.ndarray:
    return mc.cluster(given, "precomputed", n_clusters=CLUSTERS).labels


def theirs(given: Any) -> np.ndarray:
    import fastcluster
    from scipy.cluster.hierarchy import fcluster
    from scipy.spatial.distance import num_obs_y

    # Its leanest way: one condensed copy, linked in place. `fastcluster.linkage` makes more.
    values, n = np.asarray(given), num_obs_y(given) if given.ndim == 1 else len(given)
    values = values.T if values.flags.f_contiguous else values
    rows = [values] if values.ndim == 1 else [row[at:] for at, row in enumerate(values, 1)]
    tree = np.empty((n - 1, 4))
    fastcluster.linkage_wrap(n, np.concatenate(rows), tree, fastcluster.mthidx["average"])
    return fcluster(tree, CLUSTERS, "maxclust")


def run(tool: Callable[[Any], np.ndarray], folder: Path, form: str) -> tuple[Any, float, float]:
    """The labels, the seconds, and the peak in GB before the job, with its input."""
    tool(load(folder, form, 2100))
    given = load(folder, form, SIZE)
    before = measure.peak_gigabytes()
    return tool(given), measure.best_of_three(partial(tool, given)), before


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        measure.isolated(save, folder := Path(name))
        for form in FORMS:
            found, peaks = zip(
                *(measure.isolated(run, t, folder, form) for t in (ours, theirs)), strict=True
            )
            labels, seconds, before = zip(*found, strict=True)
            if measure.pairwise(*labels)[2] < 1:
                raise SystemExit("the clusters differ from fastcluster's")
            added = [peak - held for peak, held in zip(peaks, before, strict=True)]
            rows.append([form, *(f"{figure:.2f}" for figure in (*seconds, *added, *peaks))])
    header = ["form", "seconds", "peer's", "added GB", "peer's", "peak GB", "peer's"]
    pages.write("performance.md", "matrix", pages.table(header, rows))


if __name__ == "__main__":
    main()

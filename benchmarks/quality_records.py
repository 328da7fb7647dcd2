"""How well records are grouped, against kmodes. It writes its tables into docs/quality.md.

METRICCLUST_DATA=... python -m benchmarks.quality_records
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import metricclust as mc
from benchmarks import pages
from benchmarks.measure import peak_gigabytes, timed
from datasets import public

HEADER = ["set", "method", "clusters", "noise", "adjusted Rand", "purity", "seconds"]


def ours(rows: Sequence[Any], metric: str, **options: Any) -> np.ndarray:
    return mc.cluster(rows, metric, **options).labels


def k_modes(rows: Sequence[Any], k: int) -> np.ndarray:
    from kmodes.kmodes import KModes

    return KModes(k, random_state=0).fit_predict(np.array(rows, str))


def k_prototypes(rows: Sequence[Any], k: int, sample: int = 5_000) -> np.ndarray:
    """Fitted on a sample, as all rows would take too long, with numbers scaled to [0, 1]."""
    from kmodes.kprototypes import KPrototypes
    from kmodes.util import encode_features
    from sklearn.cluster import kmeans_plusplus
    from sklearn.preprocessing import minmax_scale

    place = {row: at for at, row in enumerate(dict.fromkeys(rows))}
    distinct, of_row = np.array(list(place), object), np.array([place[row] for row in rows])
    text = np.array([isinstance(value, str) for value in rows[0]])
    distinct[:, ~text] = minmax_scale(distinct[:, ~text].astype(float))
    drawn = distinct[np.random.RandomState(0).choice(of_row, sample, replace=False)]
    # Its own start leaves clusters empty on these rows and gives up, so it gets k-means++'s.
    centres, chosen = kmeans_plusplus(drawn[:, ~text].astype(float), k, random_state=0)
    start = [centres, encode_features(drawn[:, text])[0][chosen]]
    categorical = np.flatnonzero(text).tolist()
    model = KPrototypes(k, init=start, n_init=1, random_state=0).fit(drawn, categorical=categorical)
    return model.predict(distinct, categorical=categorical)[of_row]


def scores(classes: Sequence[str], labels: np.ndarray) -> list[str]:
    """Noise counts as one more cluster in the adjusted Rand index and the purity."""
    purity = contingency_matrix(classes, labels).max(axis=0).sum() / len(labels)
    counts = len(np.unique(labels[labels >= 0])), np.sum(labels < 0)
    agreement = adjusted_rand_score(classes, labels)
    return [*(f"{count:,}" for count in counts), f"{agreement:.3f}", f"{purity:.3f}"]


def own_clusters(classes: Sequence[str], labels: np.ndarray) -> list[str]:
    """The attack types that are the majority of some cluster, and those with most rows in such."""
    counts = contingency_matrix(classes, labels)
    owned = np.where(2 * counts > counts.sum(axis=0), counts, 0).sum(axis=1) / counts.sum(axis=1)
    attacks = owned[np.unique(classes) != "normal"]
    return [f"{np.sum(attacks > least)} of {len(attacks)}" for least in (0, 0.5)]


def categorical() -> None:
    table = []
    for name, k, sizes in [("votes", 2, [20]), ("mushroom", 2, [20, 400]), ("mushroom", 22, [])]:
        rows, classes = public.records(name)
        hamming = partial(ours, rows, "hamming", n_clusters=k)
        hamming(refine=True)  # Compile first.
        methods = {"`hamming`": hamming}
        for size in sizes:
            methods[f"`hamming`, `min_size={size}`"] = partial(hamming, min_size=size)
        methods["`hamming`, `refine=True`"] = partial(hamming, refine=True)
        methods["kmodes"] = partial(k_modes, rows, k)
        for method, run in methods.items():
            labels, seconds = timed(run)
            table.append([name, method, *scores(classes, labels), f"{seconds:.2f}"])
    points, classes = public.vectors("pendigits")
    euclidean = partial(ours, points, "euclidean", n_clusters=10)
    euclidean(refine=True)
    for method, run in {
        "`euclidean`": euclidean,
        "`euclidean`, `refine=True`": partial(euclidean, refine=True),
        "k-means": partial(KMeans(10, n_init=10, random_state=0).fit_predict, points),
    }.items():
        labels, seconds = timed(run)
        table.append(["pendigits", method, *scores(classes, labels), f"{seconds:.2f}"])
    pages.write("quality.md", "categorical", pages.table(HEADER, table))


def intrusions() -> None:
    rows, classes = public.records("kdd99")
    mc.cluster(rows[:3_000], "gower", radius=0.01)  # Compile first.
    result, seconds = timed(lambda: mc.cluster(rows, "gower", radius="auto"))
    peak = peak_gigabytes()
    runs = {f"`gower`, height {result.height} (default)": (result, seconds)}
    for height in (0.1, 0.05, 0.03):
        runs[f"cut at {height}"] = timed(partial(result.cut, height=height))
    labelled = {method: (it.labels, took) for method, (it, took) in runs.items()}
    for k in (len(set(classes)), runs["cut at 0.1"][0].n_clusters):
        labelled[f"k-prototypes, k = {k}"] = timed(partial(k_prototypes, rows, k))

    header = ["method", "clusters", *HEADER[4:6], "own a cluster", "mostly in own", "seconds"]
    table = []
    for method, (labels, took) in labelled.items():
        clusters, _, *quality = scores(classes, labels)
        table.append([method, clusters, *quality, *own_clusters(classes, labels), f"{took:.1f}"])
    summary = (
        f'`radius="auto"` chose {result.radius:g}, which leaves {result.n_leaders:,} leaders. '
        f"Peak memory was {peak:.1f} GB, the\nrows included."
    )
    pages.write("quality.md", "kdd99", f"{pages.table(header, table)}\n\n{summary}")


if __name__ == "__main__":
    intrusions()  # First, so that the peak memory is its own.
    categorical()

"""How well names are grouped, against TF-IDF + k-means, and what a million domains cost.

METRICCLUST_DATA=... python -m benchmarks.quality_names

It writes its tables into docs/quality.md and docs/performance.md.
"""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

import metricclust as mc
from benchmarks import pages
from benchmarks.measure import pairwise, peak_gigabytes, timed
from datasets import public


def ours(names: list[str], metric: str, **options: Any) -> np.ndarray:
    return mc.cluster(names, metric, **options).labels


def k_means(names: list[str], k: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 3)).fit_transform(names)
    return KMeans(k, n_init=3, random_state=0).fit_predict(vectors)


def quality(data: str, metric: str) -> str:
    """The metric at its default height; then it and its rivals, told the number of classes."""
    from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

    names, classes = map(list, zip(*public.table(data), strict=True))
    k = len(set(classes))
    methods = {
        f"`{metric}`, default height": partial(ours, names, metric),
        f"`{metric}`, `n_clusters={k}`": partial(ours, names, metric, n_clusters=k),
        f"`normalized-edit`, `n_clusters={k}`": partial(
            ours, names, "normalized-edit", n_clusters=k
        ),
        f"TF-IDF + k-means, k = {k}": partial(k_means, names, k),
    }
    rows = []
    for method, run in methods.items():
        run()  # Compile first.
        labels, seconds = timed(run)
        scores = adjusted_mutual_info_score(classes, labels), adjusted_rand_score(classes, labels)
        rows.append([method, len(set(labels)), *(f"{x:.3f}" for x in scores), f"{seconds:.2f}"])
    header = ["method", "clusters", "adjusted mutual information", "adjusted Rand", "seconds"]
    return pages.table(header, rows)


def mappings() -> str:
    """A rewrite is right if some row with the variant and some row with its canonical are one
    entity."""
    rows = []
    for data in ("company_names", "affiliations", "chicago_sites"):
        table = public.table(data)
        names = [row["name"].strip() for row in table]
        truth = [row["entity_id" if data == "company_names" else "entity"] for row in table]
        entities = defaultdict(set)
        for name, entity in zip(names, truth, strict=True):
            entities[name].add(entity)
        result = mc.cluster(names, "name")
        row = [data, *(f"{score:.3f}" for score in pairwise(truth, result.labels))]
        for mapping in (result.mapping(), result.mapping(accept_all=True)):
            right = [bool(entities[a] & entities[b]) for a, b in mapping.items() if a != b]
            row += [f"{len(right):,}", f"{np.mean(right):.1%}"]
        rows.append(row)
    header = [
        "set",
        "precision",
        "recall",
        "F1",
        "rewritten",
        "right",
        "with `accept_all`",
        "right",
    ]
    return pages.table(header, rows)


def million() -> str:
    names = public.lines("tranco_1m")
    mc.cluster(names[:50_000], "dns")  # Compile first.
    result, seconds = timed(partial(mc.cluster, names, "dns"))
    header = ["names", "clusters of two or more", "distances computed", "seconds", "peak GB"]
    counts = len(names), int(np.sum(result.sizes > 1)), result.n_distances
    row = [*(f"{count:,}" for count in counts), f"{seconds:.0f}", f"{peak_gigabytes():.1f}"]
    return pages.table(header, [row])


if __name__ == "__main__":
    pages.write("performance.md", "million", million())  # First, so that the peak is its own.
    pages.write("quality.md", "generated", quality("dga_families", "dns-shape"))
    pages.write("quality.md", "mappings", mappings())
    pages.write("quality.md", "firms", quality("company_names", "name"))

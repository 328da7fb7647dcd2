"""`warm`: compiling the kernels ahead of the jobs that would need them."""

import random
from collections.abc import Iterable
from typing import Any

from metricclust._core.errors import InputError
from metricclust._core.jit import always_compiling
from metricclust._core.packed import MANY
from metricclust._core.progress import bar
from metricclust.api import cluster
from metricclust.metrics import BUILT_IN, resolve
from metricclust.metrics.custom import metric as own_metric

_N_ITEMS = 1200


def warm(metrics: Iterable[str] = (), progress: bool = False) -> list[str]:
    """Compile the inner loops now, so that no later job waits for that. They are cached on disk.

    Args:
        metrics: The names of built-in metrics; by default all of them.
        progress: Draw a progress bar on standard error.

    Returns:
        The names of the metrics that are ready.

    Examples:
        >>> mc.warm(["jaro-winkler"])
        ['jaro-winkler']
    """
    wanted = [metrics] if isinstance(metrics, str) else list(metrics)
    names = [resolve(name).name for name in wanted] or list(BUILT_IN)
    if foreign := set(names) - set(BUILT_IN):
        raise InputError(f"only built-in metrics have loops to compile, not {min(foreign)}")
    with always_compiling(), bar("Compiling", len(names), progress) as advance:
        for name in names:
            for items, height in _samples(name):
                _exercise(items, name, height)
            advance(1)
        if not wanted:
            gap = own_metric(lambda a, b: abs(a - b), triangle=True)
            _exercise(list(range(0, 900, 3)), gap, 4)
    return names


def _exercise(items: list[Any], metric: Any, height: float | None) -> None:
    """A job for each route, and one against a model."""
    result = cluster(items, metric, height=height)
    result.summary()
    result.predict(items[:2])
    result.clusters.patterns_of(result.ids[:_N_ITEMS])
    few = items[:200]
    for max_memory in (1e9, 0):
        cluster(few, metric, n_clusters=1, max_memory=max_memory)
    cluster(few, metric, height=result.height, radius=result.height / 2, linkage="single")
    cluster(few, metric, n_clusters=min(result.n_leaders, 2), refine=True).update(items[200:240])
    cluster(few, metric, n_clusters=1, linkage="single")


def _samples(name: str) -> list[tuple[list[Any], float | None]]:
    """Items in close pairs, and a height that joins those. None is the metric's own."""
    rng, metric = random.Random(0), resolve(name)

    def texts(length: int, letters: str = "abcdefghijklmnopqrstuvwxyz") -> list[str]:
        stems = ["".join(rng.choices(letters, k=length)) for _ in range(_N_ITEMS)]
        return [stem + last for stem in stems for last in letters[:2]]

    if metric.takes == "distances":
        return []
    if metric.takes == "vector":
        points = [[rng.random() for _ in range(8)] for _ in range(_N_ITEMS)]
        return [(points, 0.01 if name == "cosine" else 0.3)]
    if metric.takes == "event":
        return [
            ([f"{text[:5]} took {at} ms in {text[5:]}" for at, text in enumerate(texts(9))], None)
        ]
    if metric.takes in ("record", "row"):
        return [([{"name": text, "age": at // 2} for at, text in enumerate(texts(9))], None)]
    many = [text for _ in range(MANY // _N_ITEMS // 2 + 1) for text in texts(9)]
    if metric.integer:
        return [(many, 1), (texts(9), 1), (texts(9), 2), (texts(150, "ACGT")[:300], 9)]
    hosts = [f"{text}.com" for text in texts(12)]
    if name != "dns":
        return [(hosts, None)]
    # Hundreds of suffixes are as many symbols, whose codes take a wider type.
    mixed = [f"{text}.{text[:2]}" for text in many]
    return [(hosts, None), (mixed, None)]

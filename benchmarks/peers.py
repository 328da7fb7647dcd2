"""The same jobs against the fastest usual way. Each side runs warm, in a process of its own."""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import metricclust as mc
from benchmarks import measure, pages
from datasets import logs, public
from metricclust.metrics.log import outcomes
from metricclust.metrics.log.metric import _reading
from metricclust.metrics.log.templates import messages

Tool = Callable[[Any], Any]
_ROWS = 1000


def ours(metric: str, items: Any, **options: Any) -> Any:
    return mc.cluster(items, metric, **options).labels


def our_pairs(names: list[str], within: int) -> Any:
    return mc.pairs(names, "edit", within).left


def our_logs(lines: list[str]) -> Any:
    for cached in (_reading, messages.words, outcomes.of_text):  # No run gains from the last.
        cached.cache_clear()
    result = mc.cluster(lines, "log")
    return result.labels, result.patterns


def _condensed(n: int, strip: Callable[[int, int], np.ndarray]) -> np.ndarray:
    """Only the upper triangle is computed, and no square matrix is held."""
    condensed, at = np.empty(n * (n - 1) // 2), 0
    for start in range(0, n, _ROWS):
        for offset, row in enumerate(strip(start, start + _ROWS), 1):
            condensed[at : at + len(row) - offset] = row[offset:]
            at += len(row) - offset
    return condensed


def _link(condensed: np.ndarray, cut: float, criterion: str = "distance") -> np.ndarray:
    import fastcluster
    from scipy.cluster.hierarchy import fcluster
    from scipy.spatial.distance import num_obs_y

    # `fastcluster.linkage` would copy the matrix first, even with preserve_input=False.
    tree = np.empty((num_obs_y(condensed) - 1, 4))
    fastcluster.linkage_wrap(len(tree) + 1, condensed, tree, fastcluster.mthidx["average"])
    return fcluster(tree, cut, criterion)


def cdist(
    texts: list[str], cut: float, criterion: str = "distance", hint: int | None = None
) -> Any:
    from rapidfuzz import distance, process

    dtype = np.uint8 if max(map(len, texts)) < 256 else np.uint16
    options = {"scorer": distance.Levenshtein.distance, "dtype": dtype, "score_hint": hint}

    def strip(start: int, stop: int) -> np.ndarray:
        return process.cdist(texts[start:stop], texts[start:], workers=-1, **options)

    return _link(_condensed(len(texts), strip), cut, criterion)


def sparse_product(texts: list[str], height: float) -> np.ndarray:
    from sklearn.feature_extraction.text import CountVectorizer

    def grams(text: str) -> list[str]:
        return [f"^^{text}$$"[at : at + 3] for at in range(len(text) + 2)]

    sets = CountVectorizer(analyzer=grams, binary=True, dtype=np.int16).fit_transform(texts)
    sizes = sets.getnnz(axis=1).astype(np.float32)

    def strip(start: int, stop: int) -> np.ndarray:
        shared = (sets[start:stop] @ sets[start:].T).toarray()
        return 1 - shared / (sizes[start:stop, None] + sizes[start:] - shared)

    return _link(_condensed(len(texts), strip), height)


def first_rows(points: np.ndarray, height: float) -> np.ndarray:
    from scipy.spatial.distance import pdist

    return _link(pdist(points[:20_000]), height)


def symscan(names: list[str], distance: int) -> Any:
    import symscan

    return symscan.get_neighbors_within(names, distance)


def drain(lines: list[str]) -> Any:
    from benchmarks.quality_logs import drain

    return drain(lines)


def tipping(lines: list[str]) -> Any:
    import tipping

    return tipping.parse(lines, return_templates=True, return_masks=False)


def parse_json(lines: list[str]) -> None:
    for line in lines:
        json.loads(line)


def json_lines() -> list[str]:
    return list(logs.generate(1_000_000, style="json"))


def tags() -> list[str]:
    """Molecular tags: random DNA, of which a fifth are copies with one letter misread."""
    rng = np.random.default_rng(0)
    letters = rng.integers(0, 4, (50_000, 12))
    letters[::5] = letters[1::5]
    letters[np.arange(0, 50_000, 5), rng.integers(0, 12, 10_000)] ^= 1
    return list(map("".join, np.array(list("ACGT"))[letters].tolist()))


def shuttle() -> np.ndarray:
    points, _ = public.vectors("shuttle")
    return (points - points.min(axis=0)) / np.ptp(points, axis=0)


class Job(NamedTuple):
    title: str
    load: Callable[[], Any]
    ours: Tool
    peers: dict[str, Tool]


def _edit(title: str, data: str, limit: int | None, peers: dict[str, Tool], **cut: int) -> Job:
    return Job(title, partial(public.lines, data, limit), partial(ours, "edit", **cut), peers)


MATRIX, PAIRS = "rapidfuzz `cdist` + fastcluster", "symscan, pairs only"
# fmt: off
JOBS = [
    _edit("20,000 domains, `edit`, height 3", "tranco_1m", 20_000,
          {MATRIX: partial(cdist, cut=3)}, height=3),
    _edit("1,000,000 domains, `edit`, height 2", "tranco_1m", None,
          {PAIRS: partial(symscan, distance=2)}, height=2),
    _edit("1,000,000 domains, `edit`, height 1", "tranco_1m", None,
          {PAIRS: partial(symscan, distance=1)}, height=1),
    _edit("300,000 domains, `edit`, height 3", "tranco_1m", 300_000,
          {PAIRS: partial(symscan, distance=3)}, height=3),
    _edit("20,000 domains, `edit`, the whole tree", "tranco_1m", 20_000,
          {MATRIX: partial(cdist, cut=100, criterion="maxclust")}, n_clusters=100),
    Job("394,310 Hadoop lines, `log`, with patterns", partial(public.lines, "Hadoop_full"),
        our_logs, {"Drain3": drain, "tipping": tipping}),
    Job("1,000,000 generated JSON lines, `log`, with patterns", json_lines,
        our_logs, {"`json.loads` alone": parse_json}),
    Job("58,000 Shuttle rows, radius 0.001, height 0.8", shuttle,
        partial(ours, "euclidean", radius=0.001, height=0.8),
        {"fastcluster, on 20,000 rows": partial(first_rows, height=0.8)}),
    Job("20,000 phishing domains, `jaccard`, height 0.4", partial(public.lines, "phishing", 20_000),
        partial(ours, "jaccard", height=0.4),
        {"sparse product + fastcluster": partial(sparse_product, height=0.4)}),
    _edit("5,000 amplicons, `edit`, height 10", "amplicons", 5000,
          {MATRIX: partial(cdist, cut=10)}, height=10),
    _edit("500 domains, `edit`, the whole tree", "tranco_1m", 500,
          {MATRIX: partial(cdist, cut=100, criterion="maxclust")}, n_clusters=100),
    Job("20,000 domains, `normalized-edit`, the whole tree",
        partial(public.lines, "tranco_1m", 20_000),
        partial(ours, "normalized-edit", n_clusters=100),
        {"our `edit`": partial(ours, "edit", n_clusters=100)}),
    Job("50,000 tags of 12 letters, `hamming`, height 1", tags, partial(ours, "hamming", height=1),
        {"our `edit`": partial(ours, "edit", height=1)}),
    Job("1,000,000 domains, `mc.pairs` under `edit`, within 2", partial(public.lines, "tranco_1m"),
        partial(our_pairs, within=2), {"symscan": partial(symscan, distance=2)}),
]
# fmt: on


def run(load: Callable[[], Any], tool: Tool) -> float:
    items = load()
    tool(items[: max(len(items) // 10, 500)])
    return measure.best_of_three(partial(tool, items))


def main(only: list[int]) -> None:
    """Given the numbers of some jobs, it runs those and leaves the docs alone."""
    rows = []
    for job in [JOBS[at] for at in only] or JOBS:
        seconds, peak = measure.isolated(run, job.load, job.ours)
        for name, peer in job.peers.items():
            their_seconds, their_peak = measure.isolated(run, job.load, peer)
            figures = [f"{seconds:.3f}" if seconds < 0.1 else measure.seconds(seconds)]
            figures += [f"{their_seconds:.3g}", f"**{their_seconds / seconds:.1f}×**"]
            rows.append([job.title, name, *figures, f"{peak:.2f}", f"{their_peak:.2f}"])
            print(*rows[-1], sep=" | ", flush=True)
    if not only:
        header = ["job", "peer", "seconds", "peer's", "speed-up", "peak GB", "peer's"]
        pages.write("performance.md", "machine", f"Measured on {pages.processor()}.")
        pages.write("performance.md", "peers", pages.table(header, rows, texts=2))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))

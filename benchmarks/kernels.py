"""What each route and each Levenshtein kernel buys: the job that it is for, with and without it.

One that gains less than 1.3 times on every job should be deleted.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

import metricclust as mc
from benchmarks import measure, pages
from datasets import public
from metricclust._core import jit
from metricclust.engine.linkage import planner, routes
from metricclust.engine.linkage.planner import Route
from metricclust.metrics.edit import corridor, lanes, levenshtein, segments
from metricclust.metrics.edit.sequences import SequenceSpace

Without = Callable[[], AbstractContextManager[Any]]


def without_route(route: Route) -> Without:
    def choose(*arguments: Any, **options: Any) -> planner.Plan:
        plan = planner.choose(*arguments, **options)
        left = [other for other in plan.routes if other != route] or [Route.PASSES]
        return planner.Plan(left, plan.max_links, plan.search)

    return lambda: patch.object(routes, "choose", choose)


def by_rapidfuzz(method: str) -> Without:
    def align(space: SequenceSpace, left: np.ndarray, right: np.ndarray, cutoff: float) -> Any:
        return space.align(left, right, cutoff).astype(np.int32)

    return lambda: patch.object(SequenceSpace, method, align)


@jit.helper
def _too_long(_masks: Any, _length: int, _codes: Any, _start: int, _stop: int) -> int:
    return levenshtein.TOO_LONG


_QUERY = jit.uncached(segments.query_kernel.py_func)  # It is compiled at its first call.


@contextmanager
def without_levenshtein() -> Iterator[None]:
    """The index then leaves every pair to the kernels for long sequences."""
    with (
        patch.object(levenshtein, "distance", _too_long),
        patch.object(segments, "query_kernel", _QUERY),
        by_rapidfuzz("pairs")(),
    ):
        yield


def mutated(length: int, count: int) -> list[str]:
    """Long sequences in families of 20, whose members are a few edits apart."""
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.integers(0, 4, (count // 20, length)), 20, axis=0)
    np.put_along_axis(rows, rng.integers(0, length, (count, 4)), rng.integers(0, 4, (count, 4)), 1)
    return ["".join("ACGT"[code] for code in row) for row in rows.tolist()]


def main() -> None:
    names, reads = public.lines("tranco_1m", 300_000), public.lines("amplicons", 20_000)
    long = mutated(5000, 4000)
    jobs: list[tuple[str, str, list[str], dict[str, Any], Without]] = [
        ("route: close pairs", "300,000 domains, height 3", names, {"height": 3},
         without_route(Route.CLOSE_PAIRS)),
        ("route: matrix", "15,000 domains, the whole tree", names[:15_000], {"n_clusters": 9},
         without_route(Route.MATRIX)),
        ("kernel: `levenshtein`", "300,000 domains, height 3", names, {"height": 3},
         without_levenshtein),
        ("kernel: `lanes`", "15,000 domains, the whole tree", names[:15_000], {"n_clusters": 9},
         lambda: patch.object(lanes, "LONGEST", -1)),
        ("kernel: `corridor`", f"{len(reads):,} amplicons, height 10", reads, {"height": 10},
         lambda: patch.object(corridor, "suits", lambda *_: False)),
        ("kernel: `diagonals`", "4,000 sequences of 5,000 letters, height 8", long, {"height": 8},
         by_rapidfuzz("_few_edits")),
    ]  # fmt: skip
    rows = []
    for part, job, items, options, without in jobs:

        def seconds(context: Without, items: Any = items, options: Any = options) -> float:
            with context():
                return measure.timed(lambda: mc.cluster(items, "edit", **options))[1]

        used, unused = measure.in_turns(2, lambda: seconds(ExitStack), lambda w=without: seconds(w))
        rows.append([part, job, *map(measure.seconds, (used, unused)), f"{unused / used:.1f}×"])
    header = ["part", "job under `edit`", "seconds", "without it", "gain"]
    pages.write("architecture.md", "kernels", pages.table(header, rows, texts=2))


if __name__ == "__main__":
    main()

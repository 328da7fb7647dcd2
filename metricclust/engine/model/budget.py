"""`max_calls`: the leaders that a number of distances can buy."""

import numpy as np

from metricclust._core.errors import InputError, MemoryBudgetError
from metricclust._core.packed import take
from metricclust._core.wording import argument
from metricclust.engine.distances import Distances, positions
from metricclust.engine.distinct import Distinct
from metricclust.engine.known import KnownDistances, remembering
from metricclust.engine.known.store import digest
from metricclust.engine.known.table import n_pairs
from metricclust.engine.leaders import drawing

#: Calls that check the distance before the work starts.
_CHECKS = 20
#: No route takes more calls than this many for each pair, and a few for its samples.
_PER_PAIR, _SAMPLES = 20, 2_000_000


def binds(n: int, max_calls: int | None) -> bool:
    """Whether a job of so many keys has to mind this budget."""
    return max_calls is not None and max_calls < _PER_PAIR * n_pairs(n) + _SAMPLES


def buys_all_pairs(n: int, max_calls: int) -> bool:
    return n_pairs(n) <= max_calls


def started(distances: Distances, max_calls: int, max_memory: float) -> Distances:
    """Checked if the budget allows that, and sure to compute no pair twice if it buys them all."""
    n = distances.size
    if buys_all_pairs(n, max_calls):
        if distances.direct is distances:
            distances = remembering(distances, KnownDistances(max_memory / 3))
        if not distances.remember_all():
            raise _too_large(n, max_calls)
    elif max_calls < n + _CHECKS:
        least = min(n + _CHECKS, n_pairs(n))
        raise InputError(f"{argument('max_calls')} must be at least {least:,} for {n:,} items")
    return distances if max_calls == n_pairs(n) else distances.checked()


def in_own_order(distinct: Distinct) -> Distinct:
    """Lists and dicts have no canonical order, but their content can give them one."""
    if distinct.keyed:
        return distinct
    digests = [digest(distinct.metric.encode(key)) or b"" for key in distinct.keys]
    return distinct.reordered(np.lexsort((np.array(digests), -distinct.counts)))


def draw(
    distances: Distances, weights: np.ndarray, max_calls: int, max_memory: float
) -> tuple[drawing.Drawn, Distances]:
    """Also the distances between the leaders, all of which are known."""
    n, left = distances.size, max_calls - _CHECKS
    # An output has each item's distance to its representative, if that is a small part.
    budget = left - n if left >= 8 * n else left
    n_leaders, tries = drawing.plan(n, budget)
    if 32 * n_leaders**2 + 12 * n * tries > max_memory:
        raise _too_large(n_leaders, max_calls)
    drawn = drawing.draw(distances, weights, budget)
    space = distances.space.metric.space(take(distances.space.keys, drawn.positions))
    among = remembering(Distances(space), KnownDistances(np.inf), saves=False)
    everyone = positions(len(drawn.positions))
    for row in everyone[::-1]:
        among.keep(np.full(row, row), everyone[:row], drawn.matrix[row, :row])
    among.direct.count = distances.calls
    among.remember_all()
    return drawn, among


def _too_large(n: int, max_calls: int) -> MemoryBudgetError:
    return MemoryBudgetError(
        f"{argument('max_calls', max_calls)} buys a matrix of {n:,} leaders, which is past "
        f"{argument('max_memory')}: raise that, or lower the calls"
    )

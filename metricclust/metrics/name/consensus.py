"""The spelling with the fewest edits to a cluster's members, which may be that of none."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from metricclust._core.errors import optional
from metricclust.metrics.name.folding import plain, words

_MOST_VOTERS = 50
_LONGEST_VOTER = 200


def median_function() -> Callable[..., Any]:
    return optional("Levenshtein", "the consensus spelling", "consensus").median


def spelling(keys: Sequence[str], counts: np.ndarray) -> str | None:
    spellings: dict[str, str] = {}
    votes: Counter[str] = Counter()
    for count, key in sorted(zip((-counts).tolist(), keys, strict=True)):
        if len(key) <= _LONGEST_VOTER:
            folded = " ".join(words(plain(key)))
            spellings.setdefault(folded, key)
            votes[folded] -= count
    if not votes:
        return None
    voters = dict(votes.most_common(_MOST_VOTERS))

    def cost(text: str) -> int:
        return sum(n * Levenshtein.distance(text, voter) for voter, n in voters.items())

    # The median is a greedy estimate, so a member may beat it.
    best = min(voters, key=cost)
    median = median_function()(list(voters), list(voters.values())).strip()
    consensus = min(best, median, key=cost)
    return spellings.get(consensus) or _cased_like(spellings[best], consensus)


def _cased_like(example: str, text: str) -> str:
    return text.upper() if example.isupper() else text if example.islower() else text.title()

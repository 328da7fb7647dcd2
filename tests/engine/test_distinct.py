import random

import pytest

from metricclust._core.keys import key_hashes
from metricclust.engine.distinct import dedupe


@pytest.mark.parametrize("numbers", [[], [-1, -2], range(9000)])  # -1 and -2 share a hash.
@pytest.mark.parametrize("repeats", [0, 3, 50_000])
def test_duplicates_are_found_whether_few_or_many(numbers, repeats):
    rng = random.Random(0)
    values = [*map(str, range(9000)), *numbers]
    values += rng.choices(values, k=repeats)
    rng.shuffle(values)
    distinct, places, keyed, hashes = dedupe(values)
    assert keyed and list(distinct) == list(dict.fromkeys(values))
    assert [distinct[place] for place in places] == values
    if len(numbers) > 2 or repeats > 3:  # Only what is mostly text, and seldom repeats, is hashed.
        assert hashes is None
    else:
        assert hashes.tolist() == key_hashes(distinct).tolist()

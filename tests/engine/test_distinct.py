import random

import pytest

from metricclust.engine.distinct import dedupe


@pytest.mark.parametrize("repeats", [0, 3, 50_000])
def test_duplicates_are_found_whether_few_or_many(repeats):
    rng = random.Random(0)
    values = [*map(str, range(9000)), -1, -2]  # The last two share a hash.
    values += rng.choices(values, k=repeats)
    rng.shuffle(values)
    distinct, places, keyed = dedupe(values)
    assert keyed and list(distinct) == list(dict.fromkeys(values))
    assert [distinct[place] for place in places] == values

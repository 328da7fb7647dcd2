"""The search by signatures finds every pair that trying all of them finds."""

from itertools import product

import numpy as np
import pytest
from rapidfuzz.distance import JaroWinkler

import metricclust as mc
from tests.examples import variants


@pytest.mark.parametrize("radius", [0, 0.03, 0.1, 0.15])
@pytest.mark.parametrize("length", [(0, 6), (8, 20), (60, 300)])
@pytest.mark.parametrize("among", [True, False])
def test_the_search_misses_no_pair(radius, length, among):
    keys = variants(120, length=length, alphabet="abcdefghié𝔸", edits=5)
    everyone = np.arange(len(keys), dtype=np.int32)
    rows, cols = (everyone, None) if among else (everyone[:50], everyone[50:])
    search = mc.metrics.JaroWinkler().space(keys).search(radius, rows, cols)
    found = [
        tuple(sorted(pair))
        for part in map(search, search.tasks)
        for pair in zip(part.left.tolist(), part.right.tolist(), strict=True)
    ]
    pairs = product(rows.tolist(), (rows if among else cols).tolist())
    close = [(i, j) for i, j in pairs if i < j and JaroWinkler.distance(keys[i], keys[j]) <= radius]
    assert sorted(found) == close != []

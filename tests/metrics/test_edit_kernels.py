"""The edit distance's own kernels give what rapidfuzz gives."""

import numpy as np
import pytest
from rapidfuzz import distance, process

import metricclust as mc
from metricclust.metrics.edit import lanes
from tests.examples import variants

WIDE = list(map(chr, range(0x4E00, 0x5200)))


def matrix(texts):
    return process.cdist(texts, texts, scorer=distance.Levenshtein.distance, dtype=np.int32)


@pytest.mark.parametrize("alphabet", ["ab", WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize(
    "lengths",
    [(0, 32), (0, 40), (30, 130), (lanes.LONGEST - 9, lanes.LONGEST + 9)],
    ids=["one band", "mostly one", "several", "too long"],
)
def test_blocks_of_any_shape(alphabet, lengths):
    count = 300 if lengths[1] < 200 else 30
    texts = [*variants(count, stems=count // 5, length=lengths, alphabet=alphabet), ""]
    space, expected = mc.metrics.Edit().space(texts), matrix(texts)
    rng = np.random.default_rng(0)
    for shape in [(0, 20), (20, 0), (1, 1), (3, 129), (129, 3), (40, 300)]:
        rows, cols = (rng.integers(0, len(texts), size, np.int32) for size in shape)
        assert np.array_equal(space.block(rows, cols), expected[np.ix_(rows, cols)])

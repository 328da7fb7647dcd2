"""The kernels and searches for sequences give what plainer ways give."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import distance, process

import metricclust as mc
from metricclust._core.jit import uncached
from metricclust.engine.distances import positions
from metricclust.metrics.edit import corridor, deletions, lanes
from metricclust.metrics.records import pigeonholes
from tests.examples import variants

WIDE = list(map(chr, range(0x4E00, 0x5200)))


def matrix(texts):
    return process.cdist(texts, texts, scorer=distance.Levenshtein.distance, dtype=np.int32)


@pytest.mark.parametrize("alphabet", ["ab", WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize(
    "lengths",
    [(0, 17), (0, 32), (0, 40), (30, 130), (lanes.LONGEST - 9, lanes.LONGEST + 9)],
    ids=["narrow lanes", "one band", "mostly one", "several", "too long"],
)
def test_blocks_of_any_shape(alphabet, lengths):
    count = 300 if lengths[1] < 200 else 30
    texts = [*variants(count, stems=count // 5, length=lengths, alphabet=alphabet), ""]
    space, expected = mc.metrics.Edit().space(texts), matrix(texts)
    rng = np.random.default_rng(0)
    for shape in [(0, 20), (20, 0), (1, 1), (3, 129), (129, 3), (40, 700)]:
        rows, cols = (rng.integers(0, len(texts), size, np.int32) for size in shape)
        assert np.array_equal(space.block(rows, cols), expected[np.ix_(rows, cols)])


@pytest.mark.parametrize("size", [64, 128, 512])
def test_blocks_are_the_same_with_registers_of_any_width(size, monkeypatch):
    monkeypatch.setattr(lanes, "_bytes_at_once", lambda _: size)
    monkeypatch.setattr(lanes, "fill_kernel", uncached(lanes.fill_kernel.py_func))
    texts = variants(700, stems=200, length=(0, 40), alphabet="abc")
    everyone = np.arange(len(texts), dtype=np.int32)
    assert np.array_equal(mc.metrics.Edit().space(texts).block(everyone, everyone), matrix(texts))


def searched(space, radius, rows, cols, kind):
    """The pairs of the space's search, which must be of this kind, and those of its block."""
    search = space.search(radius, rows, cols)
    assert isinstance(getattr(search, "candidates", search), kind)
    found = [
        (i, j, distance) if cols is not None or i < j else (j, i, distance)
        for task in search.tasks
        for i, j, distance in zip(*(part.tolist() for part in search(task)[:3]), strict=True)
    ]
    targets = rows if cols is None else cols
    block = space.block(rows, targets)
    close = [(rows[i], targets[j], block[i, j]) for i, j in np.argwhere(block <= radius)]
    return sorted(found), sorted(pair for pair in close if cols is not None or pair[0] < pair[1])


@given(st.lists(st.text("ab\0", max_size=6), min_size=2, max_size=60), st.integers(1, 40))
def test_one_edit_among_runs_copies_and_empty_texts(texts, per_task):
    space, everyone = mc.metrics.Edit().space([*texts, "abba"]), positions(len(texts) + 1)
    with patch.object(deletions, "_SYMBOLS_PER_TASK", per_task):
        for sides in [(everyone, None), (everyone[::3], everyone[1::3]), (everyone[:1], everyone)]:
            found, expected = searched(space, 1, *sides, deletions.OneEdit)
            assert found == expected


def test_many_copies_of_a_key_go_to_a_search_that_can_stop():
    space = mc.metrics.Edit().space(["copy"] * 2000)
    assert not isinstance(space.search(1, positions(2000), None), deletions.OneEdit)


@pytest.mark.parametrize("radius", [0, 1, 2.5])
@pytest.mark.parametrize("form", [str, tuple])
def test_hamming_goes_through_its_index(radius, form, monkeypatch):
    monkeypatch.setattr(pigeonholes, "_CANDIDATES_PER_TASK", 500)
    texts = ["", "a", *variants(1500, stems=200, length=(9, 14), alphabet="acg\0")]
    space, everyone = mc.metrics.Hamming().space(list(map(form, texts))), positions(len(texts))
    for sides in [(everyone, None), (everyone[::3], everyone[1::2])]:
        found, expected = searched(space, radius, *sides, pigeonholes.Candidates)
        assert found == expected != []


@pytest.mark.parametrize("name", ["edit", "dns"])
def test_an_extended_space_takes_new_symbols(name):
    old = [f"{text}.com" for text in variants(40, alphabet="abé.")]
    new = [f"{text}.github.io" for text in variants(150, stems=90, alphabet=WIDE)] + old[:5]
    metric, everyone = mc.metrics.resolve(name), positions(len(old) + len(new))
    extended, fresh = metric.space(old).extended(new), metric.space(old + new)
    assert np.array_equal(extended.block(everyone, everyone), fresh.block(everyone, everyone))
    found, expected = searched(extended, 0.25, everyone[40:], everyone[:40], object)
    assert found == expected != []


@given(
    st.sampled_from(["a", "ab", "acgt", "acgtnryswkmbdhv-"]),
    st.integers(0, corridor.MOST_EDITS),
    st.integers(),
)
def test_the_corridor_counts_the_edits_up_to_a_limit(alphabet, most, seed):
    texts = variants(15, stems=2, length=(0, 150), alphabet=alphabet, edits=25, seed=seed)
    # Paths along either edge of the corridor.
    texts += [texts[0][30:], texts[0][31:], texts[0][15:] + alphabet[0] * 15, ""]
    space, ends = mc.metrics.Edit().space(texts), np.indices((len(texts),) * 2, np.int32)
    planes = corridor.planes_of(space.codes[: space.offsets[-1]])
    found = corridor.pairs(planes, space.offsets, *ends.reshape(2, -1), most)
    assert np.array_equal(found, np.minimum(matrix(texts), most + 1).ravel())


def test_kept_targets_serve_only_the_columns_asked_for():
    space, everyone = mc.metrics.Edit().space(variants(400, stems=10)), positions(400)
    for cols in [everyone[20:], everyone[40:], everyone[10:], everyone[::2]]:
        found, expected = searched(space, 2, everyone[:10], cols, object)
        assert found == expected != []

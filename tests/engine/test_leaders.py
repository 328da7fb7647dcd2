import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from datasets import public
from metricclust.engine import reference
from metricclust.engine.leaders import blocks
from tests.examples import FORMS, Counting, edit, variants, words


def assert_plain(found, items, radius):
    indices, assignment, _ = reference.leaders(items, edit, radius)
    assert found.indices.tolist() == indices
    assert found.assignment.tolist() == assignment
    assert found.counts.tolist() == np.bincount(assignment).tolist()


@given(words, st.integers(0, 3))
def test_every_scan_gives_the_plain_scans_leaders(items, radius):
    for metric in FORMS.values():
        found = mc.leaders(iter(items), metric, radius)
        assert_plain(found, items, radius)
        assert found.distances.tolist() == [[edit(a, b) for b in found.items] for a in found.items]


@given(words, st.integers(0, 3))
def test_so_does_the_papers_pruning_and_each_counts_its_calls(items, radius):
    plain, pruned = Counting(edit), Counting(edit)
    found = reference.leaders(items, plain, radius)
    fewer = reference.pruned_leaders(items, pruned, radius)
    assert fewer[:2] == found[:2]
    assert sum(fewer.calls) <= pruned.calls <= plain.calls == sum(found.calls)


@pytest.mark.parametrize("form", FORMS)
def test_so_does_a_scan_of_many_blocks(form):
    items = variants(1200)
    assert_plain(mc.leaders(items, FORMS[form], 2), items, 2)


def test_so_does_a_stream_of_several_chunks():
    items = variants(40_000, stems=6, edits=2)
    assert_plain(mc.leaders(iter(items), "edit", 2), items, 2)


def test_so_does_a_scan_whose_cache_is_full():
    items = variants(800)
    found = mc.leaders(items, FORMS["declared"], 1, max_memory=20_000)
    assert_plain(found, items, 1)
    with pytest.raises(mc.MemoryBudgetError, match="max_memory"):
        _ = found.distances


def test_so_does_a_block_with_too_many_links(monkeypatch):
    monkeypatch.setattr(blocks, "_LINKS_PER_BLOCK", 50)
    items = variants(600, stems=3)
    assert_plain(mc.leaders(items, "edit", 2), items, 2)


def test_only_a_declared_metric_is_pruned():
    items = list(dict.fromkeys(variants(600)))
    naive, plain, declared = Counting(edit), Counting(edit), Counting(edit)
    reference.leaders(items, naive, 2)
    assert mc.leaders(items, plain, 2).n_distances == plain.calls == naive.calls + 1
    assert mc.leaders(items, mc.metric(declared, triangle=True), 2).n_distances == declared.calls
    assert declared.calls < 0.7 * naive.calls


def test_the_stages_compose_by_hand():
    items = variants(300)
    found = mc.leaders(items, "edit", radius=1)
    by_hand = mc.average_link(found.distances, found.counts).cut(height=4)[found.assignment]
    result = mc.cluster(list(dict.fromkeys(items)), "edit", height=4, radius=1, order="input")
    assert result.n_leaders == len(found.indices)
    assert np.array_equal(
        by_hand, mc.cluster(items, edit, height=4, radius=1, order="input").labels
    )


@pytest.mark.skipif(not public.present("mushroom"), reason="needs METRICCLUST_DATA")
def test_calls_on_mushroom():
    hamming = mc.metric(lambda a, b: sum(map(str.__ne__, a, b)), triangle=True)
    found = mc.leaders([tuple(row)[:-1] for row in public.table("mushroom")], hamming, 3)
    assert len(found.indices) == 148
    assert found.n_distances <= 70_000

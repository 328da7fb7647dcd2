"""Many texts are held in one buffer, with the results that a list gives."""

import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from datasets.names import generate
from metricclust._core import packed
from metricclust._core.keys import key_hashes
from metricclust._core.packed import PackedTexts
from metricclust._core.tally import stable_order, unique
from metricclust.metrics.edit.packing import pack

ODD = "ab.\n\0é𝔸\udc80"
texts = st.lists(st.lists(st.sampled_from(ODD), max_size=40).map("".join), max_size=12)
lines = texts.map(lambda some: [text.replace("\n", "") for text in some])


@given(texts | lines, texts, st.data())
def test_it_is_the_sequence_of_its_texts(some, more, data):
    held = PackedTexts.of(some)
    assert (list(held), len(held)) == (some, len(some))
    assert [held[at] for at in range(-len(some), len(some))] == some + some
    part = data.draw(st.slices(len(some)))
    assert list(held[part]) == some[part]
    rows = data.draw(st.lists(st.sampled_from(range(len(some))))) if some else []
    assert packed.take(held, np.array(rows, int)) == [some[row] for row in rows]
    assert list(packed.appended(held, more)) == some + more
    assert packed.appended(held, [1]) == [*some, 1]
    assert held.are_lines() == ("\n" not in "".join(some))


@given(texts | lines, texts | lines)
def test_its_symbols_are_those_of_a_list(some, more):
    ours, theirs = (pack(hold(more), pack(hold(some))) for hold in (PackedTexts.of, list))
    assert (ours.codes.tolist(), ours.symbols) == (theirs.codes.tolist(), theirs.symbols)
    assert ours.lengths.tolist() == theirs.lengths.tolist()


def test_its_hashes_are_the_librarys_at_every_length():
    rng = np.random.default_rng(0)
    some = [
        "".join(map(chr, rng.integers(0, top, n))) for n in range(70) for top in (128, 3000) * 9
    ]
    assert key_hashes(PackedTexts.of(some)).tolist() == key_hashes(some).tolist()


@given(st.lists(st.integers(-3, 3) | st.integers(-(2**62), 2**62)))
def test_sorting_is_numpys(numbers):
    values = np.array(numbers, np.int64)
    assert stable_order(values).tolist() == np.argsort(values, kind="stable").tolist()
    assert unique(values[:3], values[3:]).tolist() == sorted(set(numbers))


@pytest.mark.parametrize("odd", ["WWW.Ünï.example", "two\nlines"])
@pytest.mark.parametrize(
    ("metric", "height"), [("edit", 1), ("dns", 0.2), ("jaccard", 0.3), ("dns-shape", 0.1)]
)
def test_a_job_gives_what_it_gives_on_lists(metric, height, odd, tmp_path, monkeypatch):
    names = [odd, *generate(1200)]

    def job():
        mc.cluster(names[:1100], metric, height=height).save(tmp_path / "a.model")
        grown = mc.load(tmp_path / "a.model").update(names[1090:1110])
        grown.save(tmp_path / "b.model")
        model = mc.load(tmp_path / "b.model")
        found = [column.tolist() for column in model.predict(names, True)]
        return found, model.patterns, model.leader_items, model.dendrogram.merges.tolist()

    expected = job()
    monkeypatch.setattr(packed, "MANY", 1)
    monkeypatch.setattr("metricclust.engine.distinct.repeats", lambda _: False)
    assert job() == expected
    members = zipfile.ZipFile(tmp_path / "b.model").namelist()
    assert ("keys.txt" in members) == ("\n" not in odd) or metric == "dns-shape"
    assert ("derived-1.txt" in members) == (metric == "dns")


def test_a_users_metric_gets_lists(monkeypatch):
    class Own(mc.metrics.Edit):
        def space(self, keys):
            kinds.add(type(keys))
            return super().space(keys)

    kinds = set()
    monkeypatch.setattr(packed, "MANY", 1)
    mc.cluster(list(map(str, range(99))), Own(), height=1)
    assert kinds == {list}


@pytest.mark.parametrize("member", ["keys.txt", "derived-0.txt"])
@pytest.mark.parametrize("end", [b"", b"\nmore\n", b"\xff\n", b"\nmore"])
def test_lines_that_do_not_fit_are_refused(member, end, tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "MANY", 1)
    mc.cluster(["a.com", "b.org"], "dns").save(path := tmp_path / "a.model")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = members[member][:-1] + end
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(mc.ModelError, match="damaged"):
        mc.load(path)

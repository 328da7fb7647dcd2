import gzip
import json
import re
from html.parser import HTMLParser
from itertools import zip_longest

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform

import metricclust as mc
from metricclust.report.html import charts, members, packing, rows
from tests.shell import held_by

MARKUP = ["</script><b>x</b>", "<!--<script>", "<img src=x>", "caf\udcf7", "{title}"]


def written(result, tmp_path, **options):
    result.report(tmp_path / "report.html", **options)
    html = (tmp_path / "report.html").read_text("utf-8")
    return html, held_by(tmp_path / "report.html")


def tags(html):
    parser, found = HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(html)
    return found


def test_users_text_adds_no_markup(tmp_path):
    plain, marked = (mc.cluster(items, "edit", height=0) for items in (list("abcde"), MARKUP))
    html, data = written(marked, tmp_path, title="</title><i>", show={"<u>": MARKUP})
    assert tags(html) == tags(written(plain, tmp_path)[0])
    assert sorted(data["members"]["text"]) == sorted(MARKUP)
    assert tags(marked._repr_html_()) == tags(plain._repr_html_())
    assert "&lt;img src=x&gt;" in marked._repr_html_()


def test_past_the_limit_each_cluster_keeps_its_commonest_member(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "MAX_ITEMS", 310)
    points = [(n / 1000,) for n in range(500)] + [(10.0 * n,) for n in range(1, 301)]
    _, data = written(mc.cluster([*points, (0.25,)], "manhattan", height=1), tmp_path)
    assert data["clusters"]["held"] == [10, 1]  # The last value repeats.
    assert data["members"]["text"][0] == "0.25"
    assert "310 of 800 distinct items" in data["gaps"][0]
    assert sum(each["clusters"] for each in data["sizes"]) == 301
    assert sum(each["rows"] for each in data["sizes"]) == 801


def test_a_very_long_item_is_cut_between_lines_and_the_page_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "LONGEST_TEXT", 25)
    _, data = written(mc.cluster(["first line\nsecond line\nthird line"], "log"), tmp_path)
    assert data["members"]["text"] == ["first line\nsecond line\n… 10 more characters"]
    assert "only the start of 1 very long item" in data["gaps"][0]


@pytest.mark.parametrize("in_a_file", [False, True])
def test_every_line_is_held_as_it_was_written_less_its_credentials(tmp_path, in_a_file):
    texts = ["a\0b 7 \0", "café 12é x", "caf\udcf7 0x1F", "42", "no digits", "password=hunter{}"]
    texts[0] = "a b" if in_a_file else texts[0]  # A reader drops the NULs.
    lines = [f"2024-05-01 12:00:00 INFO {n} {texts[n % 6].format(n)}" for n in range(3000)]
    (tmp_path / "a.log").write_bytes("\n".join(lines).encode(errors="surrogateescape"))
    result = mc.cluster(mc.read(tmp_path / "a.log") if in_a_file else lines, "log")
    held = written(result, tmp_path)[1]["rows"]["lines"]
    expected = [re.sub(r"hunter\d+", "REDACTED", line) for line in lines]
    assert sorted(held["written"]) == sorted(expected)
    assert len(held["templates"]) == len(texts)


def test_the_limit_is_on_rows_and_not_on_their_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 5)
    result = mc.cluster(["job 1 done", "job 2 done"], "log", weights=[900, 100])
    assert written(result, tmp_path)[1]["rows"]["complete"]


def test_distances_are_to_the_representative(tmp_path):
    points = [(x,) for x in np.random.default_rng(0).permutation(100)[:40].tolist()]
    result = mc.cluster(points, "manhattan", height=8, min_size=3)
    found = written(result, tmp_path)[1]["members"]
    expected = zip(points, np.nan_to_num(result.distances).tolist(), strict=True)
    assert dict(zip_longest(found["text"], found["distance"], fillvalue=found["distance"][-1])) == {
        str(x): distance for (x,), distance in expected
    }


def test_a_mapping_is_offered_for_review_with_its_edits(tmp_path):
    result = mc.cluster(["a.example.com", "A.example.com"], "dns")
    assert written(result, tmp_path)[1]["review"] is None
    review = written(result, tmp_path, mapping={"a.example.com": "mine"})[1]["review"]
    assert [line[1] for line in review["lines"]] == ["canonical", "mine", "mine"]


def test_the_drawn_tree_is_the_dendrogram(tmp_path):
    points = [(x,) for x in np.random.default_rng(0).permutation(1000)[:30].tolist()]
    result = mc.cluster(points, "manhattan", n_clusters=3)
    drawn = written(result, tmp_path)[1]["tree"]
    leaves = [result.leader_items.index((int(text),)) for text, _ in drawn["leaves"]]
    expected = squareform(cophenet(result.dendrogram.to_scipy()))[np.ix_(leaves, leaves)]
    under = [[at] for at in range(30)]
    for a, b, height in drawn["merges"]:
        assert under[a][-1] + 1 == under[b][0]  # No lines cross.
        assert np.allclose(expected[np.ix_(under[a], under[b])], height)
        under.append(under[a] + under[b])
    assert len(under[-1]) == 30


def test_of_a_large_tree_whole_clusters_are_drawn(tmp_path):
    points = [(100 * group + at,) for group in range(50) for at in range(4)]
    drawn = written(mc.cluster(points, "manhattan", height=5), tmp_path)[1]["tree"]
    assert len(drawn["leaves"]) == charts.MAX_LEAVES
    assert len(drawn["merges"]) == 3 * len({label for _, label in drawn["leaves"]}) == 90


def test_data_that_is_compressed_in_parts_comes_back_whole(monkeypatch):
    monkeypatch.setattr(packing, "_ITEMS", 3)
    monkeypatch.setattr(packing, "_BYTES", 5)
    content = {"a": {"b": list(range(10)), "c": {}, "d": []}, "e": "ü\udc80" * 9, "f": {1: None}}
    assert json.loads(gzip.decompress(packing.gzipped_json(content))) == json.loads(
        json.dumps(content)
    )

import json
import re
from html.parser import HTMLParser

import numpy as np
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform

import metricclust as mc
from metricclust.report import page_data, tree

MARKUP = ["</script><b>x</b>", "<!--<script>", "<img src=x>", "caf\udcf7", "{title}"]


def written(result, tmp_path, **options):
    result.report(tmp_path / "report.html", **options)
    html = (tmp_path / "report.html").read_text("utf-8")
    return html, json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def tags(html):
    parser, found = HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(html)
    return found


def test_users_text_adds_no_markup(tmp_path):
    plain, marked = (mc.cluster(items, "edit", height=0) for items in (list("abcde"), MARKUP))
    html, data = written(marked, tmp_path, title="</title><i>", show={"<u>": MARKUP})
    assert tags(html) == tags(written(plain, tmp_path)[0])
    assert {c["pattern"] for c in data["clusters"]} >= {*MARKUP[:3], r"caf\xf7"}
    assert tags(marked._repr_html_()) == tags(plain._repr_html_())
    assert "&lt;img src=x&gt;" in marked._repr_html_()


def test_a_large_result_is_cut_down_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(page_data, "MAX_CLUSTERS", 20)
    monkeypatch.setattr(page_data, "MAX_LISTED", 5)
    points = [(n / 1000,) for n in range(500)] + [(10.0 * n,) for n in range(1, 301)]
    _, data = written(mc.cluster(points, "manhattan", height=1), tmp_path)
    assert len(data["clusters"]) <= 25
    assert f"leaves out {301 - len(data['clusters'])} clusters" in data["left_out"]
    assert len(data["clusters"][0]["members"]) == page_data.MAX_MEMBERS
    assert sum(each["clusters"] for each in data["sizes"]) == 301
    assert sum(each["rows"] for each in data["sizes"]) == 800
    assert "too large to read" in data["tree"]["note"]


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
    assert len(drawn["leaves"]) == tree.MAX_LEAVES
    assert len(drawn["merges"]) == 3 * len({label for _, label in drawn["leaves"]}) == 90

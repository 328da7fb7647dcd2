import re

import pytest
from rich.cells import cell_len

import metricclust as mc
from metricclust._core.wording import command_line
from metricclust.report import heights, overview, terminal

WORDS = ["aaaa", "aaab", "aabb", "abbb", "bbbb", "aaaa", "xyz"]
AWKWARD = [
    "\x1b[2Jwipe",
    "東京" * 90,
    "[bold]a[/bold] :smile:",
    "x" * 5000,
    "caf\udcf7",
    "a\nb",
    "",
]


def gathered(result, **columns):
    return result.facts(columns, values=True)


def test_the_summary():
    assert mc.cluster(["kiln", "kilt", "kiln", "ox", "yak"], "edit", height=1).summary(top=2) == (
        """\
5 rows, 4 distinct, in 3 clusters
Metric edit, height 1, radius 0: exact

cluster  rows  distinct  pattern
      0     3         2  kil<*>
                           kiln ×2, kilt ×1
      1     1         1  ox

These are the 2 largest. Not shown: 1 cluster with 1 row.

height    0  [1]  2  3
clusters  4    3  3  2"""
    )


@pytest.mark.parametrize(("metric", "height"), [("edit", 1), ("normalized-edit", 0.4)])
def test_counts_at_other_heights_are_those_of_a_new_run(metric, height):
    counts, _ = overview.nearby(gathered(mc.cluster(WORDS, metric, height=height)))
    assert counts[0][0] < height < counts[-1][0]
    assert counts == [(h, mc.cluster(WORDS, metric, height=h).n_clusters) for h, _ in counts]


def test_a_users_metric_and_a_large_job_are_not_linked_again(monkeypatch):
    own = mc.cluster([0, 1, 5, 9], lambda a, b: abs(a - b), height=2)
    assert own.summary().endswith("The tree was built no higher.")
    monkeypatch.setattr(heights, "_CHEAP_LEADERS", 3)
    assert mc.cluster(WORDS, "edit", height=1).summary().endswith("built no higher.")


def test_an_approximate_result_says_so():
    assert "mean distances within 2" in mc.cluster(WORDS, "edit", height=2, radius=1).summary()
    own = mc.cluster([0, 1, 5], lambda a, b: abs(a - b), height=2, radius=1)
    assert "approximate (2 leaders, no error bound)" in own.summary()


def test_the_suggested_min_size_splits_the_one_large_cluster():
    points = [(x,) for x in [*range(20), *range(100, 120), 10_000]]
    lumped = mc.cluster(points, "manhattan", n_clusters=2)
    size = int(re.search(r"min_size=(\d+)", lumped.summary())[1])
    with command_line():
        assert f"--min-size {size}" in terminal.summary(gathered(lumped), width=200)
    mended = lumped.cut(n_clusters=2, min_size=size)
    assert mended.sizes.tolist() == [20, 20]
    assert "Noise: 1 row" in mended.summary()
    assert "min_size" not in mc.cluster(["ping"] * 99 + ["x"], "edit", height=1).summary()


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("metric", ["normalized-edit", "log"])
def test_awkward_text_stays_visible_and_inside_the_width(metric, width):
    items = [*AWKWARD * 11, *(text + "!" for text in AWKWARD)]
    found = gathered(mc.cluster(items, metric), **{"odd\x07name": items})
    for view in terminal.summary, terminal.rare:
        lines = view(found, width=width).split("\n")
        assert all(line.isprintable() and cell_len(line) <= width for line in lines)
    text = terminal.summary(found, width=120)
    assert all(part in text for part in (r"\x1b[2Jwipe", r"\xf7", "[bold]a[/bold] :smile:"))


def test_colour_adds_nothing_but_colour(log, hosts):
    for view, result in (terminal.summary, log), (terminal.rare, log), (terminal.domains, hosts):
        coloured = view(gathered(result), color=True)
        plain = re.sub(r"\x1b\[[\d;]*m", "", coloured)
        assert plain != coloured
        assert plain.split() == view(gathered(result)).split()


def test_a_log_summary_counts_the_trouble_that_it_does_not_show(log):
    assert "(1 FATAL, 1 WARN)" in log.summary(top=2)
    assert "FATAL" in log.summary("severity").split("\n")[5]


def test_a_batch_and_a_saved_model_say_what_their_figures_are(tmp_path):
    result = mc.cluster(WORDS, "edit", height=1).update(["xyzz"])
    assert "1 row, 1 distinct, in 1 of the model's" in result.summary()
    assert "the model has seen 8" in result.summary()
    result.save(tmp_path / "model")
    assert mc.load(tmp_path / "model").summary().startswith("8 rows, 7 distinct")


@pytest.mark.parametrize("metric", ["edit", "dns", "log"])
@pytest.mark.parametrize("items", [[], ["solo"], ["a", "b"]])
@pytest.mark.parametrize("options", [{"height": 0}, {"height": float("inf"), "min_size": 2}])
def test_every_view_of_a_trivial_result(metric, items, options, tmp_path):
    result = mc.cluster(items, metric, **options)
    assert result.summary().startswith(str(len(items)))
    assert len(result.rare().smallest) == len(result.table()["size"]) == result.n_clusters
    assert len(result.to_frame()) == len(items)
    assert result._repr_html_().startswith("<div")
    result.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").endswith("</html>\n")


def test_a_lone_event_keeps_its_values():
    assert "<*>" not in mc.cluster(["r1=0x10 r2=0x2f"], "log").summary()

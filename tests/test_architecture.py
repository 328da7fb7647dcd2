"""The rules of docs/architecture.md."""

import graphlib
import sys
from pathlib import Path

import grimp

from tests.shell import held_by

METRIC = f"{Path(__file__).with_name('versions.py')}:Versions"


def test_a_new_metric_works_in_every_command_and_in_the_report(run, write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("a.csv", "host,release\na,v2.1.0\nb,v2.1.7\nc,v2.4.0\nd,v0.9.1\n")
    write("b.csv", "release,host\nv2.1.3,e\nv2.9.0,f\nv3.0.0,g\n")

    def command(words):
        return run(words, "--metric", METRIC)

    done = command(
        "cluster a.csv -c release -o - --report r.html --mapping n.csv --tree t --save m"
    )
    assert done.column("pattern") == ["2.1.<*>", "2.1.<*>", "2.4.0", "0.9.1"]
    assert "WARN" in held_by("r.html")["clusters"]["severity"]
    assert "WARN  v0.9.1" in command("cluster a.csv -c release --sort severity --top 1").out
    assert "Smallest clusters" in command("cluster a.csv -c release --rare").out
    assert command("predict m b.csv").column("cluster") == ["0", "-2", "-2"]
    assert "2 new" in command("update m b.csv --report r.html").out
    write("w.txt", "v2.1.0\n")
    assert command("match w.txt b.csv -c release --hits").column("host") == ["e"]
    assert "No violation" in command("check a.csv -c release").out

    assert "how many numbers count" in command("cluster --help").out
    command("cluster a.csv -c release --places 1 --save m")
    assert command("predict m b.csv").column("cluster") == ["0", "0", "-2"]


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("metricclust", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100

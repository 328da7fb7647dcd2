"""The metric that a job takes when none is named."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import metricclust as mc
from datasets import logs
from metricclust.estimator import LeaderAverageLink

HOSTS = [f"host{n}.example.com" for n in range(30)]
WORDS = [f"Ash and Elm {n} Ltd" for n in range(30)]
LOG = list(logs.generate(30))


@pytest.mark.parametrize(
    ("items", "name"),
    [
        *((list(logs.generate(30, style=s)), "log") for s in logs.STYLES if s != "bare"),
        (HOSTS, "dns"),
        (["https://example.com/a?b=1", "hxxp://a[.]net/b"], "dns"),
        (["notes.txt", "report.pdf", "java.util.List"], "normalized-edit"),
        (["ada@example.com", "bo@example.com"], "normalized-edit"),
        (["2025-03-04 10:00:00", "2025-03-04 11:00:00"], "normalized-edit"),
        (WORDS, "normalized-edit"),
        ([["a", "b"], ["a"]], "normalized-edit"),
        (np.array([[1], [2.5], [9]]), "euclidean"),
        (np.eye(3), "euclidean"),
        (pd.DataFrame({"a": [1, 2], "b": [3.0, 4]}), "euclidean"),
        (pd.DataFrame({"a": [1, 2], "b": [3.0, None]}), "gower"),
        (pd.DataFrame({"a": [1, 2], "b": pd.Categorical([3, 4])}), "gower"),
        (pd.DataFrame({"a": HOSTS}), "dns"),
        ([{"a": 1}, {"a": 2}], "gower"),
        ([("a", 1), ("b", 2)], "gower"),
        ([{1}, {2}], "jaccard"),
    ],
)
def test_in_python(items, name):
    result = mc.cluster(items)
    assert result.metric.name == name and f"Chose {name}, as " in result.summary()
    assert LeaderAverageLink().fit(items).clustering_.metric.name == name


def test_other_inputs():
    assert mc.cluster(iter(HOSTS)).sizes.sum() == len(HOSTS)
    assert mc.cluster(csr_array(np.eye(3))).metric.name == "cosine"
    assert mc.cluster([1, 2.5]).metric.name == "euclidean"
    assert mc.cluster([]).n_clusters == 0
    assert mc.match(["ledger.com"], ["legder.com"]).reasons == ["typo or swap"]
    assert "Chose log" in mc.diff(LOG, LOG).summary()


@pytest.mark.parametrize(
    ("file", "lines", "options", "name"),
    [
        ("a.txt", LOG, "", "log"),
        ("a.txt", LOG, "--show file --no-outcomes", "log"),
        ("a.jsonl", list(logs.generate(30, style="json")), "", "log"),
        ("a.json", [json.dumps([{"time": 1, "msg": "up"}])], "", "log"),
        ("a.jsonl", ['{"plan": "free", "seats": 1}'], "", "gower"),
        ("a.txt", ['{"plan": "free", "seats": 1}'], "", "gower"),
        ("a.log", ["Mar  4 10:00:00 dnsmasq[7]: query[A] a.com from ::1"], "", "dns"),
        ("a.log", ["#separator \\x09", "#fields\tts\tquery", "1741082400.5\ta.com"], "", "dns"),
        ("hosts", ["# Ads", "0.0.0.0 a.example.com"], "", "dns"),
        ("a.txt", ["1", "2.5", "-3"], "", "euclidean"),
        ("a.txt", ["02134", "02135"], "", "normalized-edit"),
        ("a.csv", ["x,y", "1,2", "3,4"], "", "euclidean"),
        ("a.csv", ["host,n", "a.com,1"], "", "gower"),
        ("a.csv", ["host,n", "a.com,1"], "--height 0.1", "gower"),
        ("a.csv", ["host,n", "a.com,1"], "-c host", "dns"),
        ("a.csv", ["host,n", "a.com,1"], "--weight-column n", "dns"),
        ("a.txt", ["host,n", "a.com,1"], "-c host --show n", "dns"),
        ("a.txt", ["1 asked a.com"], "--parse asked.(?P<query>.+)", "dns"),
        ("a.fa", [">a", "ACGT"], "", "normalized-edit"),
        ("a.txt", LOG, "--height 0.1", "normalized-edit"),
        ("a.txt", HOSTS, "--radius 0.1", "normalized-edit"),
        ("a.csv", ["first,last", "Ada,Quill"], "-c first -c last --height 0.1", "normalized-edit"),
    ],
)
def test_on_files(run, write, file, lines, options, name):
    done = run(f"cluster {options}", write(file, "\n".join(lines)))
    assert f"Metric {name}," in done.out and f"Chose {name}," in done.out, done.err


@pytest.mark.parametrize("n_hosts", [1800, 2000, 2200, 5000])
def test_the_order_of_the_rows_does_not_matter(write, n_hosts):
    rows = [f"h{n}.example.com" for n in range(n_hosts)] + [f"word {n}" for n in range(1000)]
    inputs = [rows, rows[::-1]]
    inputs += [mc.read(write(f"{n}.txt", "\n".join(each))) for n, each in enumerate(inputs)]
    assert len({mc.cluster(each, n_clusters=1).metric.name for each in inputs}) == 1


def test_the_names_of_other_libraries():
    for alias, name in {"Levenshtein": "edit", "jaro_winkler": "jaro-winkler"}.items():
        assert mc.cluster(["kiln", "kilt"], alias).metric.name == name
    assert mc.cluster([1, 2], "cityblock").metric.name == "manhattan"
    with pytest.raises(mc.InputError, match=r"scipy\.spatial\.distance"):
        mc.cluster([1, 2], "canberra")

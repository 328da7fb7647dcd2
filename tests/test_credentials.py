"""Models, reports and summaries hold no credentials, and no label changes for that."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import metricclust as mc
from metricclust._core.credentials import Credentials, Redactor
from metricclust._core.texts import Texts
from metricclust.io.series import SeriesTexts
from tests.shell import held_by

SECRET = "plumCrateViolet"
PEM_LINE = "MIIEvQIBADANBg" + SECRET + "kqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBA"
PLACES = [
    "to postgres://shop:{}@db.example.com/orders",
    "to redis://:{}@db:6379",
    "sent Authorization: Bearer {}",
    'sent {{"Authorization":["Basic {}"]}}',
    "sent Cookie: {}",
    "as user=ada password={} port=22",
    "with DB_PASSWORD={}, and more",
    'with password="{}" set',
    "with {{'client_secret': '{}'}}",
    'got "{{\\"apiKey\\":\\"{}\\"}}"',
    "got X-Api-Key: {}",
    "GET /a?access_token={}&page=2",
    "ran tool --token {} now",
    "ran curl -s -u ada:{} there",
    "ran ALTER USER ada PASSWORD '{}'",
    "read <password>{}</password>",
]


def hidden(text):
    return Redactor(Credentials())([text])[0]


def held(path):
    with zipfile.ZipFile(path) as model:
        return "".join(model.read(name).decode("utf-8", "replace") for name in model.namelist())


@pytest.mark.parametrize("column", [Texts, SeriesTexts.of])
@pytest.mark.parametrize("place", PLACES)
def test_just_the_credential_is_replaced(place, column):
    (found,) = Redactor(Credentials())(column([place.format(SECRET)]))
    assert found == place.format("REDACTED") == hidden(found)


@pytest.mark.parametrize(
    "secret",
    ["eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln", "AKIA" + "Q7" * 8, "ghp_" + "a1B" * 12, PEM_LINE],
)
def test_some_are_known_by_their_looks(secret):
    assert hidden(f"saw {secret}") == "saw REDACTED"


def test_a_credential_may_hold_punctuation_and_line_breaks():
    assert hidden('password=a;b,c&d e token="f g\\"h"') == 'password=REDACTED e token="REDACTED"'
    key = "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----"
    assert hidden(key.format("MIIE\nvQ==\n")) == key.format("REDACTED")


@pytest.mark.parametrize(
    "text",
    [
        "Failed password for ada from 192.0.2.1",
        "sudo: ada : TTY=pts/0 ; PWD=/home/ada ; USER=root",
        "token: expired, password=null, secret=****",
        '{"token": {"kind": "a"}}',
        "https://example.com:443/a@b",
        "ACGT" * 16,
        '{"signature": "ET MALWARE Beacon"} for the bearer to use',
    ],
)
def test_other_text_stays(text):
    assert hidden(text) == text


@pytest.mark.parametrize("metric", ["log", "normalized-edit", "name", "jaccard"])
@pytest.mark.parametrize("radius", [0, 0.05])
def test_nothing_that_is_passed_on_holds_one(run, write, metric, radius):
    lines = [
        f"2025-03-04 10:00:0{n} INFO {place.format(SECRET + 'abc'[n % 3] * (at % 2))}"
        for n in range(9)
        for at, place in enumerate(PLACES)
    ]
    job = f"cluster {write('a.log', chr(10).join(lines))} -m {metric} --radius {radius}"
    summary = run(f"{job} --save m --report r.html -o o.csv --top all").out
    assert "Redacted: 4 credentials" in summary or metric == "log"
    for text in (held("m"), json.dumps(held_by("r.html")), summary, run(f"{job} --rare").out):
        assert "crateviolet" not in text.lower()
    assert Path("o.csv").read_text().count(SECRET) >= len(lines)
    plain = run(f"{job} -o -").column("cluster")
    assert run("predict m a.log").column("cluster") == plain
    assert SECRET in run("show m a.log --cluster 0").out
    assert run("update m a.log").status == 0 and "crateviolet" not in held("m").lower()


def test_clusters_that_differ_only_in_a_credential_stay_apart(tmp_path):
    items = [f"password={word * 6}" for word in "abcdefgh"]
    result = mc.cluster(items, "edit", height=1)
    result.save(tmp_path / "m")
    assert "aaaaaa" not in held(tmp_path / "m")
    assert np.array_equal(mc.load(tmp_path / "m").predict(items), result.labels)


def test_a_model_keeps_what_else_to_redact(run, write):
    def lines(*users):
        return "\n".join(f"INFO {user} came from 10.0.{n}.1" for n in range(3) for user in users)

    write("a.log", lines("cust-ada"))
    run("cluster a.log -m log --save m --redact", r"cust-\w+", "--redact", r"10\.0\.0\.\d")
    assert run("predict m a.log --novel").rows == []
    run("update m --report r.html", write("b.log", "ERROR no tea for cust-bob"))
    assert not any(text in held("m") + str(held_by("r.html")) for text in ("-ada", "-bob", ".0.1"))
    assert "empty text" in run("cluster a.log --redact a*").error


@pytest.mark.parametrize("metric", ["gower", "hamming", "entity"])
def test_a_column_may_be_a_credential(run, write, metric):
    rows = [f"user{n % 4},{SECRET}{n % 3},town{n % 2}" for n in range(12)]
    write("a.csv", "\n".join(["user,password,town", *rows]))
    mapping = "--mapping map.csv" * (metric == "entity")
    done = run(f"cluster a.csv -m {metric} --save m --report r.html --show password {mapping} -o -")
    assert "crateviolet" not in (held("m") + json.dumps(held_by("r.html"))).lower()
    assert run("predict m a.csv").column("cluster") == done.column("cluster")


def test_a_comparison_holds_none(run, write):
    write("a.log", "INFO in as ada password=oldone\n" * 50)
    write("b.log", f"INFO in as ada password={SECRET}\n" * 50 + f"WARN token={SECRET} is weak\n")
    done = run("diff a.log b.log -m log --report r.html -o o.csv")
    assert done.status == 1 and "Redacted: 2 credentials" in done.out
    assert SECRET not in done.out + json.dumps(held_by("r.html"))
    assert SECRET in Path("o.csv").read_text()


@pytest.mark.parametrize("row", [lambda *cells: dict(zip("ab", cells, strict=True)), lambda *c: c])
def test_a_column_of_weight_0_is_not_saved(tmp_path, row):
    rows = [row(plan, SECRET) for plan in ("free", "team", "free")]
    weights = {"b": 0} if isinstance(rows[0], dict) else [1, 0]
    mc.cluster(rows, mc.metrics.Gower(weights=weights)).save(tmp_path / "m")
    assert SECRET not in held(tmp_path / "m")
    assert mc.load(tmp_path / "m").predict(rows).tolist() == [0, 1, 0]

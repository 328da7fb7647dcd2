"""A column on Polars gives what a list gives."""

import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metricclust._core.texts import Coded, Texts, expression
from metricclust.io.series import SeriesTexts
from metricclust.metrics.log import Log

PIECES = [
    *'ab1 \t\n\r\0"\\,=',
    "é",
    "e\u0301",
    "\u00a0",
    "\x1c",
    "\udcf7",
    "\ud83d",
    "٣",
    "\U0010ffff",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
OWN = expression(r"(?P<n>\d+|\b[a-z])(?P<rest>\s*\w)?")
USERS = [re.compile(source) for source in (r"(?P<n>\d|\s)$", r"(?P<n>a)(?=b)", r"(?i)(?P<n>A\w)")]


def plain(value):
    if isinstance(value, Coded):
        return plain(value.values), value.codes.tolist()
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(map(plain, value)) if isinstance(value, Texts | list | tuple) else value


OPERATIONS = {
    "items": lambda t: [t[at] for at in range(len(t))] + list(t[1:]),
    "take": lambda t: t.take(np.arange(len(t))[::-1]).put(np.array([0]), ["\udc80"]),
    "extended": lambda t: t.extended([["x"], t]).blank().concat("<", t.extended([t, ["y"]])),
    "tests": lambda t: (
        t.is_ascii(),
        t.contains("\\", "a,"),
        t.starts_with("a"),
        t.is_in(["", "a"]),
    ),
    "own": lambda t: (t.matches(OWN), t.extract(OWN), t.groups(OWN), t.without(OWN, 0)),
    "users": lambda t: [(t.matches(p), t.extract(p, "n"), t.groups(p)) for p in USERS],
    "all": lambda t: t.extract_all(expression(r"\d|a"), "+"),
    "parts": lambda t: (
        t.partition(","),
        t.partition(t.blank().concat("a")),
        t.lines(),
        t.count_of("a"),
    ),
    "ends": lambda t: (
        t.without_prefix(t.extract(expression("^a*"))),
        t.without_suffix(t),
        t.rstrip("\r\n"),
    ),
    "cleaned": lambda t: (t.cleaned(), t.replace('"', '""')),
    "json": lambda t: (t.escaped(), t.escaped().without(expression('^"|"\\Z'), 0).unescaped()),
    "coded": lambda t: (t.coded(), t.joined(np.arange(0, len(t), 2), "\n"), t.packed("\0")),
}


@pytest.mark.parametrize("operation", OPERATIONS)
@given(st.lists(TEXT, min_size=1, max_size=5))
def test_an_operation(operation, values):
    do = OPERATIONS[operation]
    assert plain(do(SeriesTexts.of(values))) == plain(do(Texts(values)))


@given(st.lists(st.text("ab é", max_size=4), min_size=1, max_size=6))
def test_the_operations_that_count_or_order_characters(values):
    def do(t):
        rows = np.arange(len(t))
        return (
            t.lengths(),
            t.cut(1, 3),
            t.cut(0, rows),
            t.least(rows % 2),
            bytes(t.table([t, t], ",")),
        )

    assert plain(do(SeriesTexts.of(values))) == plain(do(Texts(values)))


@given(st.binary(max_size=12) | st.sampled_from([b"\x1f\x8b\x08", "\U0010ffff\r".encode()]))
def test_lines_keep_their_bytes(data):
    expected = (data + b"\n").decode(errors="surrogateescape").replace("\r\n", "\n").split("\n")
    assert list(SeriesTexts.of_bytes(data, b"\n")) == expected[:-1]


PARTS = st.lists(st.sampled_from(["a", "b", " ", "ab", "\n"]), max_size=4).map("".join)


@pytest.mark.parametrize("held", [Texts, SeriesTexts.of])
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "<*>", "a<*>", "<*>b<*> <*>", "a<*>a"]), PARTS), min_size=1
    )
)
def test_captures_of_a_column_are_those_of_each_item(held, rows):
    patterns, items = map(list, zip(*rows, strict=True))
    found = Log().capture_columns(Coded.distinct(patterns), held(items))
    values = [[] if matched else None for matched in found.matched]
    for own, texts in found.places:
        for row, text in zip(own, texts, strict=True):
            values[row].append(text)
    assert values == list(map(Log.captures, patterns, items))


def test_a_job_on_a_list_does_not_import_polars(tmp_path):
    code = f"""if True:
        import sys, metricclust as mc
        lines = [f"2025-03-04 10:00:00 INFO job {{n}} user=a" for n in range(50_000)]
        result = mc.cluster(lines, "log")
        result.summary(show="user"), result.report({str(tmp_path / "r.html")!r}), result.period
        sys.exit("polars" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

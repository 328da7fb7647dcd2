import csv
import datetime
import gzip
import io
import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metricclust._core.errors import InputError
from metricclust.io import destinations, writers
from metricclust.io.writers import delimited

AWKWARD = st.text("a1=+-@' ,;\"\t\r\n.e", max_size=6)


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.tuples(AWKWARD, AWKWARD)), st.sampled_from(",\t"))
def test_cells_come_back_and_none_is_a_formula(rows, separator):
    file = io.BytesIO()
    writer = delimited.Delimited(file, {"a": {str}, "b": {str}}, separator)
    writer.write([[row[0] for row in rows], [row[1] for row in rows]])
    _, *read = csv.reader(io.StringIO(file.getvalue().decode(), newline=""), delimiter=separator)
    assert [tuple(map(delimited.unguard, row)) for row in read] == rows
    for cell in (cell.strip() for row in read for cell in row):
        assert not cell.startswith(("=", "@"))
        assert not (cell.startswith(("+", "-")) and set(cell[1:]) & set("a=@"))


@pytest.mark.parametrize("cell", ["-1", "+2.5", "-1,5", "-1e-3", "-", "a=b", "'quoted'"])
def test_harmless_cells_stay_as_they_are(cell):
    assert delimited.guard(cell) == cell


def test_a_terminal_gets_no_control_codes():
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    for make in (lambda *given: delimited.Delimited(*given, ","), writers.JSONLines):
        file = Terminal()
        make(file, {"\x1b[2J": {str}}).write([["\x1b[31m\x9b\x7f\u202e"]])
        assert all(line.isprintable() for line in file.getvalue().decode().split("\n"))


def test_a_stray_byte_stays_visible_in_every_format(run, write):
    parquet = pytest.importorskip("pyarrow.parquet")
    write("a.log", b"disk \xf7 full\n")
    for name in ("o.csv", "o.jsonl", "o.parquet"):
        assert "\\xf7" in run(f"cluster a.log -m log -o {name} --save m --tree t").out
    assert "disk \\xf7 full,0" in Path("o.csv").read_text()
    assert json.loads(Path("o.jsonl").read_text())["item"] == "disk \\xf7 full"
    assert parquet.read_table("o.parquet")["item"].to_pylist() == ["disk \\xf7 full"]


def test_json_records_come_back_as_they_were(run, write):
    records = [{"q": "=a", "n": {"x": [1, None]}}, {"q": "b", "ok": True, "size": 1.5}]
    write("a.jsonl", "\n".join(map(json.dumps, records)))
    out = run("cluster a.jsonl -c q -o - --output-format jsonl").out
    first, second = map(json.loads, out.splitlines())
    assert list(first)[:4] == ["line", "q", "n", "cluster"]
    assert (first["q"], first["n"]) == ("=a", {"x": [1, None]})
    assert (second["input_size"], second["size"]) == (1.5, 1)
    table = run("cluster a.jsonl -c q -o -")
    assert table.column("n") == ['{"x": [1, null]}', ""]
    assert table.column("ok") == ["", "true"]


def test_parquet_keeps_its_types(run):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.table(
        {
            "name": arrow.array(["kiln", None]).dictionary_encode(),
            "n": arrow.array([1, None], arrow.int8()),
            "at": arrow.array([1_700_000_000_123_456_789, None], arrow.timestamp("ns", "UTC")),
            "day": [datetime.date(2024, 1, 2), None],
            "tags": [["a"], []],
        }
    )
    parquet.write_table(table, "a.parquet")
    assert run("cluster a.parquet -c name -o b.parquet").status == 0
    written = parquet.read_table("b.parquet")
    assert written.select(table.column_names).equals(table)
    assert written["cluster"].to_pylist() == [0, None]
    assert run("cluster a.parquet -c name -o -").column("day") == ["2024-01-02", ""]


def test_compressed_tsv(run, write):
    run("cluster -o o.tsv.gz", write("a.txt", "a,b\n"))
    assert gzip.decompress(Path("o.tsv.gz").read_bytes()).split(b"\n")[1].startswith(b"1\ta,b\t0")


def test_a_failure_leaves_the_old_file(write):
    write("o.csv", "old")
    with pytest.raises(KeyboardInterrupt), destinations.opened("o.csv") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (os.listdir(), Path("o.csv").read_text()) == (["o.csv"], "old")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.txt", "is also an input"),
        ("--report link", "is also an input"),
        ("--mapping ./a.txt", "is also an input"),
        ("-o o.csv --clusters o.csv", "is also the target of --output"),
        ("-o - --tree -", "is also the target of --output"),
        ("--save no/such/m", "cannot write --save no/such/m"),
        ("--save -", "needs a file"),
        ("-o .", "is a folder"),
        ("-o o.ods", "use .csv"),
    ],
)
def test_bad_outputs_fail_before_the_input_is_read(run, write, options, message):
    os.symlink(write("a.txt", b"\x1f\x8b damaged"), "link")
    assert message in run(f"cluster a.txt {options}").error
    assert sorted(os.listdir()) == ["a.txt", "link"]


def test_standard_output_is_not_added_to_an_input(write, monkeypatch):
    with open(write("a.txt", "a\n"), "a") as file, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", file)
        with pytest.raises(InputError, match="standard output goes to an input"):
            destinations.check({"--output": "-"}, ["a.txt"])


def test_too_long_a_name_fails_before_the_work():
    with pytest.raises(InputError, match="cannot write --output"):
        destinations.check({"--output": "x" * 300}, [])


def test_a_stray_byte_in_a_name_reaches_parquet():
    parquet = pytest.importorskip("pyarrow.parquet")
    writers.write_table("a.parquet", None, {"a\udcf7": [1]})
    assert parquet.read_table("a.parquet").column_names == ["a\\xf7"]

"""The pieces of a file hold the rows of the whole, however small they are."""

import csv
import gzip
import io
import json
import random

import pytest

from datasets import logs
from metricclust import InputError
from metricclust.io import cutting, readers, source
from metricclust.io.options import Reading
from metricclust.metrics.log import Log


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 150)
    monkeypatch.setattr(cutting, "OVERLAP", 30)
    monkeypatch.setattr(cutting, "RUN_UP", 1)


def rows(pieces, reading):
    found = []
    for chunk in (chunk for piece in pieces for chunk in readers.read(piece, reading)):
        heads = () if chunk.heads is None else chunk.heads
        first = {row: chunk.lines[head] for row, head in enumerate(heads)}
        numbered = enumerate(zip(chunk.lines, chunk.records(), strict=True))
        found += [(line, first.get(row, line), cells) for row, (line, cells) in numbered]
    return found


@pytest.fixture
def cut(tmp_path, monkeypatch):
    def cut(name, content, size=37, **options):
        """The number of pieces."""
        monkeypatch.setattr(cutting, "PIECE", size)
        (path := tmp_path / name).write_bytes(content)
        whole, reading = source.Source(str(path)), Reading(**options)
        pieces = cutting.cut(whole, reading)
        assert rows(pieces, reading) == rows([whole], reading)
        return len(pieces)

    return cut


def table(seed, end="\n"):
    rng, text = random.Random(seed), io.StringIO()
    cells = ["plain", "Ċ\u0a0a\u0100 é", "a, b", 'say "so"', "", "one\ntwo", "a\n\nb c\nd", "x\ry"]
    body = [[rng.choice(cells), f"n{n}", rng.choice(cells)] for n in range(60)]
    body.insert(30, ["name", "id", "note"])
    csv.writer(text, lineterminator=end, quoting=csv.QUOTE_ALL).writerows([body[30], *body])
    return f"A title{end}{end}{text.getvalue()}"


@pytest.mark.parametrize(
    ("written", "read", "mark"),
    [
        ("utf-8", "utf-8", ""),
        ("utf-8", "utf-8", "\ufeff"),
        ("utf-16-le", "utf-16", "\ufeff"),
        ("utf-16-be", "utf-16", "\ufeff"),
        ("utf-16-be", "utf-16-be", ""),
        ("utf-32-be", "utf-32", "\ufeff"),
        ("gb18030", "gb18030", ""),
    ],
)
def test_a_table_with_a_title_and_line_breaks_in_its_cells(cut, written, read, mark):
    for seed, end in enumerate(["\n", "\r\n"]):
        content = (mark + table(seed, end)).encode(written)
        assert cut("in.csv", content, len(content) // 20, encoding=read) > 3


def test_rows_inside_a_cell_are_no_rows(cut):
    inner = "".join(f"{n},x\n" for n in range(60))
    content = "id,text\n" + f'{inner}a,"{inner}"\n' * 2 + inner
    assert cut("in.csv", content.encode(), 90, quotes="cells") > 1


@pytest.mark.parametrize("size", [5, 61])
def test_plain_lines(cut, size):
    lines = random.Random(0).choices(["a", "", "\ufeffb", "c\rd", "é\udcff", "e\r"], k=150)
    assert cut("in.txt", "\n".join(lines).encode(errors="surrogateescape"), size) > 1


@pytest.mark.parametrize("style", ["log4j", "spring", "syslog", "json"])
def test_stack_traces_stay_whole(cut, monkeypatch, style):
    monkeypatch.setattr(logs, "STATEMENTS", logs.STATEMENTS[-5:])
    content = "\n".join(logs.generate(50, style=style, traces=True)).encode()
    assert cut("app.log", content, 400, events=Log().events) > 3


def test_interleaved_events_stay_whole(cut):
    rng = random.Random(0)
    said = ["ERROR no", "\tat a.B.c(B.java:1)", "INFO up", "INFO up", "INFO up"]
    lines = [f"web-{rng.randrange(3)}  | {rng.choice(said)}" for _ in range(150)]
    assert cut("app.log", "\n".join(lines).encode(), 150, events=Log().events) > 3


def test_records_and_a_zeek_log_whose_fields_change(cut):
    records = [json.dumps({"n": n, f"k{n % 3}": "x"}) for n in range(60)]
    assert cut("in.jsonl", "\n".join(records).encode(), 100) > 3
    assert cut("in.json", ("[\n" + ",\n".join(records) + "\n]").encode(), 100) == 1
    body = "".join(f"{n}\tx\n" for n in range(120))
    assert cut("dns.log", f"#fields\ta\tb\n{body}#fields\tb\ta\n{body}".encode(), 100) > 1


def test_what_cannot_be_cut_stays_whole(cut):
    text = "".join(f"名前 {n}\n" for n in range(300))
    assert cut("in.txt.gz", gzip.compress(text.encode(), 0)) == 1
    assert cut("in.txt", text.encode("iso2022_jp"), encoding="iso2022_jp") == 1
    assert cut("in.txt", text.replace("\n", "\r").encode()) == 1


def test_a_fault_is_known_by_its_line_in_the_whole_file(cut):
    content = "name,id\n" + "a,1\n" * 300 + "a,1,2\n" + "b,2\n" * 100
    with pytest.raises(InputError, match="line 302: 3 cells"):
        cut("in.csv", content.encode(), 100)

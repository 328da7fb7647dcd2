"""No row is lost, and no cell that is only passed through is altered."""

import bz2
import datetime
import gzip
import json
import lzma
import random
import sys
import tracemalloc
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

import metricclust as mc
from metricclust.io import source
from metricclust.io.writers import xlsx

zstd = pytest.importorskip(f"{'compression' if sys.version_info >= (3, 14) else 'backports'}.zstd")

WORDS = [f"word{n}" for n in range(50)]
LINES = "".join(f"{word}\n" for word in WORDS).encode()
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
@pytest.mark.parametrize("padding", [0, 4, 200_000])
def test_every_stream_of_an_archive_is_read(write, items, pack, padding):
    packed = bytes(padding).join([pack(LINES), pack(b""), pack(LINES), b""])
    assert items(write("a", packed)) == WORDS * 2


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_a_damaged_later_stream_is_refused_at_its_line(write, items, pack):
    for second in (b"?" + pack(LINES)[1:], pack(LINES)[:9], b"rubbish"):
        with pytest.raises(mc.InputError, match="line 51: the archive is truncated or damaged"):
            items(write("a", pack(LINES) + second))


def test_zstandard_from_pzstd_and_with_a_long_window(write, items):
    skipped = b"\x50\x2a\x4d\x18\x04\0\0\0abcd"
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    long = packer.compress(LINES) + packer.flush()
    assert items(write("a", skipped + zstd.compress(LINES) + skipped + long)) == WORDS * 2


@pytest.mark.parametrize("separator", ",;|")
@pytest.mark.parametrize(
    "rows",
    [
        ["id,part", '1,"Brass elbow', "2,Valve", '3,Pipe 12"', "4,Tap"],
        ["part,n", '"Brass elbow,1', 'Pipe 12",2', "Tap,3"],
        ["id,part,note", '1,"Brass elbow', "2, Valve", " 3,Washer,x", '4,Pipe 12"', "5,Tap,x"],
        ["maker,part", '",Valve', '",Washer', "Acme,Tap"],
        ["a,b,c", 'x,"open,y', "x,v,y", "x,w,y", 'x,u,shut"', "x,t,y"],
    ],
)
def test_stray_quotes_join_no_rows(run, write, rows, separator):
    write("a.csv", "\n".join(rows).replace(",", separator))
    assert "line 2: a quote" in run("cluster a.csv -m hamming").error
    assert len(run("cluster a.csv -m hamming --quotes text -o -").rows) == len(rows) - 1
    assert len(run("cluster a.csv -m hamming --quotes cells -o -").rows) == 2


def test_nor_where_the_first_line_has_a_cell_too_many(run, write):
    write("a.csv", 'a,b\nx,"elbow, large\n' + "x,valve\n" * 9 + 'x,12"\n')
    assert "line 2: a quote" in run("cluster a.csv -m hamming").error


def test_nor_in_a_lone_column(run, write):
    write("a.csv", 'part\n"Brass elbow\nValve\nPipe 12"\nTap\n')
    assert "line 2: a quote" in run("cluster a.csv -c part").error


@pytest.mark.parametrize(
    "cell", ["12 Main St\nSpringfield, IL", "failed\n\tat a,b", "two\nlines", "buy\nnuts,bolts"]
)
def test_a_cell_of_several_lines_stays_one(write, items, cell):
    assert items(write("a.csv", f'id,note\n1,"{cell}"\n2,x\n'), "note") == [cell, "x"]


NUMBERS = ["1.10", "1700000000.123456789", "1E5", "-0", "1e999", "12345678901234567890123", "0.1"]


@pytest.mark.parametrize("form", ["{}", "[\n{}\n]"])
def test_json_numbers_come_back_as_they_were_written(run, write, form):
    cells = {f"n{at}": number for at, number in enumerate(NUMBERS)} | {"in": '{"a": [2.50]}'}
    fields = ", ".join(f'"{name}": {cell}' for name, cell in cells.items())
    write("a.json", form.format(f'{{"k": "a", {fields}, "half": "\\ud83d"}}'))
    assert (
        f'{fields}, "half": "\\ud83d"' in run("cluster a.json -c k -o - --output-format jsonl").out
    )
    assert cells.items() <= run("cluster a.json -c k -o -").rows[0].items()
    run("cluster a.json -c k -o a.parquet")
    row = pq.read_table("a.parquet").to_pylist()[0]
    assert (row["n0"], row["n1"], row["n5"]) == (1.1, NUMBERS[1], NUMBERS[5])


AWKWARD = {
    "price": pa.array([Decimal("12345678901234567.10"), None], pa.decimal128(20, 2)),
    "at": pa.array([1700000000123456789, None], pa.timestamp("ns")),
    "until": pa.array([253402300800000, None], pa.timestamp("ms")),
    "took": pa.array([1001, None], pa.duration("ns")),
    "clock": pa.array([1001, None], pa.time64("ns")),
    "nested": pa.array([{"at": [1]}, None], pa.struct({"at": pa.list_(pa.timestamp("ns"))})),
    "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.timestamp("ns"))),
    "blob": pa.array([b"\xff", None]),
    "single": pa.array([0.1, None], pa.float32()),
}


def test_parquet_columns_pass_through(run, write):
    table = pa.table({"name": ["bolt", "nut"], **AWKWARD})
    pq.write_table(table, "a.parquet")
    run("cluster a.parquet -c name -o b.parquet --save m")
    assert pq.read_table("b.parquet").select(table.column_names).equals(table)
    row = run("cluster a.parquet -c name -o -").rows[0]
    assert (row["price"], row["at"]) == ("12345678901234567.10", "2023-11-14 22:13:20.123456789")
    assert (row["until"][:11], row["clock"]) == ("10000-01-01", "00:00:00.000001001")
    assert "00.000000001" in row["nested"] and "00.000000001" in row["map"]
    assert '"price": 12345678901234567.10,' in run("predict m a.parquet --output-format jsonl").out

    pq.write_table(pa.table({"name": ["other", "bolt"], **AWKWARD}), "c.parquet")
    run("predict m c.parquet", write("d.csv", "name\nzebra\n"), "--novel", "-o", "e.parquet")
    assert pq.read_table("e.parquet").select(list(AWKWARD)).equals(pa.table(AWKWARD))


def test_old_parquet_times_do_not_wrap_round(run):
    table = pa.table({"name": ["a"], "until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True)
    assert run("cluster a.parquet -c name -o -").column("until")[0].startswith("9999-12-31")


def test_a_footer_that_counts_no_rows_is_not_believed(write, items):
    pq.write_table(pa.table({"name": WORDS}), "a.parquet", row_group_size=20)
    count = b"\x16" + bytes([2 * len(WORDS)]) + b"\x19"  # As Thrift writes it.
    write("a.parquet", Path("a.parquet").read_bytes().replace(count, b"\x16\0\x19"))
    assert pq.read_metadata("a.parquet").num_rows == 0
    assert items("a.parquet") == items(write("b", lzma.compress(Path("a.parquet").read_bytes())))
    assert items("a.parquet") == WORDS


ZEEK = (
    "#separator \\x09\n#fields\tts\tquery\tanswers\n#types\ttime\tstring\tset[string]\n"
    "1521911720.5\tb\\xc3\\xbccher.de\tb,a\\x2cc\n1521911721.5\t\\x2d\t(empty)\n2\ta\\\\x41\t-\n"
)


@pytest.mark.parametrize("name", ["dns.log", "dns.tsv", "dns.csv", "dns.json"])
def test_zeek_is_decoded_under_any_name_and_written_as_it_came(run, write, items, name):
    assert items(write(name, ZEEK), "query") == ["bücher.de", "-", "a\\x41"]
    assert items(name, "answers", metric="jaccard") == [{"b", "a,c"}]
    assert run(f"cluster {name} -c query -o -").column("query")[0] == "b\\xc3\\xbccher.de"


@pytest.mark.parametrize("time", ["1521911720.865716", "1521911720.50", '"2018-03-24T17:15:20Z"'])
def test_zeeks_json_has_a_clock(run, write, time):
    write("dns.log", f'{{"ts": {time}, "uid": "C1", "query": "a.com"}}')
    assert run("cluster dns.log -c query --clusters -").column("first_seen") == [
        "2018-03-24 17:15:20"
    ]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_several_sheets_are_one_input(run):
    sheets = {
        "Jan": [["name", "n"], ["Acme", "#N/A"]],
        "Feb": [["Title"], ["n", "name"], [2, "Bolt"]],
    }
    workbook(**sheets, Mar=[["firm"], ["Cog"]]).save("a.xlsx")
    rows = run("cluster a.xlsx -c name --sheet jan --sheet Feb -o -").rows
    assert [list(row.values())[:4] for row in rows] == [
        ["Jan", "2", "Acme", "#N/A"],
        ["Feb", "3", "Bolt", "2"],
    ]
    assert "sheet Mar has no column" in run("cluster a.xlsx -c name --sheet Jan --sheet Mar").error


def test_a_merged_cell_holds_for_its_rows_and_a_merged_title_stays_one(items):
    rows = [[], [None, "Firms"], [None, "name", "n"], [None, "Acme", 1], [None, None, 2]]
    book = workbook(Jan=rows)
    book["Jan"].merge_cells("B2:C2")
    book["Jan"].merge_cells("B4:B5")
    book.save("a.xlsx")
    assert items("a.xlsx", metric="gower") == [("Acme", 1), ("Acme", 2)]


def test_so_it_does_in_opendocument(items):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    rows = [
        cell("n") + cell("name"),
        cell("a") + cell("Acme", ' table:number-rows-spanned="2"'),
        cell("b") + "<table:covered-table-cell/>",
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("table", "office", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table {spaces} table:name="S">{body}</table:table>')
    assert items("a.ods", "name") == ["Acme", "Acme"]


def test_text_reaches_a_workbook_as_text(run, write):
    texts = ["+44 20 7946 0000", "02134", "=1+1", "#N/A", " a\r\n\x1b ", "_x0041_", "<r>&</r>", "1"]
    write("a.jsonl", "\n".join(json.dumps({"k": "a", "text": text}) for text in texts))
    assert run("cluster a.jsonl -c k -o a.xlsx --clusters c.xlsx").status == 0
    _, *rows = (
        CalamineWorkbook.from_path("a.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert [row[2] for row in rows] == texts
    assert {cell.data_type for cell in openpyxl.load_workbook("a.xlsx").active["C"]} == {"s"}


def test_other_cells_keep_their_types_in_a_workbook(run, write):
    cells = [0.1 + 0.2, 7, True, datetime.datetime(2024, 1, 2, 3, 4)]
    pq.write_table(pa.table({"k": ["a"], "id": [2**62], "x": cells[:1]}), "a.parquet")
    workbook(S=[["k", "n", "on", "at"], ["a", *cells[1:]]]).save("b.xlsx")
    run("cluster a.parquet b.xlsx -c k -o o.xlsx")
    _, first, second = openpyxl.load_workbook("o.xlsx").active.values
    assert (*first[3:5], *second[5:8]) == (str(2**62), *cells)


def test_what_a_sheet_cannot_hold_is_not_cut_off(run, write, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 21)
    run("cluster -o a.xlsx", write("a.txt", LINES))
    sheets = openpyxl.load_workbook("a.xlsx")
    assert [row[1] for sheet in sheets for row in list(sheet.values)[1:]] == WORDS
    assert "40,000 characters" in run("cluster -o b.xlsx", write("b.txt", "x" * 40_000)).error
    assert not Path("b.xlsx").exists()


def rare_keys(count):
    rng = random.Random(0)
    return [{"name": rng.choice(WORDS), f"key{n}": n, f"key{n // 2}": "x"} for n in range(count)]


@pytest.mark.parametrize(
    "options",
    ["-c name -o o.csv", "-c name -o o.parquet", "-c name -o o.jsonl", "-m jaccard --ignore name"],
)
def test_rare_keys_take_memory_by_the_size_of_the_file(run, write, options):
    peaks = []
    for count in (300, 3000):  # The first run loads and compiles.
        write("a.jsonl", "\n".join(map(json.dumps, rare_keys(count))))
        tracemalloc.start()
        assert run(f"cluster a.jsonl --height 0 --top 1 {options}").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 8 * 3000 * 3000 / 2


def test_no_rare_key_is_lost(run, write):
    records = rare_keys(400)
    write("a.jsonl", "\n".join(map(json.dumps, records)))
    run("cluster a.jsonl -c name -o o.parquet")
    tables = run("cluster a.jsonl -c name -o -").rows, pq.read_table("o.parquet").to_pylist()
    for record, *rows in zip(records, *tables, strict=True):
        for row in rows:
            row |= json.loads(row.get("other_fields") or "{}")
            kept = {name: str(row[name]) for name in row if name.startswith("key") and row[name]}
            assert kept == {name: str(record[name]) for name in record if name != "name"}


@pytest.mark.parametrize("metric", ["gower", "hamming"])
def test_records_of_rare_keys_are_compared_as_a_table_would_be(run, write, items, metric):
    records = [record | {"size": n % 7} for n, record in enumerate(rare_keys(400))]
    write("a.jsonl", "\n".join(map(json.dumps, records)).replace('"x"', "0"))
    result = mc.cluster(mc.read("a.jsonl"), metric, n_clusters=9)
    assert result.metric.sparse and max(map(len, result.clusters.leader_keys)) == 4
    rows = [{name: item[name] for name in result.metric.columns} for item in result.items]
    table = mc.cluster(rows, metric, n_clusters=9).metric
    assert not table.sparse
    space = result.metric.space(result.metric.prepare(result.metric.fold(result.items)))
    left, right = (random.Random(side).sample(range(400), 50) for side in range(2))
    expected = [table(rows[a], rows[b]) for a, b in zip(left, right, strict=True)]
    assert space.pairs(np.array(left), np.array(right)).tolist() == expected
    assert [space.one(a, b) for a, b in zip(left, right, strict=True)] == expected
    result.save("m")
    assert list(map(int, run("predict m a.jsonl").column("cluster"))) == result.labels.tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block", [1, 3, 1000])
def test_a_live_pipe_may_arrive_in_any_pieces(run, monkeypatch, encoding, block):
    mc.cluster(["é"], "edit", height=0).save("m")
    monkeypatch.setattr(source, "BLOCK", block)
    done = run(f"predict m - --encoding {encoding}", stdin="é\r\n東京\n\né".encode(encoding))
    assert done.column("item") == ["é", "東京", "", "é"]


def test_novel_rows_keep_a_type_that_arrow_cannot_take_from(run, write):
    pytest.importorskip("pyarrow", "21")  # Earlier ones cannot write the type.
    names = pa.array(["kiln", "zebra", "kiln", "yak"], pa.string_view())
    pq.write_table(pa.table({"name": names}), "a.parquet")
    run("cluster --save m", write("a.txt", "kiln\n"))
    run("predict m a.parquet --novel -o o.parquet")
    assert pq.read_table("o.parquet")["name"].to_pylist() == ["zebra", "yak"]
    assert "compressed already" in run("predict m a.parquet -o o.xlsx.gz").error

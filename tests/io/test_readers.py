import bz2
import csv
import gzip
import io
import json
import lzma
import random
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from metricclust._core.errors import InputError
from metricclust.io import readers, source, text
from metricclust.io.options import Reading
from metricclust.rows import selection

NAMES = ["Acme, Inc.", "Müller GmbH", "NA", "007"]
CLEAN = 'id,name,city\n1,"Acme, Inc.",Rome\n2,Müller GmbH,Bonn\n3,NA,\n4,007,Bath\n'
SEMICOLONS = "id;name;price\n1;Acme, Inc.;1,5\n2;Müller GmbH;2,5\n3;NA;3,5\n4;007;4,5\n"

TABLES = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeffname,id\n" + "".join(f'"{name}",1\n' for name in NAMES),
    "no final newline": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "title": "Name,,\n,,\n" + CLEAN,
    "details": "# Exported: today\nSource,ledger\n" + CLEAN,
    "header in capitals": CLEAN.replace("name", " NAME "),
    "blank rows": CLEAN.replace("\n2", "\n\n  \n2") + ",,\n,,\n",
    "spaces": CLEAN.replace(',"', ', "').replace('",', '" ,').replace(",M", ",  M"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "short rows": CLEAN.replace("NA,", "NA"),
    "decomposed": CLEAN.replace("ü", "u\u0308").replace("r G", "r\u00a0G"),
    "one column, unquoted": "name\n" + "\n".join(NAMES),
    "fenced": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_a_table_as_people_save_it(write, items, content):
    assert items(write("a.csv", content), "name") == NAMES


def chunks(path, **reading):
    return list(readers.read(source.Source(path), Reading(**reading)))


CELLS = st.text('ab ,;\t"\n\r', max_size=5)


@settings(derandomize=True, max_examples=100, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(CELLS, CELLS), max_size=6), st.sampled_from(",;\t"), st.integers(1, 9))
def test_reads_what_the_csv_module_writes_in_blocks_of_any_size(
    write, monkeypatch, rows, separator, block
):
    monkeypatch.setattr(source, "BLOCK", block)
    rows = [[f"row{at}", *row] for at, row in enumerate(rows)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([["id", "a", "b"], *rows])
    read = chunks(write("a.csv", buffer.getvalue()), separator=separator, columns=("id",))
    assert [list(row.values()) for chunk in read for row in chunk.records()] == rows


def test_a_row_is_known_by_the_line_that_it_starts_on(write):
    (chunk,) = chunks(write("a.csv", 'Title\n\na,b\n"x\ny",1\n\nz,2\n'), columns=("a",))
    assert (list(chunk.lines), chunk.columns["a"]) == ([4, 7], ["x\ny", "z"])


def test_stray_quotes_in_a_tsv_swallow_no_rows(write, items):
    names = ['"open', "plain", '"Big" Joe', '12" disc', '"last']
    content = "name\tn\n" + "".join(f"{name}\t1\n" for name in names)
    assert items(write("a.tsv", content), "name") == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + '5,"open,x\n6,b,c\n', "line 6: a quote opens"),
        (CLEAN + "5,Foo, Ltd.,Oslo\n", "line 6: 4 cells, but the header has 3"),
        (CLEAN.encode("cp1252"), "line 3: this is not utf-8 text.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (CLEAN.replace("name", "names"), "did you mean 'names'.*columns are id, names, city"),
        (CLEAN.replace("city", "name"), "columns are id, name_2, name_3"),
    ],
)
def test_a_faulty_table_gets_its_cause(write, items, content, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        items(write("a.csv", content), "name")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(write, items, encoding):
    path = write("a.csv", CLEAN.encode(encoding))
    assert items(path, "name", reading={"encoding": encoding}) == NAMES


def test_a_header_is_found_without_named_columns(write, items, capsys):
    path = write("a.csv", "Report,,\n\nDetails,,Values\nkind,x,y\na,1,2\nb,3,4\n")
    assert items(path, metric="gower") == [("a", 1, 2), ("b", 3, 4)]
    assert capsys.readouterr().err.count("took line 4 as the header") == 1


def test_a_first_row_of_numbers_is_not_taken_for_a_header(write, items):
    path = write("a.csv", "1,2\n3,4\n")
    with pytest.raises(InputError, match="--no-header"):
        items(path, metric="euclidean")
    assert items(path, metric="euclidean", reading={"header_row": 0}) == [(1, 2), (3, 4)]
    assert items(path, metric="euclidean", reading={"header_row": 1}) == [(3, 4)]


@pytest.mark.parametrize("content", ["a.com\nb.com\n", "red,2\nblue,3\n", "y,n\nn,n\ny,y\n"])
def test_nor_is_other_data(write, items, content):
    with pytest.raises(InputError, match="line 1: the first row looks like data"):
        items(write("a.csv", content), metric="hamming")


def test_a_lone_column_needs_no_name(write, items):
    assert items(write("a.csv", 'name\n"Acme, Inc."\nBolt\n')) == ["Acme, Inc.", "Bolt"]


def test_an_unnamed_index_is_not_compared(write, items):
    assert items(write("a.csv", ",x,y\n0,5,6\n1,7,8\n"), metric="euclidean") == [(5, 6), (7, 8)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block", [1, 7, 1000])
def test_lines(write, items, monkeypatch, end, block):
    monkeypatch.setattr(source, "BLOCK", block)
    content = end.join(["\ufeff red\u00a0fox ", "", "cafe\u0301", "a,b"])
    assert items(write("a.txt", content)) == ["red fox", "café", "a,b"]


def test_only_a_line_end_ends_a_line(write):
    (chunk,) = chunks(write("a.txt", "a\rb\nc\x0bd\u2028e\nf\n"))
    assert list(chunk.columns["item"]) == ["a\rb", "c\x0bd\u2028e", "f"]


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", data)
    return buffer.getvalue()


def zstd(data):
    home = "compression" if sys.version_info >= (3, 14) else "backports"
    return pytest.importorskip(f"{home}.zstd").compress(data)


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
PACKERS |= {"zip": zipped, "zst": zstd}


@pytest.mark.parametrize("suffix", PACKERS)
def test_archives(write, items, suffix):
    packed = PACKERS[suffix](CLEAN.encode())
    assert items(write(f"a.CSV.{suffix}", packed), "name") == NAMES
    assert items(write("misnamed", packed), "name") == NAMES
    with pytest.raises(InputError, match=r"cut.csv.*truncated"):
        items(write(f"cut.csv.{suffix}", packed[:-12]), "name")


def test_a_truncated_archive_names_the_line_where_it_ends(write, items):
    packed = gzip.compress(b"line\n" * 100, compresslevel=0)
    with pytest.raises(InputError, match="line 91: the archive is truncated"):
        items(write("a.gz", packed[: packed.index(b"line") + 452]))


def test_binary_files_are_refused(write, items):
    for content in (random.Random(0).randbytes(5000), "a\nb\nc\n".encode("utf-16-le")):
        with pytest.raises(InputError, match="line 1: this is a binary file"):
            items(write("a.txt", content))


def test_padding_and_control_codes_do_not_make_a_log_binary(write, items):
    assert items(write("a.txt", "\0" * 5000 + "first\nsecond\n")) == ["first", "second"]
    assert len(items(write("b.txt", "8=FIX\x019=12\x0135=A\n" * 2))) == 2


def test_long_items_and_lines_are_refused(write, items, monkeypatch):
    with pytest.raises(InputError, match="line 2: the item is 1,000,001 characters long"):
        items(write("a.txt", "a\n" + "x" * (selection.MAX_ITEM + 1)))
    monkeypatch.setattr(source, "BLOCK", 10)
    monkeypatch.setattr(text, "MAX_LINE", 50)
    with pytest.raises(InputError, match="line 3: the line is over 50"):
        items(write("a.txt", "a\nb\n" + "x" * 100))


def test_a_growing_file_is_read_to_its_first_size(write):
    opened = source.Source(write("a.txt", "a\n"))
    with open("a.txt", "a") as file:
        file.write("b\n")
    assert opened.head() == b"a\n"
    for other in ("", "c\nd\n"):
        write("a.txt", other)
        with pytest.raises(InputError, match="replaced or cut"):
            opened.head()


RECORDS = [{"dns": {"Query": "a.com"}, "id.h": "x"}, {"n": 1}, {"dns": {"query": "b.com"}}]


@pytest.mark.parametrize(
    "content",
    [
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_json(write, items, content):
    path = write("a.json", content)
    assert items(path, "dns.query") == ["a.com", "b.com"]
    assert items(path, "id.h") == ["x"]
    with pytest.raises(InputError, match=r"no column 'qery'.*dns\.Query, id\.h, n"):
        items(path, "qery")


@pytest.mark.parametrize("content", ['{"a": 1}\n{"a": \n', '[{"a": 1},\n{"a": 2}'])
def test_broken_json(write, items, content):
    with pytest.raises(InputError, match="line 2: this is not JSON"):
        items(write("a.jsonl", content), "a")


def test_lists_in_json(write, items):
    path = write("a.jsonl", '{"v": [1, 2]}\n{"v": []}\n{"v": [2, 2.5]}\n')
    assert items(path, "v", metric="euclidean") == [(1, 2), (2, 2.5)]
    assert items(path, "v", metric="jaccard") == [{1, 2}, {2, 2.5}]
    assert items(path, "v.1") == ["2", "2.5"]


def test_json_lines_are_whole_items_for_the_log_metric(write, items):
    assert items(write("a.jsonl", '{"msg": "up"}\n'), metric="log") == ['{"msg": "up"}']


def test_joined_zeek_logs(write, items):
    head = "#separator \\x09\n#unset_field\t-\n#fields\t"
    content = f"{head}ts\tquery\n1.5\ta.com\n2\t-\n#close\tx\n{head}query\tn\n#b\t1\n(empty)\t2\n"
    assert items(write("dns.log", content), "query") == ["a.com", "#b"]
    with pytest.raises(InputError, match="line 12: 1 fields, but #fields names 2"):
        items(write("dns.log", content + "cut"), "query")


@pytest.mark.parametrize("block", [1, 30, 1000])
def test_an_event_is_one_item_across_blocks(write, items, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK", block)
    trace = "2024-01-01 10:00:00 ERROR lost\njava.io.IOException: x\n\tat a.B.c(B.java:1)"
    events = [trace, "2024-01-01 10:00:01 INFO up", trace]
    assert items(write("a.log", "\n".join(events)), metric="log") == events


def test_a_workbook(items, capsys):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("Firms")
    for row in [[], [None, "Title"], [None, "Name", "n"], [None, "007", 1], [None, 7, 2.5]]:
        sheet.append(row)
    book.save("a.xlsx")
    assert items("a.xlsx", "name") == ["007", "7"]
    assert "read the sheet 'Firms'" in capsys.readouterr().err
    assert list(chunks("a.xlsx", sheet="firms")[0].lines) == [4, 5]
    with pytest.raises(InputError, match="the sheets are Sheet, Firms"):
        chunks("a.xlsx", sheet="Third")
    Path("a.xlsx").write_bytes(Path("a.xlsx").read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        chunks("a.xlsx")


def test_parquet(write, items):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {"name": ["a", None, "b"], "geo": [{"x": 1.5}, {"x": 2.0}, None]}
    parquet.write_table(arrow.table(columns), "a.parquet")
    assert items("a.parquet", "name") == ["a", "b"]
    assert items("a.parquet", "geo.x", metric="euclidean") == [(1.5,), (2,)]
    with pytest.raises(InputError, match="cannot read it as Parquet"):
        items(write("b.parquet", Path("a.parquet").read_bytes()[:-20]), "name")


def test_a_missing_library_names_its_extra(write, items, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match=r'extra "xlsx": pip install "\.\[xlsx\]"'):
        items(write("a.xlsx", "x"))


@pytest.mark.parametrize(
    "table",
    [
        ",word\n0,kiln\n1,word\n2,zebra\n",
        "word,\nkiln,x\nword,y\nzebra,\n",
        "word\n\nn,word\n0,kiln\n1,word\n2,zebra\n",
    ],
)
def test_a_value_or_a_title_that_spells_the_column_is_no_header(write, items, table):
    assert items(write("a.csv", table), "word") == ["kiln", "word", "zebra"]


def test_rows_above_a_named_header_are_reported(write, items, capsys):
    assert items(write("a.csv", "a,1\nname,n\nb,2\n"), "name") == ["b"]
    assert "left out the rows above it" in capsys.readouterr().err


def test_joined_tables_repeat_their_header(write, items):
    path = write("a.csv", "\ufeffname,n\na,1\n\ufeffname,n\nb,2\nname,3\n")
    assert items(path, "name", weight_column="n") == ["a", "b", "name"]


def test_two_stray_quotes_in_a_tsv_do_not_pair_up(write, items):
    path = write("a.tsv", 'name\tn\n"big\t1\nmid\t2\npipe 5"\t3\n')
    assert items(path, "name") == ['"big', "mid", 'pipe 5"']
    path = write("a.tsv", 'n\tname\n1\t"failed\n\tat main"\n')
    assert items(path, "name") == ["failed\n\tat main"]


def test_a_separator_makes_a_table_of_any_file(write, items):
    path = write("a.txt", "a;b\nx;y\n")
    assert items(path, metric="hamming", reading={"separator": ";"}) == [("x", "y")]


def test_the_format_is_told_in_any_encoding(write, items):
    path = write("a.txt", '{"k": "a"}\n'.encode("utf-16"))
    assert items(path, "k", reading={"encoding": "utf-16"}) == ["a"]


def test_opendocument(items):
    pytest.importorskip("python_calamine")
    rows = "".join(
        '<table:table-row><table:table-cell office:value-type="string">'
        f"<text:p>{cell}</text:p></table:table-cell></table:table-row>"
        for cell in ("name", "kiln")
    )
    with zipfile.ZipFile("a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert items("a.ods", "name") == ["kiln"]


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize("count", range(20, 32))
def test_a_json_array_may_be_one_line_of_any_length(write, items, monkeypatch, count, end):
    monkeypatch.setattr(text, "MAX_LINE", 100)
    monkeypatch.setattr(source, "BLOCK", 32)
    words = [f"w{n}" for n in range(count)]
    assert items(write("a.json", json.dumps([{"k": word} for word in words]) + end)) == words
    with pytest.raises(InputError, match="line 1: the line is over"):
        items(write("a.json", json.dumps({"k": words * 2})))


@pytest.mark.parametrize("form", ["{}\n", "[{}]"])
@pytest.mark.parametrize("depth", [500, 50_000])
def test_deep_json_is_refused(write, items, form, depth):
    record = '{"a":' * depth + "1" + "}" * depth
    with pytest.raises(InputError, match="line 1: the record is nested more than 100"):
        items(write("a.json", form.format(record)))
    assert len(items(write("a.json", form.format(json.dumps({"a": [[1]] * depth}))))) == 1

import csv
from pathlib import Path

COMMAND = "cluster a.txt -m edit --height 1 --mapping m.csv"


def pairs():
    with open("m.csv", encoding="utf-8", newline="") as file:
        return {row["variant"]: row["canonical"] for row in csv.DictReader(file)}


def test_every_spelling_can_be_looked_up(run, write):
    write("a.txt", "kiln\nkiln\nkilt\nkilt \nkiln\nzebra\n")
    run(COMMAND)
    assert pairs() == {"kiln": "kiln", "kilt": "kiln", "kilt ": "kiln", "zebra": "zebra"}


def test_a_rerun_keeps_the_file_as_a_spreadsheet_saved_it(run, write):
    edited = "\ufeffNote;Canonical;Variant\r\nchecked;Kiln, Ltd.;kiln\r\n;Gone;absent"
    write("m.csv", edited)
    write("a.txt", "kiln\nkilt\n")
    assert "kept 2 rows, and added 1" in run(COMMAND).err
    assert Path("m.csv").read_bytes().decode() == edited + '\r\n;"Kiln, Ltd.";kilt\r\n'


def test_formulas_and_stray_bytes_survive_a_rerun(run, write):
    write("a.txt", b"=1+1\n'=2+22222\n@home\ncaf\xe9\n")
    run(COMMAND)
    first = Path("m.csv").read_bytes()
    assert set(pairs()) == {"'=1+1", "''=2+22222", "'@home", "caf\\xe9"}
    assert "added 0" in run(COMMAND).err
    assert Path("m.csv").read_bytes() == first


def test_a_file_that_cannot_be_understood_is_left_alone(run, write):
    write("a.txt", "kiln\n")
    for content, message in [
        (b"variant,canonical\na,b\na,c\n", "line 3: 'a' maps to 'c' here, and to 'b' above"),
        (b"name,city\na,b\n", "no column 'variant'"),
        (b"variant,canonical\ncaf\xe9,b\n", "CSV UTF-8"),
    ]:
        write("m.csv", content)
        assert message in run(COMMAND).error
        assert Path("m.csv").read_bytes() == content


def test_an_edit_of_a_variant_with_a_stray_byte_is_followed(run, write):
    write("a.txt", b"caf\xf7\ncafe\n")
    write("m.csv", "variant,canonical\ncaf\\xf7,Coffee\n")
    assert run("cluster a.txt -m edit --height 1 --mapping m.csv").status == 0
    assert Path("m.csv").read_text().splitlines()[1:] == ["caf\\xf7,Coffee", "cafe,Coffee"]

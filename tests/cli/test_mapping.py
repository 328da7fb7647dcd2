import csv
from pathlib import Path

COMMAND = "cluster a.txt -m edit --height 1 --mapping m.csv"


def rows():
    with open("m.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def pairs():
    return {row["variant"]: row["canonical"] for row in rows()}


def edit(variant, **cells):
    edited = [row | cells if row["variant"] == variant else row for row in rows()]
    with open("m.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(edited[0]))
        writer.writeheader()
        writer.writerows(edited)


def test_every_spelling_can_be_looked_up_and_suggestions_come_first(run, write):
    write("a.txt", "kiln\nkiln\nKiln\nkilt\nkilt \nkiln\nzebra\n")
    assert "1 sure rewrite, 1 suggestion to review" in run(COMMAND, "--height", "2").err
    assert list(rows()[0].values()) == [
        "kilt",
        "kilt",
        "kiln",
        "2",
        "1",
        "spelled differently",
        "kilt",
    ]
    assert pairs() == {
        "kiln": "kiln",
        "Kiln": "kiln",
        "kilt": "kilt",
        "kilt ": "kilt",
        "zebra": "zebra",
    }


def test_the_output_is_the_cleaned_table(run, write):
    write("a.csv", "canonical,name\n1,kiln\n2,kiln\n3, kilt\n4,\n")
    command = "cluster a.csv -c name -m edit --height 1 --mapping m.csv -o -"
    done = run(command)
    assert done.column("canonical") == ["kiln", "kiln", "kilt", ""]
    assert done.column("input_canonical") == list("1234")
    assert run(command, "--accept-all").column("canonical") == ["kiln", "kiln", "kiln", ""]
    assert run(command, "--height", "0").column("canonical") == ["kiln", "kiln", "kiln", ""]
    assert "--accept-all needs --mapping" in run("cluster a.csv -c name --accept-all").error


def test_a_suggestion_is_accepted_by_copying_it_and_declined_by_deleting_it(run, write):
    write("a.txt", "kiln\nkiln\nkilt\nkill\nkilo\nkils\n")
    run(COMMAND)
    edit("kilt", canonical="kiln")
    edit("kill", suggestion="")
    edit("kils", suggestion="", reason="")
    run(COMMAND)
    assert [row["variant"] for row in rows() if row["suggestion"]] == ["kilo"]
    run(COMMAND, "--accept-all")
    assert (pairs()["kilt"], pairs()["kill"]) == ("kiln", "kill") and pairs()["kilo"] != "kilo"


def test_a_file_of_two_columns_is_all_edits_and_keeps_its_form(run, write):
    write("m.csv", "\ufeffReason;Canonical;Variant\r\nchecked;Kiln, Ltd.;kiln\r\n;Gone;absent")
    write("a.txt", "kiln\nKiln\n")
    for _ in range(2):
        assert "2 rows edited" in run(COMMAND).err
        assert Path("m.csv").read_bytes().decode().split("\r\n") == [
            "\ufeffmy_Reason;Canonical;Variant;suggestion;count;distance;reason;automatic",
            ";Gone;absent;;;;;",
            ';"Kiln, Ltd.";Kiln;;1;;;"Kiln, Ltd."',
            'checked;"Kiln, Ltd.";kiln;;1;;;',
            "",
        ]


def test_formulas_and_stray_bytes_survive_a_rerun(run, write):
    write("a.txt", b"=1+1\n'=2+22222\n@home\ncaf\xe9\nsay \\xe9 aloud\n")
    run(COMMAND)
    first = Path("m.csv").read_bytes()
    assert set(pairs()) == {"'=1+1", "''=2+22222", "'@home", "caf\\xe9", "say \\xe9 aloud"}
    assert "0 rows edited" in run(COMMAND).err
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
    write("a.txt", b"caf\xf7\nCaf\xf7\n")
    write("m.csv", "variant,canonical\ncaf\\xf7,Coffee\n")
    assert run(COMMAND).status == 0
    assert pairs() == {"caf\\xf7": "Coffee", "Caf\\xf7": "Coffee"}

import csv
from pathlib import Path

OURS = """\
id,name,email,city
1,Ada Quill,ada@quill.org,Leeds
2,Omar Finch,omar@finch.net,York
3,Ada Quill,ada@quill.org,Leeds
"""
THEIRS = """\
id,name,email,city
1,Omar Finch,omar@finch.net,Hull
2,Ada Quil,ada@quill.org,Leeds
3,=Eva Roth,n/a,Leeds
"""


def test_two_files_are_linked_one_to_one(run, write):
    write("a.csv", OURS)
    write("b.csv", THEIRS)
    free = run("cluster a.csv b.csv -m entity -o -").column("cluster")
    assert free[0] == free[2] == free[4] != free[5]
    linked = run("cluster a.csv b.csv -m entity --distinct file -o - --save m").column("cluster")
    assert linked[0] != linked[2] and linked[4] in (linked[0], linked[2])
    assert run("predict m a.csv b.csv").column("cluster") == linked
    write("c.csv", "email,name,city\nada@quill.org,Ada Quill,Leeds\n")
    assert run("predict m c.csv").column("cluster")[0] in (linked[0], linked[2])


def test_exact_copies_stay_apart_under_distinct(run, write):
    write("a.csv", OURS)
    write("b.csv", THEIRS)
    command = "cluster a.csv b.csv -m entity --ignore id --distinct file --clusters g.csv --save m"
    done = run(command, "-o", "-")
    assert len(set(zip(done.column("file"), done.column("cluster"), strict=True))) == 6
    assert sorted(done.column("size")[0:3:2]) == ["1", "2"]
    assert run("predict m a.csv b.csv").column("cluster") == done.column("cluster")


def test_a_rules_column_is_read_whichever_are_compared(run, write):
    write("a.csv", OURS + "4,Ada Quill,ada@quill.org,York\n")
    command = "cluster a.csv -m entity -c name -c email -o -"
    assert run(command).column("cluster") == ["0", "1", "0", "0"]
    assert run(f"{command} --same city").column("size") == ["2", "1", "2", "1"]
    assert "no column 'town'" in run(f"{command} --same town").error
    assert "needs the metric entity" in run("cluster a.csv -m gower --same city").error


def test_clusters_are_golden_rows_and_stay_text(run, write):
    write("a.csv", THEIRS + "4,Ada Quill,ada@quill.org,Leeds\n5,Ada Quill,,Leeds\n")
    assert run("cluster a.csv -m entity --clusters g.csv --report r.html").status == 0
    rows = list(csv.DictReader(Path("g.csv").read_text().splitlines()))
    assert [rows[0][name] for name in ("size", "name", "conflicts")] == ["3", "Ada Quill", "name"]
    assert "'=Eva Roth" in [row["name"] for row in rows]


def test_files_with_different_columns_are_linked_in_either_order(run, write):
    write("a.csv", OURS.replace("3,Ada Quill,ada@quill.org,Leeds\n", ""))
    write("b.csv", "mail,who,note\nomar@finch.net,Omar Finch,x\nada@quill.org,Ada Quil,y\n")
    pairs = "--same-column who=name --same-column mail=email --ignore note"
    for files in ("a.csv b.csv", "b.csv a.csv"):
        command = f"cluster {files} -m entity --distinct file {pairs}"
        done = run(f"{command} -o - --save m")
        labels = done.column("cluster")
        assert labels[0] == labels[3] != labels[1] == labels[2]
        assert sorted(done.column("who")) == ["", "", "Ada Quil", "Omar Finch"]
        assert run(f"predict m {files}").column("cluster") == labels
    assert "no column 'nte'" in run(f"{command} --ignore nte").error
    assert "no column 'city'" in run(f"{command} --same city").error
    assert "zip=postcode" in run(f"{command} --same-column who").error

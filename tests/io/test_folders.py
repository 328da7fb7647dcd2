"""Folders and tar files as input."""

import gzip
import random
import tarfile
from pathlib import Path

import pytest

import metricclust as mc


@pytest.fixture
def folder(write):
    Path("logs/old/.git").mkdir(parents=True)
    write("logs/b.log", "kiln\n")
    write("logs/old/a.log.1.gz", gzip.compress(b"kilt\nzebra\n"))
    write("logs/empty.log", "")
    write("logs/core", random.Random(0).randbytes(5000))
    write("logs/wtmp", b"\x07" + bytes(3000) + b"tty1" + bytes(3000))
    mc.cluster(["a"], "edit", height=1).save("logs/m")


def test_a_folder_gives_its_text_files_and_names_the_others(run, folder):
    Path("logs/same.log").symlink_to("b.log")
    Path("logs/old/up").symlink_to("..")
    done = run("cluster logs -m edit --height 1 -o -")
    assert done.column("file") == ["logs/b.log", *["logs/old/a.log.1.gz"] * 2]
    assert done.column("cluster") == ["0", "0", "1"]
    assert all(name in done.err for name in ("logs/core", "logs/wtmp", "logs/m ", ".git"))
    assert "is also an input" in run("cluster logs -o logs/b.log").err
    Path("nothing").mkdir()
    assert "holds no file" in run("cluster nothing").error


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_tar_file_is_a_folder(run, folder, mode):
    with tarfile.open("a.tar", mode) as archive:
        archive.add("logs")
        archive.add("logs/b.log", "../outside.log")
    done = run("cluster a.tar -m edit --height 1 -o -")
    assert done.column("item") == ["kiln", "kiln", "kilt", "zebra"] and "logs/core" in done.err
    assert done.column("file")[1] == "a.tar/logs/b.log" and not Path("../outside.log").exists()
    piped = run("cluster - -m edit --height 1 -o -", stdin=Path("a.tar").read_bytes())
    assert piped.column("cluster") == done.column("cluster")
    Path("a.tar").write_bytes(Path("a.tar").read_bytes()[:3000])
    assert "truncated or damaged" in run("cluster a.tar").error


def test_a_table_is_parsed_once(run, write, monkeypatch):
    from metricclust.io import readers

    passes, read = [], readers.READERS["csv"]
    monkeypatch.setitem(readers.READERS, "csv", lambda *a: passes.append(1) or read(*a))
    write("a.csv", "n,when\n1,2025-03-04\n2,2025-03-05\n")
    assert (
        len(run("cluster a.csv -m gower -o - --report r.html --show n --time-column when").rows)
        == 2
    )
    assert len(passes) <= 2  # The first rows are looked at before the survey.

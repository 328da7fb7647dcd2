"""How well `entity` finds the rows that are one thing, and what a million of them cost.

METRICCLUST_DATA=... METRICCLUST_PEERS=peers/bin/python python -m benchmarks.quality_entities

METRICCLUST_PEERS is a Python that has splink and string_grouper. Without it, their table is left
as it is. The tables are in docs/quality.md and docs/performance.md.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import metricclust as mc
from benchmarks import pages
from benchmarks.measure import command, isolated, pairwise, timed
from datasets import people, public, sparse_people

SETS = ("chicago_sites", "febrl3", "restaurants", "cora")
LINKED = ("amazon_google", "imdb_tmdb")


def peer(python: str, name: str, path: Path) -> list[Any]:
    script = Path(__file__).with_name("entity_peers.py")
    with tempfile.TemporaryDirectory() as folder:  # DuckDB spills into its working folder.
        words = [os.path.abspath(python), script.resolve(), name, path.resolve()]
        done = subprocess.run(words, capture_output=True, check=True, cwd=folder)
    return json.loads(done.stdout)


def quality(python: str) -> str:
    rows = []
    for name in SETS:
        path, truth = public.path(name), [row["entity"] for row in public.table(name)]
        ours = mc.cluster(mc.read(path, ignore="entity"), "entity").labels
        theirs = [pairwise(truth, peer(python, n, path))[2] for n in ("splink", "string_grouper")]
        scores = *pairwise(truth, ours), *theirs
        rows.append([name, f"{len(truth):,}", *(f"{score:.3f}" for score in scores)])
    header = ["set", "rows", "precision", "recall", "F1", "Splink's F1", "string_grouper's F1"]
    return pages.table(header, rows)


def sparse() -> str:
    rows = []
    for most, blank, wrong in (7, 0.2, 0.2), (7, 0.3, 0.15), (3, 0.25, 0.2), (2, 0.3, 0.2):
        records, truth = sparse_people.generate(3000, 11, blank, wrong, most)
        items = [dict(zip(sparse_people.COLUMNS, record, strict=True)) for record in records]
        scores = pairwise(truth, mc.cluster(items, "entity").labels)
        rows.append([f"1 to {most}", f"{blank:.0%}", f"{wrong:.0%}", *(f"{x:.3f}" for x in scores)])
    return pages.table(["rows of a person", "blank", "wrong", "precision", "recall", "F1"], rows)


def links() -> str:
    rows = []
    for name in LINKED:
        sides = [f"{name}.a", f"{name}.b"]
        ours, theirs = ([row["id"] for row in public.table(side)] for side in sides)
        files = mc.read([public.path(side) for side in sides], ignore="id")
        labels = mc.cluster(files, mc.metrics.Entity(distinct="file")).labels.tolist()
        partners = dict(zip(labels[len(ours) :], theirs, strict=True))
        found = {(a, partners[at]) for a, at in zip(ours, labels, strict=False) if at in partners}
        truth = {(row["a"], row["b"]) for row in public.table(f"{name}.links")}
        right = len(found & truth)
        scores = right / len(found), right / len(truth), 2 * right / (len(found) + len(truth))
        sizes = f"{len(ours):,} and {len(theirs):,}", f"{len(truth):,}"
        rows.append([name, *sizes, *(f"{score:.3f}" for score in scores)])
    return pages.table(["set", "rows", "links", "precision", "recall", "F1"], rows)


def write_people(path: Path, n_rows: int) -> None:
    rows, truth = people.generate(n_rows)
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([people.COLUMNS, *rows])
    path.with_suffix(".json").write_text(json.dumps(truth))


def score(path: Path, output: Path) -> float:
    with open(output, newline="") as file:
        labels = [row["cluster"] for row in csv.DictReader(file)]
    return pairwise(json.loads(path.with_suffix(".json").read_text()), labels)[2]


def scaling(python: str | None, sizes: Sequence[int] = (10_000, 100_000, 1_000_000)) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "people.csv"), Path(folder, "out.csv")
        for n_rows in (1000, *sizes):  # The first run compiles.
            isolated(write_people, path, n_rows)
            seconds, peak = command("cluster", path, "--metric", "entity", "--output", output)
            f1, _ = isolated(score, path, output)
            rows.append([f"{n_rows:,}", f"{seconds:.1f}", f"{peak:.2f}", f"{f1:.4f}", "", ""])
            if python and n_rows == 100_000:
                labels, seconds = timed(partial(peer, python, "splink", path))
                f1 = pairwise(json.loads(path.with_suffix(".json").read_text()), labels)[2]
                rows[-1][-2:] = f"{seconds:.1f}", f"{f1:.4f}"
    header = ["rows", "seconds", "peak GB", "F1", "Splink's seconds", "Splink's F1"]
    return pages.table(header, rows[1:], texts=0)


if __name__ == "__main__":
    python = os.environ.get("METRICCLUST_PEERS")
    pages.write("performance.md", "entities", scaling(python))  # First, while the process is small.
    pages.write("quality.md", "sparse", sparse())
    pages.write("quality.md", "links", links())
    if python:
        pages.write("quality.md", "entities", quality(python))
    else:
        print("METRICCLUST_PEERS is not set, so the table of quality stays.", file=sys.stderr)

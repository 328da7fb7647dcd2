"""Fixtures for tests that work with files and commands, in a folder of their own."""

import csv
import gzip
import io
import json
import re
import sys
from base64 import b64decode
from pathlib import Path

import attrs
import pytest

import metricclust as mc
from metricclust._core.wording import command_line
from metricclust.cli import console, main
from metricclust.rows.inputs import Input


@attrs.frozen
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def column(self, name):
        return [row[name] for row in self.rows]

    @property
    def error(self):
        assert self.status == 2, self.out
        assert self.err.startswith("metricclust: error: ")
        return self.err


def held_by(report):
    """The data in the file of an HTML report."""
    packed = re.search(r'type="application/gzip">(.*?)</script>', Path(report).read_text("utf-8"))
    data = json.loads(gzip.decompress(b64decode(packed[1])))
    if lines := data["rows"]["lines"]:  # Written out, or a test for a credential would miss it.
        numbers, values = data["rows"]["columns"]["template"], lines["values"].split("\n")
        numbers = numbers + numbers[-1:] * (len(values) - len(numbers))
        lines["written"] = [
            "".join(map(str.__add__, lines["templates"][at].split("\0"), [*own.split(), ""]))
            for at, own in zip(numbers, values, strict=False)
            if at >= 0
        ]
    return data


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(scratch_folder):
    def write(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def run(capsys, monkeypatch, scratch_folder):
    """Run a command in this process. The first argument is split at spaces."""

    def run(command, *more, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        try:
            status = main([*command.split(), *more])
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def items(scratch_folder):
    """The items that a file gives a metric."""

    def items(path, *columns, metric="edit", reading=None, **options):
        files = mc.read(path, columns=columns, **reading or {}, **options)
        source = Input(files, mc.Metric() if metric == "custom" else mc.metrics.resolve(metric))
        with command_line(), console.notes():
            return [item for batch in source.batches() for item in batch.items]

    return items


@pytest.fixture
def module(write, monkeypatch):
    """Write a module that a command can import, and forget it afterwards."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    names = []

    def module(name, source):
        names.append(name)
        return write(f"{name}.py", source)

    yield module
    for name in names:
        sys.modules.pop(name, None)

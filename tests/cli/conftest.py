import csv
import io
from pathlib import Path

import attrs
import pytest

from metricclust.cli import main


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


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def run(capsys, monkeypatch):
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
def items():
    """The items that a file gives a metric."""
    from metricclust.io.chunk import Reading
    from metricclust.io.inputs import Input
    from metricclust.io.selection import Selection

    def items(path, *columns, metric="edit", reading=None, **selection):
        selection = Selection(metric, columns, **selection)
        with Input([path], Reading(**reading or {}), selection) as source:
            return [item for batch in source.batches() for item in batch.items]

    return items

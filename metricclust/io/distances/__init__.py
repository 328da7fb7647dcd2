"""Files of distances: a matrix as `.npy`, a square table, or a table of pairs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from metricclust._core.errors import InputError
from metricclust._core.matrices import Matrix, PairList
from metricclust._core.wording import argument
from metricclust.io import readers
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.distances import pairs, square
from metricclust.io.distances.table import DistanceTable
from metricclust.io.files import Files
from metricclust.io.options import Options, Reading
from metricclust.io.readers import npy
from metricclust.io.source import Source

_ROWS = 50_000


class Names(Files):
    """The same files, read as a row for each item: its name, at the line that first has it."""

    shareable = False

    def __init__(
        self, files: Files, found: Mapping[Source, tuple[Sequence[int], Sequence[Any]]]
    ) -> None:
        vars(self).update(vars(files), options=Options())
        self._sources = list(found)
        self._found = {source.name: rows for source, rows in found.items()}

    def sources(self, follow: bool = False) -> list[Source]:
        return self._sources

    def read(self, source: Source, reading: Reading) -> Iterator[Chunk]:  # type: ignore[override]
        lines, names = self._found[source.name]
        for at in range(0, len(names), _ROWS):
            part = slice(at, at + _ROWS)
            yield Chunk(source.name, lines[part], {LINE: list(names[part])}, typed=True, cheap=True)


def read(files: Files) -> tuple[Matrix | PairList, Names]:
    for name in ("weight_column", "show", "time_column", "where", "since", "until"):
        if getattr(files.options, name):
            raise InputError(f"distances have no row for each item; leave {argument(name)} out")
    reading = Reading(**attrs.asdict(files.options, recurse=False), tabular=True)
    sources = list({source.name: source for source in files.sources()}.values())
    listed, found = pairs.Reader(), {}
    for source in sources:
        if readers.format_of(source, reading) == "npy":
            return _alone(files, sources, source, *_of_array(source))
        table = DistanceTable(source, reading)
        if not reading.columns and (shape := square.shape_of(table)):
            return _alone(files, sources, source, *square.read(table, shape))
        found[source] = listed.add(table)
    return listed.pairs(), Names(files, found)


def _of_array(source: Source) -> tuple[Matrix, Sequence[int]]:
    values = npy.load(source)
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise source.error(f"it holds {values.dtype} of shape {values.shape}, not distances")
    n = len(values) if values.ndim == 2 else round((1 + (1 + 8 * values.size) ** 0.5) / 2)
    return Matrix(values, None, lambda i, j: f"{source.name}[{i}, {j}]"), range(1, n + 1)


def _alone(
    files: Files,
    sources: list[Source],
    source: Source,
    given: Matrix | PairList,
    lines: Sequence[int],
) -> tuple[Matrix | PairList, Names]:
    if len(sources) > 1:
        raise source.error("this is a matrix, and only tables of pairs can be read together")
    return given, Names(files, {source: (lines, given.names or range(len(lines)))})

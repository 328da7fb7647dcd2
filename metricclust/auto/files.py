"""Evidence from files. Every row is looked at, or their order would matter."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import attrs

from metricclust._core.columns import find, label
from metricclust._core.errors import InputError
from metricclust._core.texts import Texts, expression
from metricclust.auto.evidence import Observed
from metricclust.auto.items import of_items
from metricclust.formats.table import named
from metricclust.io import columns, readers
from metricclust.io.cells import text, texts
from metricclust.io.chunk import Chunk
from metricclust.io.files import Files
from metricclust.io.options import Reading
from metricclust.io.readers import jsonl, lines, wrappers
from metricclust.io.source import Source

# With a leading zero or plus, it is a code or a telephone number.
_NUMBER = expression(r"^-?(?:(?:0|[1-9]\d{0,14})(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?\Z")
_PICKING = ("columns", "ignore", "weight_column", "id", "as_number", "as_text")


def examine(files: Files, seen: Observed, in_units: bool) -> None:
    options = files.options
    if options.format and named(options.format):
        is_log = named(options.format)[0].layer not in ("queries", "names")
        seen.kinds.add("log" if is_log else "queries")
        return
    groups = set(map(label, options.parse.groupindex)) if options.parse else set()
    if options.record_start or (
        {"level", "message"} <= groups and not (options.columns or in_units)
    ):
        seen.kinds.add("log")
        return
    # What is shown or chosen by may be a field of a log's lines, and so no column.
    reading = Reading(**attrs.asdict(options, recurse=False), inside=options.context)
    reading = attrs.evolve(reading, tabular=any(getattr(options, name) for name in _PICKING))
    columns.expect(sum(source.size for source in files.sources()))
    for source in files.sources():
        with suppress(InputError):  # The job meets the same fault, and can say more of it.
            _of_source(source, reading, seen, in_units)


def _of_source(source: Source, reading: Reading, seen: Observed, in_units: bool) -> None:
    reader = readers.format_of(source, reading)
    start = source.head().decode(reading.encoding, "ignore").removeprefix("\ufeff").lstrip()
    if reader in ("lines", "jsonl") and not (reading.tabular or reading.parse):
        if wrappers.opens(start):
            seen.kinds.add("log")
            return
        if re.match(r"\[\s*\{", start) and reader == "jsonl":
            seen.kinds.add("json")
            for chunk in jsonl.read(source, reading):
                seen.add(list(map(text, chunk.records())))
            return
        if reader == "lines" and _has_named_column(reading, start):
            reading = attrs.evolve(reading, tabular=True)
        elif reader == "lines" or not _has_one_field(source, reading):
            seen.kinds.add("json" if reader == "jsonl" else "lines")
            if re.search(r"\.log(?:$|[.-])", os.path.basename(source.name)) or lines.is_w3c(start):
                seen.kinds.add("named")
            reading = attrs.evolve(reading, format="lines")
    if reading.format != "lines":
        seen.kinds.add("cells")
    chunks = readers.read(source, reading)
    if (first := next(chunks, None)) is None:
        return
    dropped = {label(n) for n in (*reading.ignore, reading.weight_column, reading.id) if n}
    names = [name for name in reading.columns or first.fields() if label(name) not in dropped]
    if first.vectors is not None:
        seen.kinds.add("numbers")
    elif reader == "zeek" and not reading.columns and find("query", names):
        seen.kinds.add("queries")
    elif reader in ("fasta", "fastq") and len(names) == 1:
        seen.kinds.add("sequences")
    elif not (in_units and (reading.columns or reading.ignore)):  # Else they are joined as text.
        _of_columns(chain([first], chunks), names, reading, seen, in_units)


def _has_named_column(reading: Reading, start: str) -> bool:
    """A file whose name tells nothing is a table if its header has what is to be shown."""
    header = set(map(label, re.split(r"[,;\t|]", start.partition("\n")[0].replace('"', ""))))
    return len(header) > 1 and not header.isdisjoint(map(label, reading.context))


def _has_one_field(source: Source, reading: Reading) -> bool:
    first = source.head().partition(b"\n")[0]
    return first.count(b'":') < 2 and all(len(c.fields()) < 2 for c in jsonl.read(source, reading))


def _of_columns(
    chunks: Iterable[Chunk], names: Sequence[str], reading: Reading, seen: Observed, in_units: bool
) -> None:
    lone, numeric, filled = len(names) == 1, not reading.as_text, False
    for chunk in chunks:
        for name in names:
            cells: Any = chunk.cleaned(name) if numeric or not lone else chunk.cells(name) or []
            if lone and chunk.typed and any(isinstance(cell, tuple | list) for cell in cells):
                of_items(chunk.cleaned(name), seen, in_units=True)
                return
            cells = Texts.of(texts(cells))
            numeric = numeric and _are_numbers(cells, gaps=lone)
            filled = filled or bool(cells.lengths().any())
            if lone:
                seen.add(cells)
            elif not numeric:
                seen.kinds.add("table")
                return
    if filled and not (lone and in_units):
        seen.kinds.add("numbers" if numeric else "words")


def _are_numbers(cells: Texts, gaps: bool) -> bool:
    return all(
        (some.matches(_NUMBER) | (gaps & (some.lengths() == 0))).all()
        for some in (cells[:10], cells)
    )

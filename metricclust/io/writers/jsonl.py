"""JSON Lines."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from metricclust._core.text import safe
from metricclust.io.cells import SURROGATE, as_json
from metricclust.io.writers.base import Writer


class JSONLines(Writer):
    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        rows = zip(*columns, strict=True)
        self.write_records(dict(zip(self.names, row, strict=True)) for row in rows)

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        only_ascii = self.file.isatty()
        lines = "".join(as_json(record, only_ascii) + "\n" for record in records)
        self.file.write(SURROGATE.sub(_escaped, lines).encode())
        self.file.flush()


def _escaped(surrogate: re.Match[str]) -> str:
    """Half a pair is written as JSON had it. A stray byte's backslash needs an escape itself."""
    shown = safe(surrogate[0])
    return "\\" + shown if shown.startswith("\\x") else shown

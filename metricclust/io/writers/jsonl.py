"""JSON Lines."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from metricclust._core.text import safe
from metricclust._core.texts import Texts
from metricclust.io.cells import SURROGATE, as_json
from metricclust.io.writers.base import TextWriter


class JSONLines(TextWriter):
    def around(self, place: int) -> tuple[str, str]:
        key = f"{self._json(self.names[place])}: "
        return f" {key}" if place else f"{{{key}", "}" * (place == len(self.names) - 1)

    def spelled(self, values: Sequence[Any], like: Texts) -> Texts:
        if not isinstance(values, Texts) or self.file.isatty():
            return like.like(map(self._json, values))
        (odd,) = np.nonzero(values.has_strays())
        return like.like(values).escaped().put(odd, map(self._json, values.only(odd)))

    def _json(self, value: Any) -> str:
        return SURROGATE.sub(_escaped, as_json(value, self.file.isatty()))

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        self.file.write("".join(self._json(record) + "\n" for record in records).encode())
        self.file.flush()


def _escaped(surrogate: re.Match[str]) -> str:
    """Half a pair is written as JSON had it. A stray byte's backslash needs an escape itself."""
    shown = safe(surrogate[0])
    return "\\" + shown if shown.startswith("\\x") else shown

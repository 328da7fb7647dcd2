"""A Markdown table, for a ticket or a CI summary. People pass it on, so it has no credentials."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from metricclust._core.credentials import Credentials, Redactor
from metricclust._core.text import as_text, clip, safe
from metricclust.io.writers.base import Types, Writer

_LONGEST = 500
# Words, numbers and times, which mean nothing to Markdown and make no link.
_PLAIN = re.compile(r"[A-Za-z]+(?:[ _][A-Za-z]+)*|-?\d[\d .:-]*|")


class Markdown(Writer):
    def __init__(self, file: BinaryIO, types: Types) -> None:
        super().__init__(file, types)
        self._redactor = Redactor(Credentials())
        numeric = (int in kinds or float in kinds for kinds in types.values())
        self._put([map(_cell, self.names), ("--:" if each else "---" for each in numeric)])

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        texts = (
            self._redactor(list(map(as_text, cells)), name)
            for name, cells in zip(self.names, columns, strict=True)
        )
        self._put(map(_cell, row) for row in zip(*texts, strict=True))

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        rows = list(records)
        self.write([[row.get(name) for row in rows] for name in self.names])

    def _put(self, rows: Iterable[Iterable[str]]) -> None:
        self.file.write("".join(f"| {' | '.join(row)} |\n" for row in rows).encode())
        self.file.flush()


def _cell(text: str) -> str:
    """Any other text is a code span, in which there is no markup, link or mention."""
    if _PLAIN.fullmatch(text):
        return text
    # Renderers disagree on whether a bar after two backslashes ends the cell.
    text = safe(clip(text, _LONGEST)).replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text or text.endswith("\\"))
    return f"{fence}{padding}{text}{padding}{fence}"

"""The views of entities: one best row for each, and the evidence about two rows."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from metricclust._core.columns import label
from metricclust._core.text import as_text, clip, number, safe
from metricclust.metrics.capabilities import Entities, Evidence, with_defaults
from metricclust.report.facts import Facts

_WIDEST_CELL = 30


def golden(facts: Facts, ids: list[int], taken: Collection[str]) -> dict[str, list[Any]]:
    """The columns of the best rows, and `conflicts`. One whose name is `taken` is renamed."""
    columns: dict[str, list[Any]] = {}
    conflicts = []
    for members in map(facts.members.pairs_of, ids):
        row, differing = with_defaults(facts.metric, Entities).golden(*zip(*members, strict=True))
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
        conflicts.append(", ".join(differing))

    def free(name: str) -> str:
        if label(name) in taken or label(name) == "conflicts":
            while (name := f"input_{name}") in columns:
                pass
        return name

    return {free(name): values for name, values in columns.items()} | {"conflicts": conflicts}


class Explanation(dict[str, float]):
    """Column -> evidence in bits; positive is for one thing. It prints as a table."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__({name: found[-1] for name, found in evidence.columns.items()})
        self.prior, self.distance, self.remark = evidence.prior, evidence.distance, evidence.remark
        self._columns = evidence.columns

    def __repr__(self) -> str:
        rows = [["column", "first", "second", "cells are", "bits"]]
        for name, (a, b, likeness, bits) in self._columns.items():
            shown = [safe(clip(as_text(cell), _WIDEST_CELL)) for cell in (name, a, b)]
            rows.append([*shown, safe(likeness), f"{bits:+.1f}"])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([*map(str.ljust, row[:-1], widths), row[-1].rjust(widths[-1])])
            for row in rows
        ]
        total = f"{self.prior + sum(self.values()):+.1f}"
        lines.append(f"With the prior of {self.prior:+.1f}, that is {total} bits.")
        lines += filter(None, [self.remark and safe(self.remark)])
        return "\n".join([*lines, f"The distance is {number(self.distance)}."])

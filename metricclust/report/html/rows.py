"""The rows that a page holds, so that it can count those of a span of time or of a search.

Each has its member, its time and its shown values. A line of a log is a template, in which `MASK`
stands for each word with a digit, and those words. Past the limits, the other rows of a cluster are
summed by bin of time, and have no member, line or values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from operator import call
from typing import Any

import numpy as np

from metricclust._core.parallel import Threads
from metricclust._core.tally import entered, numbered
from metricclust._core.texts import Coded, Texts, concatenated, expression
from metricclust.report.facts import Facts
from metricclust.report.html import members
from metricclust.report.html.members import Held, Speller
from metricclust.report.slots import sample_shares
from metricclust.rows.batch import Batch
from metricclust.times.activity import MAX_BINS

MAX_ROWS = 1_000_000
MASK = "\0"
_VALUE = expression(r"[A-Za-z]*[0-9][0-9A-Za-z]*|\x00")


class HeldRows:
    """One pass over the rows. In a comparison, AFTER has the examples from `first_after` on."""

    def __init__(self, facts: Facts, first_after: int | None = None) -> None:
        self._facts, self._first_after, self.spell = facts, first_after, Speller(())
        self.has_lines = facts.metric.counts_forms and facts.is_text and not facts.stand_ins
        self._numbers: dict[str, list[np.ndarray]] = defaultdict(list)
        self._templates: dict[str, int] = {}
        self._shown: list[dict[str, int]] = [{} for _ in facts.context]
        self._values: list[Texts] = []
        self._room = members.MAX_CHARACTERS
        #: The rows that it holds one by one, and those that it only counts.
        self.n_held = self.n_left_out = 0
        # Otherwise the members say all that the rows would.
        if self.has_lines or facts.context or facts.activity.n_bins:
            shares, random = self._shares(), np.random.default_rng(0)
            for batch in facts.rows.batches("reading", self.has_lines):
                labels = facts.labelled.labels[batch.examples]
                kept = (random.random(len(labels)) < shares[labels]) & (self._room > 0)
                self._hold(batch, labels, np.flatnonzero(kept))
                self._sum_up(batch, labels, np.flatnonzero(~kept))

    def _shares(self) -> np.ndarray:
        """A row with a weight takes the room of one."""
        facts, n_labels = self._facts, len(self._facts.sizes)
        n_rows = np.zeros(n_labels, np.int64)
        for batch in facts.rows.batches() if facts.sizes.sum() > MAX_ROWS else ():
            labels = facts.labelled.labels[batch.examples].astype(np.int64)
            n_rows += np.bincount(labels % n_labels, minlength=n_labels)
        return sample_shares(n_rows, MAX_ROWS)

    def _append(self, **columns: np.ndarray) -> None:
        for name, column in columns.items():
            self._numbers[name].append(column)

    def _is_after(self, examples: np.ndarray) -> np.ndarray:
        return examples >= (np.inf if self._first_after is None else self._first_after)

    def _hold(self, batch: Batch, labels: np.ndarray, rows: np.ndarray) -> None:
        self.n_held += int(batch.weights[rows].sum())
        self._append(
            label=labels[rows],
            member=self._facts.member_of[batch.examples[rows]],
            weight=batch.weights[rows],
            seconds=batch.seconds[rows],
            after=self._is_after(batch.examples[rows]),
        )
        for at, name in enumerate(self._facts.context):
            used, codes = numbered(batch.shown[name].codes[rows])
            cells = Coded(self._cut(Texts.of(batch.shown[name].values).take(used)), codes)
            self._append(**{f"shown{at}": self._entered(self._shown[at], cells)})
        if self.has_lines:
            lines = self._cut(Texts.of(batch.items).only(rows))
            templates, values = Threads(2)(  # Polars runs an expression on one core.
                call,
                [
                    lambda: lines.without(_VALUE, 0, MASK).coded(),
                    lambda: lines.extract_all(_VALUE, " "),
                ],
            )
            self._append(template=self._entered(self._templates, templates))
            self._values.append(values)
            self._room -= int(values.lengths().sum())

    def _cut(self, texts: Texts) -> Texts:
        is_long = texts.lengths() > members.LONGEST_TEXT
        return texts.changed(is_long, lambda long: map(self.spell, long))

    def _entered(self, known: dict[str, int], cells: Coded) -> np.ndarray:
        n_known, texts = len(known), Texts.of(cells.values)
        numbers = entered(known, texts)
        self._room -= int(texts.lengths()[numbers >= n_known].sum())
        return numbers[cells.codes]

    def _sum_up(self, batch: Batch, labels: np.ndarray, rows: np.ndarray) -> None:
        activity = self._facts.activity
        self.n_left_out += int(batch.weights[rows].sum())
        bins = np.nan_to_num((batch.seconds[rows] - activity.start) // activity.width, nan=MAX_BINS)
        sides = labels[rows].astype(np.int64) * 2 + self._is_after(batch.examples[rows])
        cells, places = numbered(sides * (MAX_BINS + 1) + bins.astype(np.int64))
        self._append(cell=cells, cell_weight=np.bincount(places, batch.weights[rows], len(cells)))

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate([np.empty(0, np.int64), *self._numbers[name]])

    def columns(self, labels: np.ndarray, held: Held) -> dict[str, Any]:
        """For a page with these clusters and members: by cluster, and within one by time."""
        facts, activity = self._facts, self._facts.activity
        cells, cell_of = numbered(self._column("cell"))
        sides, bins = np.divmod(cells, MAX_BINS + 1)
        places = np.full(len(facts.sizes), -1)
        places[labels] = np.arange(len(labels))
        place = places[np.append(self._column("label"), sides // 2)]
        starts = np.where(bins < MAX_BINS, activity.start + bins * activity.width, np.nan)
        seconds = np.append(self._column("seconds"), starts)
        order = np.lexsort((seconds, place))[np.count_nonzero(place < 0) :]

        def arranged(own: np.ndarray, summed: Any = -1) -> list[int]:
            whole = np.append(own, np.broadcast_to(summed, len(cells)))
            return whole.astype(np.int64)[order].tolist()

        member_places = np.full(len(facts.members), -1)
        member_places[held.positions] = np.arange(len(held.positions))
        weights = np.bincount(cell_of, self._column("cell_weight"), len(cells))
        found: dict[str, Any] = {
            "member": arranged(member_places[self._column("member")]),
            "weight": arranged(self._column("weight"), weights),
            "time_steps": _steps(seconds[order] - activity.start),
        }
        if self._first_after is not None:
            found["after"] = arranged(self._column("after"), sides % 2)
        lines = None
        if self.has_lines:
            values = concatenated([*self._values, Texts([""] * len(cells))]).take(order)
            found["template"] = arranged(self._column("template"))
            lines = {"templates": list(self._templates), "values": values.packed("\n").decode()}
        return {
            "held": np.bincount(place[order], minlength=len(labels)).tolist(),
            "columns": found,
            "shown": [
                {"text": list(known), "code": arranged(self._column(f"shown{at}"))}
                for at, known in enumerate(self._shown)
            ],
            "lines": lines,
            "n_held": self.n_held,
            "complete": not self.n_left_out,
        }


def _steps(seconds: np.ndarray) -> Sequence[int | None]:
    """The milliseconds from each time to the next; None for a row without one."""
    steps, known = np.full(len(seconds), None), ~np.isnan(seconds)
    whole = np.floor(seconds[known] * 1000 + 0.0005).astype(np.int64)
    steps[known] = np.diff(whole, prepend=0)
    return steps.tolist()

"""Rules that find each cluster's lines in other tools: regular expressions and grok patterns.

Each rule is drafted from its cluster's pattern and a sample of its lines. A rule that also takes
another cluster's lines is tried after that one's; where two take each other's, they are narrowed.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.credentials import Redactor
from metricclust._core.errors import InputError
from metricclust._core.text import plural
from metricclust._core.texts import Texts, expression
from metricclust.io import columns
from metricclust.metrics.capabilities import SlotCaptures, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.report.facts import Facts, unit
from metricclust.report.rules.expressions import Expression, choices, kind_of
from metricclust.report.slots import first_line

#: About so many lines of each cluster show what its slots hold.
_SAMPLE = 1000
_ROUNDS = 4


class Rules(list[dict[str, Any]]):
    """Each rule's `cluster`, `regex` and `grok`, in the order in which to try them."""

    def __init__(self, rules: Iterable[dict[str, Any]], matched: int, total: int, noun: str):
        super().__init__(rules)
        #: The first rule that fits gives so many of all clustered events their own cluster.
        self.matched, self.total, self._noun = matched, total, noun

    def summary(self) -> str:
        share = 10_000 * self.matched // self.total / 100 if self.total else 100
        return (
            f"tried in order, the rules give {self.matched:,} of {plural(self.total, self._noun)} "
            f"({share:g}%) their own cluster"
        )

    def to_json(self) -> str:
        return json.dumps(self, indent=2) + "\n"


@attrs.define
class _Draft:
    label: int
    pattern: str
    lines: list[str]
    expression: Expression
    #: The values of each slot in `lines`.
    values: list[set[str]]


def find(facts: Facts) -> Rules:
    if facts.stand_ins:
        raise InputError("rules need lines, and a model holds none: update it with some first")
    samples, result = _samples(facts), facts.redacted.result
    ids = facts.ranked("size").tolist()
    drafts = []
    for label, pattern in zip(ids, result.patterns_of(ids), strict=True):
        lines = samples[label]
        # Most tools see one line at a time, so the first must do, unless that confuses clusters.
        head = first_line(facts.metric, pattern, max(lines, key=lambda line: "\n" in line))
        drafts.append(
            _Draft(label, pattern, lines, *_drafted(facts.metric, head, lines, whole=False))
        )
    ordered = _ordered(facts.metric, drafts)
    rules = [
        {"cluster": each.label, "regex": each.expression.regex, "grok": each.expression.grok}
        for each in ordered
    ]
    return Rules(rules, _count(facts, ordered), int(facts.sizes[ids].sum()), unit(facts.metric))


def _samples(facts: Facts) -> dict[int, list[str]]:
    """By cluster, redacted: a line of each form, and others drawn at random."""
    found, random = defaultdict[int, set[str]](set), np.random.default_rng(0)
    for label, item in zip(facts.labelled.labels.tolist(), facts.rows.items, strict=True):
        found[label].add(item)
    for batch, _, labels, *_ in facts.labelled.batches("reading"):
        (rows,) = np.nonzero(random.random(len(labels)) * facts.sizes[labels] < _SAMPLE)
        items = Texts.of(batch.items).only(rows)
        for label, item in zip(labels[rows].tolist(), items, strict=True):
            found[label].add(item)
    redactor = Redactor(facts.result.credentials)
    return {
        label: sorted({line.rstrip() for line in redactor(list(lines))})
        for label, lines in found.items()
    }


def _drafted(
    metric: Metric, pattern: str, lines: list[str], whole: bool
) -> tuple[Expression, list[set[str]]]:
    """An expression for these events, or for their first lines."""
    open_ended = not whole and any("\n" in line for line in lines)
    lines = [line.partition("\n")[0].rstrip() for line in lines] if open_ended else lines
    literals, values = with_defaults(metric, SlotCaptures).as_written(pattern, lines)
    kinds = [
        kind_of(own, literals[place], literals[place + 1], place == len(values) - 1)
        for place, own in enumerate(values)
    ]
    return Expression(literals, kinds, open_ended), values


def _ordered(metric: Metric, drafts: list[_Draft]) -> list[_Draft]:
    """The largest clusters first, but each rule after those whose lines it would take."""
    owners = np.repeat(np.arange(len(drafts)), [len(draft.lines) for draft in drafts])
    lines = columns.of_texts([line for draft in drafts for line in draft.lines], len(owners))

    def foreign(at: int) -> np.ndarray:
        rows = _matching(drafts[at].expression, lines)
        return rows[owners[rows] != at]

    taken = list(map(foreign, range(len(drafts))))
    for _ in range(_ROUNDS):
        order, stuck = _sorted([set(owners[rows].tolist()) for rows in taken])
        for at in stuck:
            rivals = taken[at][np.isin(owners[taken[at]], stuck)]
            _narrow(metric, drafts[at], lines.only(rivals).tolist())
            taken[at] = foreign(at)
    order, stuck = _sorted([set(owners[rows].tolist()) for rows in taken])
    # Of rules that no order can separate, those that take the least from others come first.
    return [drafts[at] for at in order + sorted(stuck, key=lambda at: len(taken[at]))]


def _sorted(earlier: Sequence[set[int]]) -> tuple[list[int], list[int]]:
    """A topological order, and the places that a cycle keeps out of it."""
    waiting, later = list(map(len, earlier)), defaultdict[int, list[int]](list)
    for at, others in enumerate(earlier):
        for other in others:
            later[other].append(at)
    ready, order = [at for at, n in enumerate(waiting) if not n], []
    while ready:
        order.append(heapq.heappop(ready))
        for at in later[order[-1]]:
            waiting[at] -= 1
            if not waiting[at]:
                heapq.heappush(ready, at)
    return order, [at for at, n in enumerate(waiting) if n]


def _narrow(metric: Metric, draft: _Draft, rivals: list[str]) -> None:
    """Make a rule take fewer of these lines: by its further lines, or else by one slot's values."""
    if draft.expression.open_ended:
        draft.expression, draft.values = _drafted(metric, draft.pattern, draft.lines, whole=True)
        return
    old, texts = draft.expression, Texts(rivals[:: len(rivals) // _SAMPLE + 1])
    found = []
    for place, values in enumerate(draft.values):
        for rank, kind in enumerate(choices(values)):
            kinds = [*old.kinds[:place], kind, *old.kinds[place + 1 :]]
            new = attrs.evolve(old, kinds=kinds)
            # A list of values that do not repeat, such as times, would fit no further line.
            arbitrary = rank > 0 and 2 * len(values) > len(draft.lines)
            if (left := len(_matching(new, texts))) < len(texts):
                found.append(((arbitrary, left, rank, len(kind.regex)), new))
    if found:
        draft.expression = min(found, key=lambda pair: pair[0])[1]


def _matching(rule: Expression, lines: Texts) -> np.ndarray:
    """The rows that the rule's regular expression matches."""
    rows = np.flatnonzero(lines.contains(max(rule.literals, key=len)))
    lines, (*atomic, last) = lines.only(rows), map(expression, rule.steps)
    for step in atomic:
        (own,) = np.nonzero(lines.matches(step))
        rows, lines = rows[own], lines.only(own).without(step)
    return rows[lines.matches(last)]


def _count(facts: Facts, ordered: list[_Draft]) -> int:
    """The events whose own cluster's rule is the first to match."""
    matched = 0
    for batch, _, labels, *_ in facts.labelled.batches("checking"):
        lines, rows = Texts.of(batch.items), np.arange(len(labels))
        for draft in ordered:
            if len(rows) and len(own := _matching(draft.expression, lines)):
                right = rows[own][labels[rows[own]] == draft.label]
                matched += int(batch.weights[right].sum())
                rest = np.delete(np.arange(len(rows)), own)
                lines, rows = lines.only(rest), rows[rest]
    return matched

"""The lines of a log and the values of each `<*>`, for the page."""

from __future__ import annotations

from typing import Any

import attrs

from metricclust._core.text import clip
from metricclust.report.facts import Facts
from metricclust.report.rare import is_rare
from metricclust.report.slot_values import SlotCounter
from metricclust.report.slots import in_message

_LONGEST_VALUE = 200


def gather(facts: Facts) -> dict[int, list[dict[str, Any]]]:
    """By id. Where a `<*>` takes few values, all rows are counted; else those of the sample."""
    if facts.slots is None:
        return {}
    sample, patterns = facts.slots.sample, facts.slots.patterns
    counter = SlotCounter(patterns, [(sample.values, sample.owners, sample.counts)])
    found: dict[int, list[dict[str, Any]]] = {}
    for label, pattern in patterns.of.items():
        counted = counter.result(label, None)
        few = {each.place: each.values for each in facts.slots.of(label)}
        sampled = counted.rows if counted.rows < facts.sizes[label] else None
        for place in in_message(facts.metric, pattern):
            slot = counted.slots[place]
            described: dict[str, Any]
            if place in few:
                values = [(text, n, is_rare(n, few[place][0][1])) for text, n in few[place]]
                described = {"values": values}
            else:
                described = {
                    "values": [(clip(text, _LONGEST_VALUE), n) for text, n in slot.values],
                    "numbers": slot.numbers and attrs.asdict(slot.numbers),
                    "sampled": sampled,
                }
            if any(value[0].strip() for value in described["values"]):
                found.setdefault(label, []).append({"name": slot.name, **described})
    return found

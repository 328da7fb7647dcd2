"""The lines of a log and the values of each `<*>`, for the page."""

from __future__ import annotations

from typing import Any

import attrs

from metricclust._core.text import clip
from metricclust.report.rare import is_rare
from metricclust.report.slot_values import SlotCounter
from metricclust.report.slots import in_message
from metricclust.report.triage import Triage

_LONGEST_VALUE = 200


def gather(triage: Triage) -> dict[int, list[dict[str, Any]]]:
    """By id. Where a `<*>` takes few values, all rows are counted; else those of the sample."""
    if triage.slots is None:
        return {}
    sample, patterns = triage.slots.sample, triage.slots.patterns
    counter = SlotCounter(patterns, [(sample.values, sample.owners, sample.counts)])
    found: dict[int, list[dict[str, Any]]] = {}
    for label, pattern in patterns.of.items():
        counted = counter.result(label, None)
        few = {each.place: each.values for each in triage.slots.of(label)}
        sampled = counted.rows if counted.rows < triage.sizes[label] else None
        for place in in_message(triage.metric, pattern):
            slot = counted.slots[place]
            facts: dict[str, Any]
            if place in few:
                values = [(text, n, is_rare(n, few[place][0][1])) for text, n in few[place]]
                facts = {"values": values}
            else:
                facts = {
                    "values": [(clip(text, _LONGEST_VALUE), n) for text, n in slot.values],
                    "numbers": slot.numbers and attrs.asdict(slot.numbers),
                    "sampled": sampled,
                }
            if any(value[0].strip() for value in facts["values"]):
                found.setdefault(label, []).append({"name": slot.name, **facts})
    return found

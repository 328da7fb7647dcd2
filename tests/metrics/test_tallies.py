"""Patterns and traits, which are found for all columns at once, against counting each by itself."""

from collections import Counter
from statistics import median_low
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from metricclust.metrics.records import tallies

cell = st.sampled_from([None, "a", "b", -1, 2, 3, 4.5])
rows = st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=12)
tables = st.tuples(rows, rows, st.randoms(), st.sampled_from([2, 1000]))
GOWER = mc.metrics.Gower(columns=("x", "y", "z"), spans=(1.0, 1.0, 0.0))


def is_number(value, column):
    return column < 2 and isinstance(value, int | float)


def weighted(ours, theirs, rng):
    counts = [rng.randint(1, 3) for _ in ours + theirs]
    copies = [[row] * n for row, n in zip(ours + theirs, counts, strict=True)]
    sides = copies[: len(ours)], copies[len(ours) :]
    return np.array(counts), *([row for some in side for row in some] for side in sides)


def naive_pattern(members):
    parts = []
    for at, column in enumerate(zip(*members, strict=True)):
        value, n = Counter(column).most_common(1)[0]
        numbers = [it for it in column if is_number(it, at)]
        if 2 * n <= len(column):
            value = median_low(numbers) if 2 * len(numbers) >= len(column) else "*"
        sign = "=" if value == "*" or n == len(column) else "~"
        parts.append("xyz"[at] + sign + ("?" if value is None else str(value)))
    return ", ".join(parts)


def naive_traits(members, others):
    found = []
    for at in range(3):
        options = []
        for value in {row[at] for row in members}:
            tests = {"=": lambda it, value=value: it == value}
            if is_number(value, at):
                tests = {
                    "≤": lambda it, value=value: is_number(it, 0) and it <= value,
                    "≥": lambda it, value=value: is_number(it, 0) and it >= value,
                }
            for sign, test in tests.items():
                a, b = (
                    sum(test(row[at]) for row in side) / len(side) for side in (members, others)
                )
                text = "?" if value is None else str(value)
                trait = f"{'xyz'[at]}{sign}{text} ({a:.0%} vs {b:.0%})"
                options.append((b - a, sign, text if sign == "=" else value, trait))
        if -(best := min(options))[0] >= 0.2:
            found.append((best[0], at, best[-1]))
    return [trait for _, _, trait in sorted(found)]


@given(tables)
def test_patterns(table):
    ours, theirs, rng, size = table
    counts, *sides = weighted(ours, theirs, rng)
    with mock.patch.object(tallies, "_SLICE", size):
        found = GOWER.patterns(ours + theirs, counts, np.array([0, len(ours), len(counts)]))
    assert found == list(map(naive_pattern, sides))


@given(tables)
def test_traits(table):
    ours, theirs, rng, size = table
    counts, *sides = weighted(ours, theirs, rng)
    with mock.patch.object(tallies, "_SLICE", size):
        found = GOWER.traits(ours + theirs, counts)(np.arange(len(ours)))
    assert found == naive_traits(*sides)

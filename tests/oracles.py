"""The naive versions, slow and plain, that the fast ones must agree with.

The method itself is `metricclust.engine.reference`. These add what the paper does not have.
"""

from collections import Counter
from itertools import combinations

import numpy as np

from metricclust._core.keys import canonical_order
from metricclust.engine import reference
from metricclust.engine.reference import QUANTUM, exact


def levenshtein(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    return row[-1]


def single_link(matrix, height):
    """Kruskal's merges as (distance, lower name, higher name)."""
    name, merges = list(range(len(matrix))), []
    for distance, i, j in sorted((matrix[i][j], i, j) for i, j in combinations(name, 2)):
        a, b = sorted((name[i], name[j]))
        if a != b and distance <= exact(height) + QUANTUM:
            merges.append((distance, a, b))
            name = [a if each == b else each for each in name]
    return merges


def complete_link(matrix, height):
    """The greedy merges as (distance, lower name, higher name)."""
    clusters, merges = {k: [k] for k in range(len(matrix))}, []
    while len(clusters) > 1:
        least = min(
            (max(matrix[i][j] for i in clusters[a] for j in clusters[b]), a, b)
            for a, b in combinations(sorted(clusters), 2)
        )
        if least[0] > exact(height) + QUANTUM:
            break
        merges.append(least)
        clusters[least[1]] += clusters.pop(least[2])
    return merges


def average_link(matrix, weights, height):
    return reference.average_link(range(len(matrix)), lambda i, j: matrix[i][j], weights, height)


def cluster(items, distance, height, radius=0):
    """The reference's labels in the default order, numbered by size. Items are their own keys."""
    tally = Counter(items)
    keys = list(tally)
    keys = [keys[k] for k in canonical_order(keys, np.array(list(tally.values()), int))]
    ordered = [key for key in keys for _ in range(tally[key])]
    labels = reference.cluster(ordered, distance, height, radius)
    by_size = [label for label, _ in Counter(labels).most_common()]
    return [by_size.index(labels[ordered.index(item)]) for item in items]


def partition(labels):
    groups = {}
    for position, label in enumerate(labels):
        groups.setdefault(int(label), []).append(position)
    return sorted(groups.values())

"""The naive versions, slow and plain, that the fast ones must agree with."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np

from metricclust._core.keys import canonical_order


def levenshtein(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    return row[-1]


def leaders(items, distance, radius):
    """The leaders' positions, and the number of each item's leader."""
    found, assignment = [], []
    for position, item in enumerate(items):
        near = (k for k, at in enumerate(found) if distance(item, items[at]) <= radius + 1e-12)
        assignment.append(next(near, len(found)))
        if assignment[-1] == len(found):
            found.append(position)
    return found, assignment


def exact(value):
    """A distance as the fraction that the engines take it for."""
    return Fraction(round(value * 10**9), 10**9)


def mean(matrix, weights, first, second):
    total = sum(matrix[i][j] * weights[i] * weights[j] for i in first for j in second)
    return Fraction(total) / (sum(weights[i] for i in first) * sum(weights[j] for j in second))


def farthest(matrix, _weights, first, second):
    return max(matrix[i][j] for i in first for j in second)


def single_link(matrix, height):
    """Kruskal's merges as (distance, lower name, higher name)."""
    name, merges = list(range(len(matrix))), []
    for distance, i, j in sorted((matrix[i][j], i, j) for i, j in combinations(name, 2)):
        a, b = sorted((name[i], name[j]))
        if a != b and distance <= exact(height) + Fraction(1, 10**9):
            merges.append((distance, a, b))
            name = [a if each == b else each for each in name]
    return merges


def average_link(matrix, weights, height=None, between=mean):
    """Greedy merges as (mean, lower name, higher name), and the clusters that are left."""
    clusters, merges = {k: [k] for k in range(len(weights))}, []
    weights = [int(weight) for weight in weights]
    while len(clusters) > 1:
        least = min(
            (between(matrix, weights, clusters[a], clusters[b]), a, b)
            for a, b in combinations(sorted(clusters), 2)
        )
        if height is not None and least[0] > exact(height) + Fraction(1, 10**9):
            break
        merges.append(least)
        clusters[least[1]] += clusters.pop(least[2])
    return merges, list(clusters.values())


def cluster(items, distance, height, radius=0):
    """Labels for items that are their own keys, by the whole pipeline."""
    tally = Counter(items)
    keys = list(tally)
    keys = [keys[k] for k in canonical_order(keys, np.array(list(tally.values()), int))]
    found, followed = leaders(keys, distance, radius) if radius else [range(len(keys))] * 2
    weights = [0] * len(found)
    for key, leader in zip(keys, followed, strict=True):
        weights[leader] += tally[key]
    matrix = [[exact(distance(keys[i], keys[j])) for j in found] for i in found]
    _, clusters = average_link(matrix, weights, height)
    clusters.sort(key=lambda members: (-sum(weights[k] for k in members), min(members)))
    label = {leader: n for n, members in enumerate(clusters) for leader in members}
    return [label[followed[keys.index(item)]] for item in items]


def partition(labels):
    groups = {}
    for position, label in enumerate(labels):
        groups.setdefault(int(label), []).append(position)
    return sorted(groups.values())

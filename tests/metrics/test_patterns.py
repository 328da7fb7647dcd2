import random
from fnmatch import fnmatchcase

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metricclust.metrics.patterns import shared_parts, shared_parts_of_each


def pattern(*strings):
    return shared_parts(strings, [1] * len(strings))


@pytest.mark.parametrize(
    ("strings", "expected"),
    [
        (["solo"], "solo"),
        (["same", "same"], "same"),
        (["r1.example.com", "r22.example.com"], "r<*>.example.com"),
        (["host10.a.net", "host11.a.net"], "host<*>.a.net"),
        (["host10.a.net", "host20.a.net"], "host<*>.a.net"),
        (["a-cache-x.net", "bb-cache-yy.net", "c-cache-z.net"], "<*>-cache-<*>.net"),
        (["aa", "aaa"], "aa<*>"),
        (["12345", "12346"], "1234<*>"),
        (["cat", "dog"], "<*>"),
    ],
)
def test_examples(strings, expected):
    assert pattern(*strings) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text("ab1\0", max_size=24), min_size=1, max_size=5))
def test_it_matches_every_member_in_any_order(strings):
    found = pattern(*strings)
    assert all(fnmatchcase(text, found.replace("<*>", "*")) for text in strings)
    assert pattern(*reversed(strings)) == found


def test_long_strings_keep_their_start_and_end():
    assert pattern("go " + "ab" * 10**5 + " end", "go " + "cd" * 10**5 + " end") == "go <*> end"


def test_many_clusters_at_once_get_the_pattern_that_each_gets_alone():
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("ab01\0é", [9, 9, 9, 9, 1, 0.2], k=rng.randrange(7)))

    clusters = []
    for _ in range(6000):
        start, inner, end = word(), word(), word()
        size = rng.choice([1, 2, 2, 3, 5])
        clusters.append([start + word()[:2] + inner + word()[:1] + end for _ in range(size)])
    strings = [text for cluster in clusters for text in cluster]
    bounds = np.cumsum([0, *map(len, clusters)])
    found = shared_parts_of_each(strings, np.ones(len(strings), int), bounds)
    assert found == [pattern(*cluster) for cluster in clusters]

"""The shortcuts for bare sites give what splitting each name gives."""

from itertools import chain
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from metricclust.metrics import patterns
from metricclust.metrics.dns import imitation, spelling
from metricclust.metrics.dns.hosts import host_of, network_of

DNS = mc.metrics.DNS()
PIECES = "pay pal r n m v w 1 0 i l 42 - . . ü а www com gov net xn-- A"
SUFFIXES = "com co.uk uk github.io kobe.jp ck www.ck arpa lan 1"
ENDS = ["", *(f".{end}" for end in SUFFIXES.split())]
stems = st.lists(st.sampled_from(PIECES.split()), max_size=7).map("".join)
hosts = st.lists(st.builds(str.__add__, stems, st.sampled_from(ENDS)), min_size=1, max_size=20)


@given(hosts)
def test_keys_parts_and_domains_are_those_of_each_name(items):
    forms = DNS.fold(items)
    assert forms == list(map(host_of, items))
    keys = DNS.prepare(forms)
    assert keys == [spelling._key(form, DNS.split) for form in forms]
    assert list(zip(*DNS.compared(keys), strict=True)) == list(map(DNS._parts, keys))
    domains = [network_of(host) or DNS.split(host).registered for host in map(host_of, items)]
    assert DNS.registered_domains(items) == domains


@given(st.lists(hosts, min_size=1, max_size=5))
def test_patterns_are_those_of_each_cluster(clusters):
    keys = [sorted(set(DNS.prepare(DNS.fold(items)))) for items in clusters]
    expected = [DNS.pattern(own, np.ones(len(own), int)) for own in keys]
    bounds = np.cumsum([0, *map(len, keys)])
    with mock.patch.object(patterns, "_FEW", 0):
        assert DNS.patterns(list(chain(*keys)), np.ones(bounds[-1], int), bounds) == expected


def test_a_line_feed_in_a_name_moves_no_other():
    items = ["a.com", "b\nc.com", "WWW.d.com", "paypa1.com"]
    assert DNS.fold(items) == list(map(host_of, items))
    assert mc.match(["paypal.com"], items, "dns").indices.tolist() == [-1, -1, -1, 0]


@given(st.lists(stems.filter(str.isalnum), min_size=1, max_size=3), hosts, st.randoms())
def test_the_quick_test_loses_no_imitation(brands, others, rng):
    def edited(text):
        at = rng.randrange(len(text))
        return text[:at] + rng.choice(["", *PIECES.split()]) + text[at + rng.randrange(2) :] or text

    items = [edited(edited(brand)) + rng.choice(ENDS) for brand in brands * 20] + others
    watchlist = [f"{brand}.com" for brand in brands]
    found = mc.match(watchlist, items, "dns")
    with mock.patch.object(imitation, "_MANY_LOOKS", -1):
        expected = mc.match(watchlist, items, "dns")
    assert (found.entries, found.reasons) == (expected.entries, expected.reasons)

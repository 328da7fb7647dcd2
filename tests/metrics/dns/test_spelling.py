import pickle
import random
import uuid
from fnmatch import fnmatchcase
from itertools import combinations, product
from string import ascii_lowercase
from unittest.mock import patch

import attrs
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import metricclust as mc
from metricclust.metrics import DNS

dns = DNS()

labels = st.sampled_from(
    [
        *("ledger", "ledgers", "legder", "lеdger", "1edger", "ledger24", "ledge", "a", "b", "ab"),
        *("r1", "r22", "r333", "com", "www", "", "*", "10", "0123456789abcdef", "xn--bcher-kva"),
    ]
)
suffixes = st.sampled_from(["com", "net", "co.uk", "github.io", "internal", "1", "2"])
hosts = st.builds(
    lambda head, tail: ".".join([*head, tail]), st.lists(labels, max_size=3), suffixes
)
names = hosts | st.sampled_from(["10.0.0.1", "10.0.0.2", "::1"]) | st.text(max_size=6)
radii = st.sampled_from([0, 0.02, 0.2, 0.29, 0.3, 0.6])
quick = settings(derandomize=True, deadline=None, max_examples=60)


def keys_of(items):
    return dns.prepare(dns.fold(items))


def matrix(keys):
    return np.array([[dns.distance(a, b) for b in keys] for a in keys])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("paypal.com", "paypa1.com"),
        ("google.com", "g00gle.com"),
        ("ledger.com", "ledgr.com"),
        ("ledger.com", "ledger.co.uk"),
        ("myetherwallet.com", "myetherwalet.info"),
        ("r1.example.com", "r22.example.com"),
        ("a.root-servers.net", "m.root-servers.net"),
        ("casino7.com", "casino2024.com"),
        ("WS-001", "WS-742"),
        ("web1.internal", "web23.internal"),
        ("10.0.0.1", "10.0.0.254"),
        ("1.0.0.10.in-addr.arpa", "70.124.154.156.in-addr.arpa"),
        ("1." * 32 + "ip6.arpa", "f.0." * 16 + "ip6.arpa"),
        ("mozilla.org", "www.mozilla.org.cdn.cloudflare.net"),
        ("docs.example.com", "docs.example.com.localdomain"),
    ],
)
def test_families_join(a, b):
    assert dns(a, b) <= dns.default_height


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("safebrowsing-cache.google.com", "safebrowsing-cache.yandex.com"),
        ("autodiscover.mail.abc.com", "autodiscover.mail.xyz.com"),
        ("autodiscover.alice.github.io", "autodiscover.bob.github.io"),
        ("abc.s3.us-east-1.amazonaws.com", "xyz.s3.us-east-1.amazonaws.com"),
        ("abc.com.cdn.cloudflare.net", "xyz.com.cdn.cloudflare.net"),
        ("abc.com.factory.corp.internal", "xyz.com.factory.corp.internal"),
        ("alice.some-long-hosting-firm.com", "bob.some-long-hosting-firm.com"),
        ("content.googleapis.com", "content.akamaized.net"),
        ("mirror.cs.pitt.edu.localdomain", "mirror.cs.vt.edu.localdomain"),
        ("host1.net.berkeley.edu", "host1.net.stanford.edu"),
        ("bbc.co.uk", "sky.co.uk"),
        ("163.com", "360.com"),
        ("10.0.0.1", "10.0.1.1"),
        ("a1b2c3d4e5f6a7b8.one.com", "a1b2c3d4e5f6a7b8.two.com"),
        ("a1b2c3d4e5f6a7b8.com", "9f8e7d6c5b4a3f2e.com"),
    ],
)
def test_strangers_stay_apart(a, b):
    assert dns(a, b) > dns.default_height


def test_same_name():
    assert dns("Example.COM.", "example.com") == dns("bücher.de", "xn--bcher-kva.de") == 0


@pytest.mark.parametrize("fake", ["аррӏе.com", "xn--80ak6aa92e.com", "ápple.com", "app1e.com"])
def test_confusables_are_nearer_than_typos_but_not_the_same(fake):
    assert 0 < dns("apple.com", fake) < dns("apple.com", "apples.com")


def test_a_lone_digit_at_the_edge_is_a_confusable():
    assert dns("paypal.com", "paypa1.com") == dns("ledger.com", "1edger.com") == 0.02


def test_a_suffix_is_one_symbol():
    assert dns("ledger.com", "ledger.co.uk") == dns("ledger.com", "ledger.co") == 2 / 15


def test_hosts_of_one_site_are_nearer_than_strangers():
    assert dns("mail.google.com", "docs.google.com") < dns("mail.google.com", "mail.yahoo.com")


def test_random_labels_form_one_family():
    rng = random.Random(0)
    random_labels = [
        label
        for _ in range(300)
        for label in (
            rng.randbytes(16).hex(),
            str(uuid.UUID(bytes=rng.randbytes(16))),
            "".join(rng.choices(ascii_lowercase, k=32)),
            ".".join("".join(rng.choices(ascii_lowercase + "234567", k=50)) for _ in "ab"),
        )
    ]
    result = mc.cluster([f"{label}.clo.example.com" for label in random_labels], "dns")
    assert list(result.patterns) == ["<*>.clo.example.com"]


def test_a_numbered_family_of_any_size_has_few_keys():
    result = mc.cluster([f"host{n}.example.com" for n in range(30_000)], "dns")
    assert list(result.patterns) == ["host<*>.example.com"]
    assert result.n_leaders == 101


@quick
@given(st.lists(names, min_size=3, max_size=12))
def test_it_is_a_metric(items):
    keys = keys_of(items)
    d = matrix(keys)
    assert (d == d.T).all()
    assert d.max() <= 1
    assert ((d == 0) == [[a == b for b in keys] for a in keys]).all()
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-12).all()


@quick
@given(st.lists(names, min_size=2, max_size=25), radii)
def test_the_space_agrees_with_the_plain_distance(items, radius):
    keys = keys_of(items)
    space, d = pickle.loads(pickle.dumps(dns.space(keys))), matrix(keys)
    at = np.arange(len(keys), dtype=np.int32)
    left, right = np.repeat(at, len(at)), np.tile(at, len(at))
    assert (space.block(at, at) == d).all()
    for cut in (space.block(at, at, radius).ravel(), space.pairs(left, right, radius)):
        assert np.where(d.ravel() <= radius, cut == d.ravel(), cut > radius).all()


@pytest.mark.parametrize("crowd", [0, 1, 3, 100])
@quick
@given(st.lists(names, min_size=2, max_size=25), radii)
def test_the_search_finds_each_close_pair_once(crowd, items, radius):
    keys = keys_of([*items, *(f"a.{item}" for item in items[::2])])
    d, at = matrix(keys), np.arange(len(keys), dtype=np.int32)

    def found(rows, cols):
        with patch("metricclust.metrics.dns.space._CROWD", crowd):
            search = dns.space(keys).search(radius, rows, cols)
        return [pair for task in search.tasks for pair in zip(*search(task)[:2], strict=True)]

    among = [[i, j] for i, j in combinations(at, 2) if d[i, j] <= radius]
    assert sorted(map(sorted, found(at, None))) == among
    across = [(i, j) for i, j in product(at[::2], at[1::2]) if d[i, j] <= radius]
    assert sorted(found(at[::2].copy(), at[1::2].copy())) == across


@quick
@given(st.lists(hosts, min_size=1, max_size=4))
def test_the_pattern_matches_every_member(items):
    pattern = dns.pattern(keys_of(items), np.ones(len(items), int))
    assume(pattern and not pattern.startswith("~"))
    assert all(fnmatchcase(host, pattern.replace("<*>", "*")) for host in dns.fold(items))


def test_typos_that_share_nothing_are_shown_by_their_typical_name():
    typos = [
        "binance.com",
        "binance.org",
        "dinance.com",
        "bimance.com",
        "binamce.com",
        "binanse.com",
    ]
    assert list(mc.cluster(typos, "dns", n_clusters=1).patterns) == ["~binance.com"]


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        ("mudgets.com midgeds.com mitgets.com midqets.com", "~midgets.com"),
        ("xn--wdgets-3va.com widgts.com widgetss.com vidgets.net", "~widgets.com"),
        ("app.wedgets.com app.widgots.com app.widgetz.com", "~app.widgets.com"),
        ("widgets.com widgets.org", "widgets.<*>"),
        ("widgets-2041.com widgets-7.com", "widgets-<*>.com"),
        ("a1.ab.com b22.ab.com", "<*>.ab.com"),
    ],
)
def test_a_pattern_shows_the_site(names, pattern):
    for ordered in names.split(), names.split()[::-1]:
        assert list(mc.cluster(ordered, "dns", n_clusters=1).patterns) == [pattern]


def test_a_metric_is_rebuilt_from_its_fields_alone():
    old = DNS(suffixes={"com"}, private_suffixes=(), confusables={})
    rebuilt = DNS(**attrs.asdict(old, recurse=False))
    assert rebuilt == old == pickle.loads(pickle.dumps(old))
    assert rebuilt("apple.com", "аррӏе.com") > 0.5

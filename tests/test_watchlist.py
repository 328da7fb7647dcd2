import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import metricclust as mc
from metricclust.metrics import DNS, resolve

quick = settings(derandomize=True, deadline=None, max_examples=40)
words = st.lists(st.text("abc ", max_size=6), max_size=10)
BRANDS = ["ledger.com", "https://www.PayPal.com/", "ebay.com", "x.com", "myetherwallet.com"]


def edits(a, b):
    return Levenshtein.distance(a, b)


@pytest.mark.parametrize(
    ("metric", "within"),
    [
        ("edit", 2),
        ("normalized-edit", 0.4),
        ("name", 0.6),
        ("dns-shape", 0.2),
        (edits, 1),
        (mc.metric(edits, triangle=True), 2),
    ],
)
@quick
@given(words, words)
def test_the_nearest_entry_is_that_of_trying_them_all(metric, within, watchlist, items):
    found, d = mc.match(watchlist, items, metric, within=within), resolve(metric)
    forms = list(dict.fromkeys(d.fold([*items, *watchlist])))
    d = d.fit(forms, np.ones(len(forms), np.int64))
    for at, item in enumerate(items):
        close = [(d(item, entry), k) for k, entry in enumerate(watchlist)]
        distance, entry = min((p for p in close if p[0] <= within), default=(np.nan, -1))
        assert found.indices[at] == entry
        assert found.distances[at] == pytest.approx(distance, nan_ok=True)


def test_the_result():
    found = mc.match(["kiln", "oven"], iter(["kilt", "stove", "oven", "kilt"]), "edit", within=1)
    assert found.entries == ["kiln", None, "oven", "kiln"]
    assert found.reasons == ["similar", None, "same", "similar"]
    assert found.hits.tolist() == [2, 0, 3]


def test_items_that_are_no_plain_values():
    found = mc.match([[0], [10]], [[9], [5], [1]], lambda a, b: abs(a[0] - b[0]), within=1)
    assert found.entries == [[10], None, [0]]


def test_the_default_distance_is_the_default_height():
    assert mc.match(["Siemens AG"], ["SIEMENS", "Sony"], "name").entries == ["Siemens AG", None]
    with pytest.raises(mc.InputError, match="within"):
        mc.match(["a"], ["b"], "edit")


@pytest.mark.parametrize("metric", ["name", "dns"])
def test_bad_input_is_placed(metric):
    with pytest.raises(mc.InputError, match="in the watchlist, the item at position 1"):
        mc.match(["a", 7], ["b"], metric)
    with pytest.raises(mc.InputError, match=r"^the item at position 2"):
        mc.match(["a"], ["b", "b", 7], metric)
    with pytest.raises(mc.InputError, match="within"):
        mc.match(["a"], ["b"], metric, within=-1)


@pytest.mark.parametrize(
    ("item", "entry", "reason"),
    [
        ("legder.com", 0, "typo or swap"),
        ("login.ledgr.net", 0, "typo or swap"),
        ("led-ger.com", 0, "typo or swap"),
        ("legder-support.com", 0, "typo or swap"),
        ("ebya.com", 2, "typo or swap"),
        ("myethrwalet.com", 4, "typo or swap"),
        ("lеdger.com", 0, "confusable character"),
        ("xn--ledgr-9za.com", 0, "confusable character"),
        ("paypa1.com", 1, "confusable character"),
        ("rnyetherwaiiet.com", 4, "confusable character"),
        ("ledger.co.uk", 0, "another suffix"),
        ("hxxps://shop.ledger[.]app/x", 0, "another suffix"),
        ("ledger.github.io", 0, "another suffix"),
        ("ledger.com.login-check.app", 0, "brand contained"),
        ("ledger.com-login.app", 0, "brand contained"),
        ("securepaypallogin.net", 1, "brand contained"),
        ("my-ebay24.de", 2, "brand contained"),
        ("x.com.verify.top", 3, "brand contained"),
        ("notledger.com", 0, "brand contained"),
    ],
)
def test_imitations(item, entry, reason):
    found = mc.match(BRANDS, ["example.com", item], "dns")
    assert found.entries == [None, BRANDS[entry]]
    assert found.reasons == [None, reason]
    assert found.distances[1] == DNS()(item, BRANDS[entry])


@pytest.mark.parametrize(
    ("brand", "reason", "imitations", "strangers"),
    [
        (
            "dhl",
            "brand contained",
            "dhl-parcel.com a.dhl.check.app dhl24.de",
            "adhlock.org dhlx.de",
        ),
        ("northwind", "typo or swap", "north.wind.com my-nor.th.wind-a.top", "north.a.wind.com"),
        ("ledger", "typo or swap", "ledg.er l.edger.evil.com", "mail.edgertown.com"),
        ("ups", "typo or swap", "u.ps.com", "u.ps.example.com u.ps"),
        ("modern", "confusable character", "nnoclern.com moclern.net nnodern.org", "nodes.com"),
        ("armani", "confusable character", "arnnani.com", "arnica.com"),
        ("oracle", "confusable character", "orade.com", "parade.com oradea.ro"),
        ("vw", "confusable character", "vvv.com", "vv.com"),
        ("medium", "brand contained", "mecliunn-login.com mymeclium.net", "nnecli.com"),
        ("coke", "typo or swap", "co.ke.com cok.e.net", "shop.co.ke"),
        ("cnn", "brand contained", "cnn-live.com", "cm-live.com"),
    ],
)
def test_short_brands_dots_and_pairs_of_letters(brand, reason, imitations, strangers):
    assert set(mc.match([f"{brand}.com"], imitations.split(), "dns").reasons) == {reason}
    assert not len(mc.match([f"{brand}.com"], strangers.split(), "dns").hits)


def test_a_hit_in_punycode_is_decoded():
    found = mc.match(BRANDS, ["http://XN--ledgr-esa.com/", "ledgér.com", "xn--bcher-kva.de"], "dns")
    assert found.decoded == ["ledgér.com", None, None]


@pytest.mark.parametrize("within", [None, 0.3])
def test_own_domains_are_no_hits(within):
    own = ["ledger.com", "WWW.Ledger.com.", "shop.ledger.com", "paypal.ledger.com", "ledger.fr"]
    assert not len(mc.match([*BRANDS, "ledger.fr"], own, "dns", within=within).hits)


def test_strangers_are_no_hits():
    strangers = ["thebay.com", "ebuy.com", "y.com", "box.com", "hedges.com", "10.0.0.1", "*", ""]
    assert not len(mc.match(BRANDS, strangers, "dns").hits)


def test_a_tenant_owns_only_its_own_name():
    hosts = ["a.wallet123.github.io", "wallet124.github.io", "bob.github.io"]
    assert mc.match(["wallet123.github.io"], hosts, "dns").indices.tolist() == [-1, 0, -1]


def test_a_bare_brand_owns_nothing():
    assert mc.match(["Ledger"], ["ledger.com", "legder.com"], "dns").entries == ["Ledger"] * 2


def test_within_bounds_the_distance_of_hosts():
    items = ["ledgr.com", "hedges.com", "ledgerwalletsupport.com"]
    found = mc.match(BRANDS, items, "dns", within=0.25)
    assert found.reasons == ["typo or swap", "similar", None]


stems = st.text("abrnm1lcd-.", min_size=1, max_size=4).map("aba".__add__) | st.sampled_from(
    ["barn", "bran", "barns", "bards", "abarnb", "bam", "a", "abmab-abmab", "abrnababmba", "10"]
)
hosts = st.builds(
    str.__add__, stems, st.sampled_from(["", ".com", ".net", ".com.a.io", ".github.io"])
)


@settings(quick, max_examples=150)
@given(st.lists(hosts, max_size=6), st.lists(hosts, max_size=15))
def test_the_index_misses_no_imitation(watchlist, items):
    dns = DNS()
    brands = dns.watchlist(dns.fold(watchlist))
    expected = []
    for host in dns.fold(items):
        imitated = [k for k in range(len(watchlist)) if brands.reason(host, k)]
        nearest = min(imitated, key=lambda k: dns(host, watchlist[k]), default=-1)
        expected.append(-1 if brands.own(host) else nearest)
    assert mc.match(watchlist, items, dns).indices.tolist() == expected

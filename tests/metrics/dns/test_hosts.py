import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metricclust._core.errors import ItemError
from metricclust.metrics.dns.hosts import host_of, hosts_of


@pytest.mark.parametrize(
    "item",
    [
        "Example.COM.",
        "www.example.com",
        " example.com\t",
        "example.com:8080",
        "example.com/a/b.html?c=d.e",
        "HTTPS://user:pass@WWW.example.com:443/x#y",
        "//example.com/x",
        "hxxp://example[.]com",
        "hxxps[://]example(.)com/a",
        "hxxp[:]//example[dot]com",
        "http://example.com\\@bank.test/",
        "http://bank.test@example.com/",
        "alice@example.com",
        "Alice <alice@example.com>",
        "Alice<alice@Example.com>,",
        "<alice@example.com>",
        "(alice@example.com)",
        '"Smith, A. / Sales" <alice@example.com>',
        '"help@bank.test" <alice@example.com>',
        '"Bank <help@bank.test>" <alice@example.com>',
        "Alice [mailto:alice@example.com]",
        "Alice <alice[@]example[.]com> (at work)",
        "alice@example.com (Alice Smith)",
        "<https://example.com/a>",
        "<example.com>",
        "example.com/?to=<help@bank.test>",
        "http://example.com/?to= <help@bank.test>",
        "ｅｘａｍｐｌｅ。com",
    ],
)
def test_spellings_of_one_host(item):
    assert host_of(item) == "example.com"


@pytest.mark.parametrize(
    ("item", "host"),
    [
        ("XN--bcher-kva.de", "bücher.de"),
        ("Bu\u0308cher.de", "bücher.de"),
        ("straße.de", "straße.de"),
        ("http://[2001:DB8:0::1]:80/", "2001:db8::1"),
        ("2001:db8:0:0:0:0:0:1", "2001:db8::1"),
        ("10.0.0.1:53", "10.0.0.1"),
        ("::ffff:10.1.2.3", "10.1.2.3"),
        ("0:0:0:0:0:FFFF:a01:203", "10.1.2.3"),
        ("http://[::ffff:10.1.2.3]:80/", "10.1.2.3"),
        ("Root <root@[10.1.2.3]>", "10.1.2.3"),
        ("root@[IPv6:::ffff:10.1.2.3]", "10.1.2.3"),
        ("WORKGROUP<1D>", "workgroup<1d>"),
    ],
)
def test_one_form(item, host):
    assert host_of(item) == host


@pytest.mark.parametrize(
    "item",
    [
        *("_sip._tcp.example.com", "*.example.com", "r3---sn-x.example.net", "a.db.internal"),
        *("*", "-", ".", "", "(empty)", "www.com", "\\x01\\x02__msbrowse__\\x02", "a..b"),
        *("0/25.2.0.192.in-addr.arpa", "laser @ desk._ipp._tcp.local"),
        *("xn--example-.com", "xn--!.com", "xn--.com"),
    ],
)
def test_odd_names_are_kept(item):
    assert host_of(item) == item


@pytest.mark.parametrize("label", ["pay\u200dpal", "نامه\u200cای", "👩\u200d💻"])
def test_punycode_with_a_joiner_is_its_unicode_form(label):
    assert host_of(f"xn--{label.encode('punycode').decode()}.com") == host_of(f"{label}.com")


def test_a_long_url_is_fine_and_a_long_host_is_refused():
    assert host_of("http://example.com/" + "a/" * 10**5) == "example.com"
    with pytest.raises(ItemError, match="no domain name"):
        host_of("a." * 10**5)


def test_only_text():
    with pytest.raises(ItemError, match="not text"):
        hosts_of(["a.com", 7], "dns")


@settings(derandomize=True, deadline=None)
@given(st.text("abcxn-.", max_size=12))
def test_plain_names_take_a_short_cut_to_the_same_host(name):
    assert host_of(name) == host_of(f" {name} ")

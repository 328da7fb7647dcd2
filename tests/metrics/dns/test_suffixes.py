import pytest
from publicsuffixlist import PublicSuffixList

from metricclust.metrics import DNS


def test_every_rule_splits_as_the_list_s_own_parser_does():
    metric, everything, icann = DNS(), PublicSuffixList(), PublicSuffixList(only_icann=True)
    for rule in metric.suffixes | metric.private_suffixes:
        host = "a.b." + rule.lstrip("!").replace("*", "any")
        if not host.endswith(".arpa"):
            parts = metric.split(host)
            assert parts.registered == icann.privatesuffix(host)
            assert parts.owned == everything.privatesuffix(host)


@pytest.mark.parametrize(
    ("item", "domain"),
    [
        ("https://A.b.Example.co.uk/x", "example.co.uk"),
        ("alice.github.io", "github.io"),
        ("ledger.com.login-check.app", "login-check.app"),
        ("www.gov.uk", "gov.uk"),
        ("www.city.kobe.jp", "city.kobe.jp"),
        ("city.kawasaki.jp", "city.kawasaki.jp"),
        ("www.leeds.sch.uk", "leeds.sch.uk"),
        ("www.ck", "www.ck"),
        ("a.db.internal", "db.internal"),
        ("WPAD", "wpad"),
        ("10.0.0.1", "10.0.0.0/24"),
        ("2001:db8::1", "2001:db8::/64"),
        ("1.0.0.10.in-addr.arpa", "in-addr.arpa"),
        ("*", "*"),
    ],
)
def test_registered_domain(item, domain):
    assert DNS().registered_domain(item) == domain


def test_the_rules_are_the_metric_s_own():
    assert DNS(suffixes={"uk"}).registered_domain("a.example.co.uk") == "co.uk"

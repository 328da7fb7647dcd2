"""Where the public suffix of a name begins, by the rules of publicsuffix.org.

The rules are plain data that a metric carries, so a saved model keeps the list it was made with.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import attrs

from metricclust.metrics.capabilities import HostNames, Oddity
from metricclust.metrics.dns.hosts import host_of, hosts_of, network_of, unicode_name
from metricclust.metrics.dns.oddities import Query, suspicions

_PRIVATE_SECTION = "===BEGIN PRIVATE DOMAINS==="
_RULE = re.compile(r"^[^/\s]\S*", re.MULTILINE)


def icann_rules() -> frozenset[str]:
    """Suffixes under which registries sell names: `com`, `co.uk`."""
    return _installed_rules()[0]


def private_rules() -> frozenset[str]:
    """Suffixes under which firms host their customers: `github.io`, `s3.amazonaws.com`."""
    return _installed_rules()[1]


@cache
def _installed_rules() -> tuple[frozenset[str], frozenset[str]]:
    from publicsuffixlist import PSLFILE

    icann, private = Path(PSLFILE).read_text("utf-8").split(_PRIVATE_SECTION)
    return frozenset(_RULE.findall(icann)), frozenset(_RULE.findall(private))


class HostParts(NamedTuple):
    """`cdn.alice.github.io` is ("cdn", "alice", "github.io", "github", "io", True)."""

    #: The labels before the tenant or, without one, before the site.
    subdomain: str
    #: The label before a private suffix, and that suffix; both empty without one.
    tenant: str
    platform: str
    #: The label before the registry's suffix; a name of one label is all site.
    site: str
    suffix: str
    #: False for internal names, whose last label stands in for a suffix.
    public: bool

    @property
    def registered(self) -> str:
        return f"{self.site}.{self.suffix}" if self.suffix else self.site

    @property
    def owned(self) -> str:
        """The shortest domain that belongs to the name's owner alone."""
        return f"{self.tenant}.{self.platform}" if self.platform else self.registered


class Splitter:
    """Splits names into `HostParts`, in a microsecond or two each."""

    def __init__(self, icann: frozenset[str], private: frozenset[str]) -> None:
        self.icann, self.private = icann, private
        labelled = [rule.split(".") for rule in icann | private]
        self.parents = {".".join(rule[at:]) for rule in labelled for at in range(1, len(rule))}
        self.top_level = {rule[-1] for rule in labelled}
        # Reverse look-ups are one family, not a site for each first octet.
        self.parents.discard("arpa")
        self._public: dict[str, str | None] = {}

    def __call__(self, host: str) -> HostParts:
        head, _, tail = host.rpartition(".")
        if not head:
            return HostParts("", "", "", host, "", False)
        suffix, platform, public = tail, "", tail in self.top_level
        # One label is always left over, so `gov.uk` and `github.io` are sites themselves.
        while "." in head and tail in self.parents:
            head, _, label = head.rpartition(".")
            parent, wildcard, tail = tail, f"*.{tail}", f"{label}.{tail}"
            if tail in self.icann or wildcard in self.icann:
                suffix = parent if f"!{tail}" in self.icann else tail
            elif tail in self.private or wildcard in self.private:
                platform = tail
        # So are `city.kobe.jp` and all else right under a wildcard, be it an exception or not.
        if tail in self.parents and (f"*.{tail}" in self.icann or host in self.icann):
            suffix = tail
        subdomain, _, site = host[: -len(suffix) - 1].rpartition(".")
        tenant = ""
        if platform:
            subdomain, _, tenant = host[: -len(platform) - 1].rpartition(".")
        return HostParts(subdomain, tenant, platform, site, suffix, public)

    def suffixes_of_sites(self, hosts: Sequence[str]) -> list[str | None]:
        """The suffix of each host that is just a site under a public suffix; None for the others.

        The first label has no say in that, so each suffix is split only once.
        """
        rests = [host.partition(".")[2] if host[:1] != "." else "" for host in hosts]
        for rest in set(rests).difference(self._public):
            if rest in self.icann or rest in self.top_level:
                bare = self(f"x.{rest}") == ("", "", "", "x", rest, True)
                self._public[rest] = rest if bare else None
        return list(map(self._public.get, rests))


_splitter = lru_cache(maxsize=4)(Splitter)


@attrs.frozen(slots=False)
class SuffixRules(HostNames):
    """The options that the metrics for domain names share; by default, the installed list."""

    suffixes: frozenset[str] = attrs.field(factory=icann_rules, converter=frozenset, repr=False)
    private_suffixes: frozenset[str] = attrs.field(
        factory=private_rules, converter=frozenset, repr=False
    )

    @property
    def split(self) -> Splitter:
        return _splitter(self.suffixes, self.private_suffixes)

    readable = staticmethod(unicode_name)

    def domains_of(self, item: str) -> list[str]:
        """The host and its parents, as far as they have one owner: `github.io` does not vouch for
        its tenants. `*.github.io` does."""
        labels = (host := host_of(item)).split(".")
        if network_of(host):
            return [host]
        names, parts = [".".join(labels[at:]) for at in range(len(labels))], self.split(host)
        shortest = len(parts.owned) if parts.public and parts.suffix[-4:] != "arpa" else 0
        return [name for name in names if len(name) >= shortest] + [f"*.{n}" for n in names[1:]]

    def query(self, item: str) -> Query:
        parts = self.split(host := host_of(item))
        domain = parts.owned if parts.suffix and not network_of(host) else None
        return Query(host, domain, host == parts.registered and "www." not in item.lower())

    def oddities(self, groups: Sequence[Sequence[str]]) -> list[list[Oddity]]:
        found = suspicions([list(map(self.query, items)) for items in groups])
        return [[Oddity(each.reason, each.points, each.hosts) for each in own] for own in found]

    def registered_domain(self, item: str) -> str:
        """`example.co.uk` for `a.b.example.co.uk`; for an IP address, its /24 or /64.

        An internal name gives its last two labels.
        """
        return self.registered_domains([item])[0]

    def registered_domains(self, items: Sequence[str]) -> list[str]:
        hosts, split = hosts_of(items, "dns"), self.split
        return [
            host if suffix else network_of(host) or split(host).registered
            for host, suffix in zip(hosts, split.suffixes_of_sites(hosts), strict=True)
        ]

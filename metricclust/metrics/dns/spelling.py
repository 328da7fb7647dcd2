"""The `dns` metric: names that are spelled alike, site by site."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, count, pairwise
from operator import add, not_
from typing import cast

import attrs
import numpy as np
from rapidfuzz.distance import Levenshtein
from xxhash import xxh3_64_intdigest

from metricclust._core.keys import key_bytes
from metricclust._core.packed import compacted
from metricclust.metrics.capabilities import Bulk, Watchlist
from metricclust.metrics.dns.confusables import installed_confusables, skeleton
from metricclust.metrics.dns.generated import MASK, masked, may_be_generated, without_numbers
from metricclust.metrics.dns.hosts import host_of, hosts_of, network_of
from metricclust.metrics.dns.imitation import Brands
from metricclust.metrics.dns.patterns import legible
from metricclust.metrics.dns.space import NEAREST, SAME_SITE, DNSSpace
from metricclust.metrics.dns.suffixes import HostParts, Splitter, SuffixRules
from metricclust.metrics.patterns import shared_parts, shared_parts_of_each
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

# With this, one edit keeps even the shortest subdomains within the default height.
_PADDING = "\1\2\3\4"
_EMBEDDED = re.compile(r"[^.]\.(?:com|org)(?=\.)")
_BARE_SUFFIXES = ("net", "edu", "gov")
# A lone 0 or 1 may as well stand for a letter.
_NUMBER = "(?:[0-9]{2,}|[2-9])"
_EDGE_NUMBER = re.compile(f"(?<![^-]){_NUMBER}|(?<![0-9]){_NUMBER}(?![^-])")
_DIGIT = re.compile("[0-9]")
_FOUR_LETTERS = re.compile(r"[^0-9-]{4}")

_SLICE = 1 << 12


@attrs.frozen
class DNS(SuffixRules, Metric):
    """Look-alikes, typosquats and numbered families of hosts.

    The distance is the largest of three normalized edit distances: between the sites (with the
    suffix as one symbol), between the tenants of a hosting platform, and between the subdomains.
    So no shared part makes up for another that differs. A maximum of metrics is a metric.

    Args:
        suffixes: The rules of the Public Suffix List; by default the installed ones. A saved model
            keeps its own copy.
        private_suffixes: Its rules for hosting platforms.

    Examples:
        >>> items = ["paypal.com", "paypa1.com", "example.org"]
        >>> mc.cluster(items, mc.metrics.DNS()).labels.tolist()
        [0, 0, 1]
    """

    name = "dns"
    takes = "text"
    views = ("domains",)
    triangle = True
    default_height = 0.2

    confusables: dict[str, str] = attrs.field(factory=installed_confusables, repr=False, hash=False)

    def fold(self, items: Sequence[str]) -> list[str]:
        return hosts_of(items, self.name)

    def prepare(self, forms: Sequence[str]) -> list[str]:
        split = self.split
        return [
            host if suffix or not may_be_generated(host) else _key(host, split)
            for host, suffix in zip(forms, split.suffixes_of_sites(forms), strict=True)
        ]

    def distance(self, a: str, b: str) -> float:
        if a == b:
            return 0.0
        sites, tenants, subdomains = map(_normalized, self._parts(a), self._parts(b))
        return max(NEAREST, sites, tenants, min(subdomains, SAME_SITE))

    def _parts(self, key: str) -> tuple[str, str, str]:
        """The site, the tenant and the subdomain of a key, as the strings that are compared."""
        subdomain, tenant, platform, site, suffix, public = _named(key, self.split)
        alike = self.confusables
        if public:
            site = skeleton(_without_edge_numbers(site), alike) + _symbol(suffix)
        elif network := network_of(key):
            # Several symbols, so that no two networks get the same by chance.
            subdomain, site = "", "".join(_symbol(network + salt) for salt in "abc")
        else:
            site = skeleton(without_numbers(site), alike) + _symbol(suffix)
        tenant = platform and skeleton(without_numbers(tenant), alike) + _symbol(platform)
        return site, tenant, subdomain and skeleton(without_numbers(subdomain), alike) + _PADDING

    def compared(self, keys: Sequence[str]) -> list[Sequence[str]]:
        """The `_parts` of many keys. Most are bare sites, whose skeletons are made as one text."""
        sites, tenants, subdomains = list[str](), [""] * len(keys), [""] * len(keys)
        for start in range(0, len(keys), _SLICE):
            some = list(keys[start : start + _SLICE])
            suffixes = self.split.suffixes_of_sites(some)
            labels = [
                key.partition(".")[0] if suffix and key.isascii() else ""
                for key, suffix in zip(some, suffixes, strict=True)
            ]
            text = ".".join([it if it.isalpha() else _without_edge_numbers(it) for it in labels])
            symbols = {suffix: _symbol(suffix or "") for suffix in set(suffixes)}
            sites += map(add, skeleton(text, {}).split("."), map(symbols.get, suffixes))
            for at in compress(count(start), map(not_, labels)):
                sites[at], tenants[at], subdomains[at] = self._parts(some[at - start])
        return list(map(compacted, (sites, tenants, subdomains)))

    def space(self, keys: Sequence[str]) -> Space:
        return self.restored_space(keys, self.compared(keys))

    def restored_space(self, keys: Sequence[str], derived: Sequence[Sequence[str]]) -> Space:
        return DNSSpace(self, keys, self.compared, derived)

    def tokens(self, text: str) -> list[tuple[str, str]] | None:
        if (host := host_of(text)) == text or (shown := self.readable(text) or text) == host:
            return None
        start = shown.lower().rfind(host)  # A defanged name does not hold its host in one piece.
        inside = range(start, start + len(host)) if start >= 0 else range(len(shown))
        return [(c, c.lower() * (at in inside and c not in "[]")) for at, c in enumerate(shown)]

    def watchlist(self, entries: Sequence[str]) -> Watchlist:
        return Brands(entries, self.split, self.confusables, self)

    def pattern(self, keys: Sequence[str], counts: np.ndarray) -> str | None:
        """What all members share; or, where that hides the site, `~` and their typical name."""
        names = [_named(key, self.split) for key in keys] if len(keys) > 1 else []
        return legible(shared_parts(keys, counts), names)

    def patterns(
        self, keys: Sequence[str], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        if type(self).pattern is not DNS.pattern:
            return Bulk.patterns(cast(Bulk, self), keys, counts, bounds)
        split = self.split
        names = [
            ("", "", "", key.partition(".")[0], suffix, True) if suffix else _named(key, split)
            for key, suffix in zip(keys, split.suffixes_of_sites(keys), strict=True)
        ]
        runs = (names[start:stop] for start, stop in pairwise(bounds.tolist()))
        return list(map(legible, shared_parts_of_each(keys, counts, bounds), runs))


def _without_edge_numbers(site: str) -> str:
    numbered = _DIGIT.search(site) and _FOUR_LETTERS.search(site)
    return _EDGE_NUMBER.sub(MASK, site) if numbered else site


def _named(host: str, split: Splitter) -> HostParts:
    """The parts of the site that a host names: in `example.com.cdn.net`, that is `example`."""
    parts = split(host)
    if not parts.subdomain:
        return parts
    if inner := _EMBEDDED.search(host, 0, len(host) - len(parts.suffix)):
        end = inner.end()
    # These also name departments, so they count only right before a platform or a search domain.
    elif (parts.tenant if parts.public else parts.site) in _BARE_SUFFIXES:
        end = len(host) - len(parts.platform or parts.suffix) - 1
    else:
        return parts
    parts, rest = split(host[:end]), host[end:]
    platform = parts.platform and parts.platform + rest
    return parts._replace(platform=platform, suffix=parts.suffix + rest)


def _key(host: str, split: Splitter) -> str:
    """The host with its generated parts masked. A registered name is never masked."""
    parts = _named(host, split)
    if parts.public:
        if not (parts.subdomain or parts.platform):
            return host
        kept = len(parts.platform or parts.registered) + 1
    elif network_of(host):
        return host
    else:
        kept = len(parts.suffix) + bool(parts.suffix)
    cut = len(host) - kept
    return masked(host[:cut]) + host[cut:]


@lru_cache(maxsize=1 << 14)
def _symbol(suffix: str) -> str:
    """One character for a suffix, from the planes of Unicode that hold no letters."""
    return chr(0x40000 + xxh3_64_intdigest(key_bytes(suffix)) % 0xD0000)


def _normalized(a: str, b: str) -> float:
    edits = Levenshtein.distance(a, b)
    return 2 * edits / (len(a) + len(b) + edits) if edits else 0.0

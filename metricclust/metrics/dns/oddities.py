"""What is odd about the names that one client asks for: generated domains, and tunnels."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from metricclust._core.text import plural
from metricclust.metrics.capabilities import Oddity
from metricclust.metrics.dns.generated import wordiness

#: A name is rare if at most so many clients ask for it, or at most a tenth of them.
_FEW = 3
_LEAST_FAMILY, _LEAST_SUBDOMAINS, _LEAST_BARE = 8, 20, 15
#: A family is so many times as common among a client's domains as among ordinary ones, and chance
#: would give it with a probability of at most exp(-_SURPRISE).
_EXCESS, _SURPRISE = 2, 10
#: Points: for a member of a family, for a bare domain, and for a byte that subdomains carry.
_GENERATED, _BARE, _BYTE = 3, 2, 0.2
_AFFIX, _LONG = 6, 16
_ALTERNATING = re.compile(r"[aeiouy]?(?:[b-df-hj-np-tv-xz][aeiouy]){3,}[b-df-hj-np-tv-xz]?")
_DIGITS_WITHIN = re.compile(r"[a-z][0-9]+[a-z]")


class Query(NamedTuple):
    host: str
    #: Its owner's domain; None for an address or a name of one label.
    domain: str | None
    #: It is a registered domain with nothing before it, not even `www.`.
    bare: bool


def oddities(groups: Sequence[Sequence[Query]]) -> list[list[Oddity]]:
    """For each client's distinct queries."""
    askers = Counter(query.host for queries in groups for query in queries)
    visitors = Counter(domain for queries in groups for domain in {q.domain for q in queries})
    few, found = max(_FEW, len(groups) // 10), []
    for queries in groups:
        below = defaultdict[str, list[str]](list)
        for host, domain, _ in sorted(queries, key=lambda query: query.host):
            if domain and askers[host] <= few:
                below[domain].append(host)
        # What several ask for counts for less, but still counts: several may be infected.
        domains = {d: visitors[d] ** -0.5 for d in below if visitors[d] <= few}
        alone = (query.host for query in queries if query.bare and visitors[query.domain] == 1)
        bare = sorted(host for host in alone if below.get(host) == [host])
        family = list(_family(domains, below))
        found.append([*family, *_tunnel(below, askers), *_bare(bare, told=not family)])
    return found


def _traits(domain: str) -> Iterator[tuple[str, float]]:
    """What it may share with a family, and at most what part of ordinary domains has that."""
    label = domain.partition(".")[0]
    if len(label) > 4 and wordiness(label) < -1:
        yield "have random letters", 0.2
    if _DIGITS_WITHIN.search(label):
        yield "mix digits with letters", 0.04
    if _ALTERNATING.fullmatch(label):
        yield "alternate consonants and vowels", 0.1
    if "-" in label:
        yield "have hyphens", 0.15
    if len(label) >= _LONG:
        yield "have long names", 0.15
    yield f"have names of {len(label)} characters", 0.12
    if len(label) > _AFFIX:
        yield f"start with {label[:_AFFIX]}", 0.03
        yield f"end in {label[-_AFFIX:]}", 0.03


def _family(domains: Mapping[str, float], below: Mapping[str, list[str]]) -> Iterator[Oddity]:
    """The trait that most surely has too many of these domains, if any has."""
    members = defaultdict[tuple[str, float], list[str]](list)
    for domain in domains:
        for trait in _traits(domain):
            members[trait].append(domain)
    scores = {}
    for trait, own in members.items():
        count, usual = len(own), trait[1] * len(domains)
        if count >= max(_LEAST_FAMILY, _EXCESS * usual):
            scores[trait] = count * math.log(count / usual) - count + usual
    if scores and scores[best := max(scores, key=scores.__getitem__)] >= _SURPRISE:
        own = members[best]
        reason = f"a family of generated names: {plural(len(own), 'rare domain')} {best[0]}"
        points = _GENERATED * sum(map(domains.__getitem__, own))
        yield Oddity(reason, points, [below[domain][0] for domain in own])


def _tunnel(below: Mapping[str, list[str]], askers: Mapping[str, int]) -> Iterator[Oddity]:
    """The domain whose subdomains carry most. A numbered family of hosts compresses to little."""
    found = []
    for domain, hosts in below.items():
        if len(hosts) >= _LEAST_SUBDOMAINS:
            labels = " ".join(host.removesuffix(domain) for host in hosts)
            size = len(zlib.compress(labels.encode(errors="replace")))
            rarity = sum(askers[host] ** -0.5 for host in hosts) / len(hosts)
            # Reverse look-ups reach nobody's own server.
            points = _BYTE * size * rarity / (4 if domain.endswith(".arpa") else 1)
            found.append(Oddity(f"{len(hosts):,} rare subdomains of {domain}", points, hosts))
    yield from sorted(found, key=lambda oddity: -oddity.points)[:1]


def _bare(domains: list[str], told: bool) -> Iterator[Oddity]:
    """A real site is seldom asked for alone. This finds a generator that joins words."""
    reason = f"{plural(len(domains), 'domain')} that nobody else asks for, with no subdomain"
    told = told and len(domains) >= _LEAST_BARE
    yield Oddity(reason * told, _BARE * len(domains), domains)

"""What is odd about the names that one client asks for: generated domains, and tunnels."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from metricclust._core.text import plural
from metricclust.metrics.dns.generated import wordiness

GENERATOR, TUNNEL = "generator", "tunnel"

#: A name is rare if at most so many clients ask for it, or at most a tenth of them.
_FEW = 3
#: A family has so many members; more where its trait is one that many ordinary domains have.
_LEAST_FAMILY, _LEAST_PLAIN = 8, 15
#: A family is so many times as common among a client's domains as among ordinary ones, and chance
#: would give it with a probability of at most exp(-_SURPRISE).
_EXCESS, _SURPRISE = 2, 10
#: Points: for a member of a family, and for a byte that subdomains carry.
_GENERATED, _BYTE = 3, 0.2
_AFFIX, _LONG, _TWO_WORDS = 6, 16, 8
#: At most so many of a person's rare domains are asked for bare, and so many do not exist.
_USUALLY_BARE, _USUALLY_MISSING = 0.2, 0.03
_ALTERNATING = re.compile(r"[aeiouy]?(?:[b-df-hj-np-tv-xz][aeiouy]){3,}[b-df-hj-np-tv-xz]?")
_DIGITS_WITHIN = re.compile(r"[a-z][0-9]+[a-z]")
#: Under dynamic DNS: the fewest names, their form, and the most `wordiness` for each letter.
_LEAST_HOSTED, _HOSTED, _RANDOM_LETTER = 4, re.compile(r"[a-z]{6,20}"), -0.2
#: Browsers probe these search domains with random names, and none reaches an outside server.
_LOCAL = re.compile(r"\.(?:arpa|corp|home|internal|intranet|lan|local|localdomain|_\w+)\Z")

#: A tunnel has so many names, and they carry so many bytes; with fewer names, more bytes.
_LEAST_CARRIED = ((20, 150), (5, 400))
#: Words may carry data too, if they are this long and so many have the same number of labels.
_LONG_SUBDOMAIN, _UNIFORM = 20, 0.8
_ENCODED = re.compile(r"[a-z][0-9]+[a-z]|[0-9a-f]{8}|(?:[0-9][.-]?){8}|[^a-z0-9._-]")


class Query(NamedTuple):
    host: str
    #: Its owner's domain; None for an address or a name of one label.
    domain: str | None
    #: It is a registered domain with nothing before it, not even `www.`.
    bare: bool
    #: The answer was that there is no such name.
    missing: bool = False


class Suspicion(NamedTuple):
    kind: str
    reason: str
    points: float
    hosts: list[str]
    #: A tunnel has one.
    domains: list[str]
    #: What a generator's domains share.
    trait: str | None = None


def suspicions(groups: Sequence[Sequence[Query]]) -> list[list[Suspicion]]:
    """For each client's distinct queries."""
    askers = Counter(host for queries in groups for host in {q.host for q in queries})
    visitors = Counter(domain for queries in groups for domain in {q.domain for q in queries})
    # A real site is seldom asked for bare and in no other way.
    sites = {q.domain for queries in groups for q in queries if not q.bare}
    existing = {q.domain for queries in groups for q in queries if not q.missing}
    few, found = max(_FEW, len(groups) // 10), []
    for queries in groups:
        below = defaultdict[str, list[str]](list)
        for host, domain in sorted({(q.host, q.domain) for q in queries if q.domain}):
            if not _LOCAL.search(domain):
                below[domain].append(host)
        for domain in [d for d in below if visitors[d] <= few and _is_dynamic_dns(d, below[d])]:
            for host in below.pop(domain):
                below[host], visitors[host] = [host], askers[host]
        # A host may be missing from a domain that exists, or be blocked.
        missing = {q.domain for q in queries if q.missing and q.host == q.domain}
        missing -= existing & sites
        # Many clients may be infected, so a domain that is no real site counts however common.
        odd = [d for d in below if visitors[d] <= few or d not in sites or d in missing]
        # A domain with several hosts is a site that was visited, whatever its name.
        traits = {
            d: list(_traits(d, d not in sites, d in missing)) if len(below[d]) == 1 else []
            for d in odd
        }
        rare = {d: [host for host in hosts if askers[host] <= few] for d, hosts in below.items()}
        found.append([*_generator(traits, below, visitors), *_tunnels(rare, visitors, few)])
    return found


def _is_dynamic_dns(domain: str, hosts: list[str]) -> bool:
    """Whether a generator uses its hosts as domains. Not every provider is a public suffix."""
    labels = [host.removesuffix(f".{domain}") for host in hosts]
    if len(labels) < _LEAST_HOSTED or not all(map(_HOSTED.fullmatch, labels)):
        return False
    return wordiness(letters := "".join(labels)) < _RANDOM_LETTER * len(letters)


def surprise(count: int, expected: float) -> float:
    """By Poisson's law, chance gives so many with a probability of at most exp(-surprise)."""
    return count * math.log(count / expected) - count + expected if count > expected else 0.0


def _traits(domain: str, bare: bool, missing: bool) -> Iterator[tuple[str, float]]:
    """What it may share with a family, and at most what part of ordinary domains has that."""
    if missing:
        yield "do not exist", _USUALLY_MISSING
    if bare:
        yield "are asked for with no subdomain", _USUALLY_BARE
    for trait, usual in _spelling(domain.partition(".")[0]):
        yield trait, usual
        if bare:
            yield f"{trait}, and no subdomain", usual * _USUALLY_BARE


def _spelling(label: str) -> Iterator[tuple[str, float]]:
    if len(label) > 4 and wordiness(label) < -1:
        yield "have random letters", 0.2
    elif len(label) >= _TWO_WORDS and label.isalpha():
        yield "have names like joined words", 0.6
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


def _generator(
    traits: Mapping[str, list[tuple[str, float]]],
    below: Mapping[str, list[str]],
    visitors: Mapping[str | None, int],
) -> Iterator[Suspicion]:
    """The domains with a trait that too many of them have, if there is one."""
    members = defaultdict[tuple[str, float], list[str]](list)
    for domain, own_traits in traits.items():
        for trait in own_traits:
            members[trait].append(domain)
    scores = {
        trait: _binomial_surprise(len(own), len(traits), trait[1])
        for trait, own in members.items()
        if len(own) >= (_LEAST_PLAIN if trait[1] > 0.1 else _LEAST_FAMILY)
        and len(own) >= _EXCESS * trait[1] * len(traits)
    }
    if sure := [trait for trait, score in scores.items() if score >= _SURPRISE]:
        # The one that takes in most of the family, and the fewest other domains.
        best = max(sure, key=lambda t: (len(members[t]) - t[1] * len(traits), scores[t]))
        # A domain that far more clients use than the others has the trait by chance.
        most = 2 * median(visitors[domain] for domain in members[best])
        own = [domain for domain in members[best] if visitors[domain] <= most]
        reason = f"a family of generated names: {plural(len(own), 'rare domain')} {best[0]}"
        # What several ask for counts for less, but still counts: several may be infected.
        points = _GENERATED * sum(visitors[domain] ** -0.5 for domain in own)
        yield Suspicion(GENERATOR, reason, points, [below[d][0] for d in own], own, best[0])


def _binomial_surprise(count: int, total: int, usual: float) -> float:
    """As `surprise`, for `count` of `total` that each have the chance `usual`."""
    sides = (count, total * usual), (total - count, total * (1 - usual))
    return sum(n * math.log(n / expected) for n, expected in sides if n)


def _tunnels(
    below: Mapping[str, list[str]], visitors: Mapping[str | None, int], few: int
) -> Iterator[Suspicion]:
    """The domains whose subdomains carry data. A numbered family of hosts compresses to little."""
    for domain, hosts in below.items():
        if len(hosts) < _LEAST_CARRIED[-1][0]:
            continue
        labels = [host.removesuffix(domain).rstrip(".") for host in hosts]
        if not _carry_data(labels):
            continue
        carried: float = len(zlib.compress(" ".join(labels).encode(errors="replace")))
        # Content networks give each of their many users other names.
        carried *= min(1, few / visitors[domain])
        if any(len(hosts) >= n and carried >= least for n, least in _LEAST_CARRIED):
            reason = f"{len(hosts):,} rare subdomains of {domain}"
            yield Suspicion(TUNNEL, reason, _BYTE * carried, hosts, [domain])


def _carry_data(labels: list[str]) -> bool:
    """A large site has many subdomains too, but they read as words, and come in all forms."""
    encoded = sum(bool(_ENCODED.search(text)) or wordiness(text) < -2 for text in labels)
    ((_, alike),) = Counter(text.count(".") for text in labels).most_common(1)
    long = sum(map(len, labels)) >= _LONG_SUBDOMAIN * len(labels)
    return 2 * encoded > len(labels) or (long and alike >= _UNIFORM * len(labels))

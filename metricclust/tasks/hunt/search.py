"""From the queries of a log to its findings."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from metricclust._core.text import as_text, plural
from metricclust.metrics.dns import DNS, DNSShape, imitation
from metricclust.metrics.dns.families import families
from metricclust.metrics.dns.oddities import GENERATOR, TUNNEL, Query, Suspicion, suspicions
from metricclust.metrics.patterns import shared_parts
from metricclust.metrics.protocol import WILDCARD
from metricclust.report.findings import Finding
from metricclust.tasks.hunt.log import Asked
from metricclust.tasks.match import match

LOOK_ALIKE, FAMILY = "look-alike", "family"

#: On the scale of the ranking, where a generated name has 3 points.
_POINTS = {imitation.CONFUSABLE: 100, imitation.TYPO: 80, imitation.CONTAINED: 30}
_OTHER_POINTS, _NOT_WATCHED = 20, 0.7
#: A popular domain has so many clients or queries, and so many times the queries of its imitation.
_POPULAR_CLIENTS, _POPULAR_QUERIES, _TIMES_AS_POPULAR = 3, 20, 3
_MOST_POPULAR, _WIDELY_USED = 300, 5
#: Shorter names are one edit apart by chance, and those of this length must be far more popular.
_SHORTEST_MISSPELLED = 5
#: Firms number their domains, and put a letter and a hyphen before them.
_OWN_VARIANT = re.compile(r"^.-|[0-9]+$")
#: Two generators are one if they share so many of their names, or are at most so far apart.
_SHARED, _SAME_SHAPES = 0.25, 0.01
_SAMPLE, _LEAST_FIXED = 200, 6


class Hunter:
    """The hosts of `allowed` domains are never suspects, but may still be imitated."""

    def __init__(self, asked: Sequence[Asked], allowed: frozenset[str], dns: DNS) -> None:
        self.dns, self.asked = dns, asked
        self.by_host = defaultdict[str, list[Asked]](list)
        for each in asked:
            self.by_host[each.query.host].append(each)
        for host in list(self.by_host) if allowed else ():
            if not allowed.isdisjoint(dns.domains_of(host)):
                del self.by_host[host]
        self.by_domain = defaultdict[str, list[str]](list)
        for host, (first, *_) in self.by_host.items():
            if first.query.domain:
                self.by_domain[first.query.domain].append(host)

    def generators_and_tunnels(self, generators: bool) -> Iterator[Finding]:
        queries = defaultdict[str, set[Query]](set)
        for own in self.by_host.values():
            for each in own:
                queries[each.client].add(each.query)
        clients = sorted(queries)
        found = zip(clients, suspicions([list(queries[c]) for c in clients]), strict=True)
        pairs = [(client, each) for client, own in found for each in own]
        tunnels = defaultdict[str, list[tuple[str, Suspicion]]](list)
        for pair in pairs:
            if pair[1].kind == TUNNEL:
                tunnels[pair[1].domains[0]].append(pair)
        yield from map(self._tunnel, tunnels.values())
        if generators:
            yield from map(
                self._generator, _by_family([p for p in pairs if p[1].kind == GENERATOR])
            )

    def _tunnel(self, pairs: list[tuple[str, Suspicion]]) -> Finding:
        asked, domain = self._rows_of(pairs), pairs[0][1].domains[0]
        hosts = {each.query.host for each in asked}
        size = sum(len(host) - len(f".{domain}") for host in hosts) / len(hosts)
        reason = f"{len(hosts):,} rare subdomains, of {size:.0f} characters on average"
        points = max(each.points for _, each in pairs)
        return _finding(TUNNEL, f"{WILDCARD}.{domain}", reason, points, asked)

    def _generator(self, pairs: list[tuple[str, Suspicion]]) -> Finding:
        asked, (_, first) = self._rows_of(pairs), pairs[0]
        domains = sorted({domain for _, each in pairs for domain in each.domains})
        reason = f"{plural(len(domains), 'rare domain')} {first.trait}"
        points = sum(each.points for _, each in pairs)
        return _finding(GENERATOR, _pattern(domains), reason, points, asked)

    def _rows_of(self, pairs: list[tuple[str, Suspicion]]) -> list[Asked]:
        hosts = ((client, host) for client, each in pairs for host in each.hosts)
        return [each for who, host in hosts for each in self.by_host[host] if each.client == who]

    def _rows_under(self, domains: Iterable[str]) -> list[Asked]:
        return [each for d in domains for host in self.by_domain[d] for each in self.by_host[host]]

    def families(self) -> Iterator[Finding]:
        for domains, reason, pattern in families(list(self.by_domain)):
            rows = self._rows_under(domains)
            yield _finding(FAMILY, pattern or _pattern(domains), reason, len(domains), rows)

    def look_alikes(self, watchlist: Sequence[Any]) -> Iterator[Finding]:
        """One for each domain. The watchlist's own domains imitate nothing."""
        hits = defaultdict[tuple[str, str], list[tuple[str, str]]](list)
        hosts = [host for own in self.by_domain.values() for host in own]
        for host, entry, reason in self._hits(watchlist, hosts):
            hits[self.by_host[host][0].query.domain or host, entry].append((reason, host))
        for (domain, entry), own in hits.items():
            reason = min((reason for reason, _ in own), key=imitation.REASONS.index)
            rows = [each for _, host in own for each in self.by_host[host]]
            why = f"resembles {entry} of the watchlist: {reason}"
            yield _finding(LOOK_ALIKE, domain, why, _points(reason, rows), rows)
        rules, told = self.dns.watchlist(self.dns.fold(watchlist)), {domain for domain, _ in hits}
        yield from self._of_popular([d for d in self.by_domain if not (d in told or rules.own(d))])

    def _of_popular(self, domains: list[str]) -> Iterator[Finding]:
        """Only misspellings count, as a firm has its name in many domains of its own."""
        queries, clients = Counter[str](), defaultdict[str, set[str]](set)
        answered = [each for each in self.asked if each.query.domain and not each.query.missing]
        registered = self.dns.registered_domains([each.query.host for each in answered])
        for each, domain in zip(answered, registered, strict=True):
            queries[domain] += each.rows
            clients[domain].add(each.client)
        used = (
            domain
            for domain, n in queries.items()
            if n >= _POPULAR_QUERIES or len(clients[domain]) >= _POPULAR_CLIENTS
        )
        popular = sorted(used, key=lambda d: (-len(clients[d]), -queries[d], d))[:_MOST_POPULAR]
        # An entry imitates nothing, but a look-alike may be asked for so often that it is one.
        # So those that few clients use are also matched against the rest.
        common = [d for d in popular if len(clients[d]) >= _WIDELY_USED]
        hits = [
            *self._hits(popular, sorted(set(domains).difference(popular))),
            *self._hits(common, sorted(set(domains).intersection(popular).difference(common))),
        ]
        for domain, entry, reason in hits:
            rows = self._rows_under([domain])
            n_clients, n_queries = len({each.client for each in rows}), sum(e.rows for e in rows)
            factor = _TIMES_AS_POPULAR ** (1 if entry.find(".") > _SHORTEST_MISSPELLED else 2)
            rarer = max(queries[entry] / n_queries, len(clients[entry]) / n_clients) >= factor
            if rarer and _is_misspelled(domain, entry, reason):
                use = plural(queries[entry], "time")
                why = f"resembles {entry}, which is asked for {use}: {reason}"
                yield _finding(LOOK_ALIKE, domain, why, _NOT_WATCHED * _points(reason, rows), rows)

    def _hits(self, entries: Sequence[Any], names: list[str]) -> Iterator[tuple[str, str, str]]:
        if entries and names:
            found = match(entries, names, self.dns)
            for at in found.hits.tolist():
                yield names[at], as_text(found.entries[at]), found.reasons[at] or ""


def _finding(kind: str, pattern: str, reason: str, points: float, asked: list[Asked]) -> Finding:
    clients, names = Counter[str](), Counter[str]()
    for each in asked:
        clients[each.client] += each.rows
        names[each.query.host] += each.rows
    missing = len({each.query.host for each in asked if each.query.missing})
    if missing and "not exist" not in reason:
        reason += "; NXDOMAIN" + f" for {missing:,}" * (len(names) > 1)
    timed = [each for each in asked if not math.isnan(each.first)]
    return Finding(
        kind=kind,
        clients=[client for client in _commonest(clients) if client],
        pattern=pattern,
        names=_commonest(names),
        queries=names.total(),
        first_seen=min((each.first for each in timed), default=None),
        last_seen=max((each.last for each in timed), default=None),
        reason=reason,
        score=points,
    )


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda text: (-counts[text], text))


def _points(reason: str, rows: list[Asked]) -> float:
    """What very many clients use is more likely the brand's own."""
    n_clients = len({each.client for each in rows})
    return _POINTS.get(reason, _OTHER_POINTS) * min(1, math.sqrt(_POPULAR_CLIENTS / n_clients))


def _is_misspelled(domain: str, entry: str, reason: str) -> bool:
    (label, _, suffix), (brand, _, own_suffix) = domain.partition("."), entry.partition(".")
    if reason != imitation.TYPO:
        return reason == imitation.CONFUSABLE
    own = label != brand and _OWN_VARIANT.sub("", label) == _OWN_VARIANT.sub("", brand)
    # With another first letter and another suffix, it is mostly another name.
    edits = OSA.distance(label, brand) + (suffix != own_suffix) + (label[0] != brand[0])
    return len(brand) >= _SHORTEST_MISSPELLED and edits <= 2 and not own


def _pattern(domains: list[str]) -> str:
    """The letters that they all share or, if those are few, their shape."""
    counts = np.ones(len(domains), np.int64)
    labels = shared_parts([domain.partition(".")[0] for domain in domains], counts)
    if len(labels.replace(WILDCARD, "")) >= _LEAST_FIXED:
        return shared_parts(domains, counts)
    shape = DNSShape()
    return shape.pattern(shape.prepare(domains), counts)


def _by_family(pairs: list[tuple[str, Suspicion]]) -> list[list[tuple[str, Suspicion]]]:
    """The clients that ask for the same names, or for names of the same shapes, as a generator
    that each seeds anew gives them."""
    groups: list[list[tuple[str, Suspicion]]] = []
    for pair in sorted(pairs, key=lambda pair: (-len(pair[1].hosts), pair[0])):
        if own := next((each for each in groups if _one_family(each[0][1], pair[1])), None):
            own.append(pair)
        else:
            groups.append([pair])
    return groups


def _one_family(a: Suspicion, b: Suspicion) -> bool:
    if len(set(a.hosts).intersection(b.hosts)) >= _SHARED * min(len(a.hosts), len(b.hosts)):
        return True
    shape = DNSShape()
    first, second = (each.hosts[:: -(-len(each.hosts) // _SAMPLE)] for each in (a, b))
    space = shape.space(shape.prepare([*first, *second]))
    left, right = np.split(np.arange(len(first) + len(second)), [len(first)])
    within = [space.block(at, at).sum() / (len(at) * (len(at) - 1)) for at in (left, right)]
    # Half the energy distance, which is about 0 for two samples of one distribution.
    return bool(space.block(left, right).mean() - sum(within) / 2 <= _SAME_SHAPES)

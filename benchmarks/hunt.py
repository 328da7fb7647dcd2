"""How often `hunt` finds what is planted in a real log. It writes its table into docs/quality.md.

METRICCLUST_DATA=... python -m benchmarks.hunt
"""

import random
from collections import Counter, defaultdict
from string import ascii_lowercase

import metricclust as mc
from benchmarks import pages
from datasets import attacks, public
from metricclust._core.text import plural

FIRST, KINDS = 8, ("generator", "tunnel", "look-alike")
SUFFIXES = (".com", ".net", ".org")
#: A query: its client, name, response code and time.
Row = tuple[str, str, str, float]


def hunted(rows: list[Row]) -> mc.Hunt:
    clients, names, codes, times = zip(*rows, strict=True)
    return mc.hunt(names, clients=clients, rcodes=codes, times=times)


def look_alike(domain: str, rng: random.Random) -> str:
    label, _, suffix = domain.partition(".")
    at, letter = rng.randrange(1, len(label) - 1), rng.choice(ascii_lowercase)
    spellings = {
        label[:at] + label[at + 1 :],
        label[:at] + letter + label[at:],
        label[:at] + letter + label[at + 1 :],
        label[:at] + label[at + 1] + label[at] + label[at + 2 :],
        *(label.replace(*pair, 1) for pair in [("o", "0"), ("l", "1"), ("i", "l"), ("m", "rn")]),
    }
    return f"login.{rng.choice(sorted(spellings - {label}))}.{suffix}"


def grouped(name: str, column: str) -> list[list[str]]:
    groups = defaultdict(list)
    for row in public.table(name):
        groups[row[column]].append(row["name"])
    return list(groups.values())


def main() -> None:
    cells = (line.split("\t") for line in public.lines("zeek_dns") if not line.startswith("#"))
    real = [(row[2], row[9], row[15], float(row[0])) for row in cells if row[9] != "-"]
    clients, rng, dns = sorted({row[0] for row in real}), random.Random(0), mc.metrics.DNS()
    users = Counter(d for _, d in sorted({(row[0], dns.registered_domain(row[1])) for row in real}))
    brands = [d for d, _ in users.most_common(20) if d.endswith(SUFFIXES) and d.find(".") >= 5]
    families, recorded, table = grouped("dga_families", "family"), grouped("tunnels", "tool"), []
    for n_names, n_queries, code in [(100, 200, "NXDOMAIN"), (100, 200, "-"), (30, 50, "-")]:
        hits = Counter[str]()
        for seed, family in enumerate(families):
            tunnels = [rng.sample(each, n_queries) for each in recorded]
            tunnels += [attacks.tunnel(kind, n_queries, seed) for kind in attacks.TUNNELS]
            planted = family[:n_names], tunnels[seed % len(tunnels)]
            names = dict(zip(KINDS, [*planted, [look_alike(rng.choice(brands), rng)]], strict=True))
            who = dict(zip(KINDS, rng.sample(clients, len(KINDS)), strict=True))
            rows = real + [
                (who[kind], name, code if kind == "generator" else "-", rng.choice(real)[3])
                for kind in KINDS
                for name in names[kind]
            ]
            first = hunted(rows).findings[:FIRST]
            for kind in KINDS:
                own = (each for each in first if each.kind == kind and who[kind] in each.clients)
                hosts = set(dns.fold(names[kind]))
                hits[kind] += any(hosts.intersection(each.names) for each in own)
        found = (f"{hits[kind]} of {len(families)}" for kind in KINDS)
        table.append(["NXDOMAIN" if code != "-" else "none", n_names, n_queries, *found])
    header = ["generator's response code", "generated names", "tunnel's queries", *KINDS]
    footer = f"With nothing planted, the log has {plural(len(hunted(real)), 'finding')}."
    pages.write("quality.md", "hunt", f"{pages.table(header, table)}\n\n{footer}")


if __name__ == "__main__":
    main()

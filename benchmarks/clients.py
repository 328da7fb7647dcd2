"""How often `--by` finds an infected client. It writes its table into docs/quality.md.

METRICCLUST_DATA=... python -m benchmarks.clients
"""

import random
from collections import defaultdict

import metricclust as mc
from benchmarks import pages
from datasets import attacks, public


def main() -> None:
    cells = (line.split("\t") for line in public.lines("zeek_dns") if not line.startswith("#"))
    real = sorted({(row[2], row[9]) for row in cells})
    families, rng, rows = defaultdict(list), random.Random(0), []
    for row in public.table("dga_families"):
        families[row["family"]].append(row["name"])
    for n_names, n_queries in [(100, 200), (30, 50)]:
        places = []
        for seed, names in enumerate(families.values()):
            first, second = rng.sample(sorted({client for client, _ in real}), 2)
            tunnel = attacks.tunnel(
                [*attacks.TUNNELS][seed % len(attacks.TUNNELS)], n_queries, seed
            )
            planted = [(first, name) for name in names[:n_names]] + [(second, q) for q in tunnel]
            by, queries = zip(*real, *planted, strict=True)
            top = [each.value for each in mc.rank(mc.cluster(queries, "dns"), by, top=3).values]
            places.append((first in top, second in top))
        found = (f"{sum(column)} of {len(places)}" for column in zip(*places, strict=True))
        rows.append([n_names, n_queries, *found])
    header = [
        "generated names",
        "tunnel's queries",
        "generator in the first 3",
        "tunnel in the first 3",
    ]
    pages.write("quality.md", "clients", pages.table(header, rows, texts=0))


if __name__ == "__main__":
    main()

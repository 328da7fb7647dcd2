"""The small samples that the docs use. `python -m datasets.samples` writes them again."""

import random
from pathlib import Path

from datasets import names


def sample_names(seed: int = 0) -> list[str]:
    """2,000 queried names: popular sites and their typos, numbered hosts, and one-off sites."""
    rng = random.Random(seed)

    def label() -> str:
        return names.brand(rng, rng.choice([2, 3])) + names.trade(rng)

    lines = []
    for rank in range(40):
        site, suffix = label(), names.suffix(rng)
        if rank % 3 == 1:
            hosts = names.family(rng, f"{site}.{suffix}", rng.randint(8, 30))
            lines += hosts + rng.choices(hosts, k=400 // (rank + 3))
        else:
            typos = [f"{names.typo(rng, site)}.{suffix}" for _ in range(rng.randint(4, 12))]
            lines += [f"{site}.{suffix}"] * (450 // (rank + 3)) + typos + rng.choices(typos, k=4)
    lines += [f"{label()}.{names.suffix(rng)}" for _ in range(2000 - len(lines))]
    rng.shuffle(lines)
    return lines


# Customers: how many, their plan, channel and autopay, and their mean seats and monthly spend.
_SEGMENTS = [
    (140, "free", "web", "no", 1.5, 0),
    (80, "team", "web", "yes", 12, 140),
    (50, "team", "partner", "no", 30, 380),
    (24, "enterprise", "sales", "no", 220, 3600),
]


def sample_records(seed: int = 0) -> list[str]:
    """The lines of a CSV file of 300 customers: four kinds, six oddities and a few empty cells."""
    rng = random.Random(seed)
    rows = []
    for count, plan, channel, autopay, seats, spend in _SEGMENTS:
        for _ in range(count):
            size = rng.uniform(0.7, 1.3)
            months = "" if rng.random() < 0.03 else str(rng.randint(1, 24) + 24 * (seats > 20))
            rows.append(
                f"{plan},{channel},{autopay},{seats * size:.0f},{spend * size:.2f},{months}"
            )
    rows += [f"free,partner,yes,{rng.randint(250, 300)},0.00,1" for _ in range(6)]
    rng.shuffle(rows)
    return ["plan,channel,autopay,seats,spend,months", *rows]


SAMPLES = {"sample.txt": sample_names, "sample.csv": sample_records}

if __name__ == "__main__":
    for file, make in SAMPLES.items():
        Path(__file__).with_name(file).write_text("\n".join(make()) + "\n", newline="\n")

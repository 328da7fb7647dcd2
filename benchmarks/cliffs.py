"""Inputs that are hard on one route or another, and how promptly Ctrl-C is heard."""

import random
import sys
from collections.abc import Callable
from functools import partial
from string import ascii_lowercase

import metricclust as mc
from benchmarks import measure
from datasets import names, public


def equidistant() -> list[str]:
    return [f"name{chr(0x4E00 + n)}" for n in range(3000)]


def star() -> list[str]:
    """Each ray is 1 from the centre and 2 from the rays at other places."""
    centre = "abcdefghijklmnopqrstuvwxyz0123456789" * 84
    return [centre, *(centre[:at] + "#" + centre[at + 1 :] for at in range(3000))]


def short_star() -> list[str]:
    centre = ascii_lowercase + "0123"
    rays = (
        centre[:at] + chr(0x4E00 + n) + centre[at + 1 :] for at in range(30) for n in range(100)
    )
    return [centre, *rays]


def hosts() -> list[str]:
    return [f"host{n:05}.example.com" for n in range(20_000)]


def hidden_hosts() -> list[str]:
    return public.lines("tranco_1m") + hosts()


def random_words(count: int, length: int) -> list[str]:
    rng = random.Random(0)
    return ["".join(rng.choices(ascii_lowercase, k=length)) for _ in range(count)]


def long_line() -> list[str]:
    return public.lines("tranco_1m", 20_000) + random_words(1, 1_000_000)


def equal() -> list[str]:
    return ["example.com"] * 1_000_000


CASES: list[tuple[str, Callable[[], list[str]], int]] = [
    ("3,000 items, all 1 apart", equidistant, 1),
    ("a star of 3,000 rays, 30 characters each", short_star, 1),
    ("a star of 3,000 rays, 3,000 characters each", star, 1),
    *(("`host00000` to `host19999.example.com`", hosts, height) for height in range(1, 6)),
    *(("those hosts among the million domains", hidden_hosts, height) for height in (1, 2)),
    ("a line of a million characters among 20,000 domains", long_line, 3),
    ("a million equal items", equal, 2),
    ("a million random words of 20 letters", partial(random_words, 1_000_000, 20), 2),
    ("ten million generated names", partial(names.generate, 10_000_000), 1),
]


def run(make: Callable[[], list[str]], height: int) -> tuple[str, float, float]:
    """The number of clusters, the seconds, and the longest that a signal had to wait."""
    items = make()
    for sample in (items[:: len(items) // 300], items[-300:], public.lines("tranco_1m", 5000)):
        mc.cluster(sample, "edit", height=height)  # Compile first.
    result, seconds, deaf = measure.listening(partial(mc.cluster, items, "edit", height=height))
    return f"{result.n_clusters:,}", seconds, deaf


def main(only: list[int]) -> None:
    """Print a row for each case, or only for those with these numbers."""
    print("input | height | clusters | seconds | peak GB | Ctrl-C waits")
    for title, make, height in [CASES[at] for at in only] or CASES:
        (outcome, seconds, deaf), peak = measure.isolated(run, make, height)
        figures = measure.seconds(seconds), f"{peak:.2f}", f"{deaf:.2f}"
        print(title, height, outcome, *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))

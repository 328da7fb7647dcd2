"""Host names of DNS tunnels, to plant among ordinary queries. None of them exists."""

import base64
import random
import textwrap


def tunnel(kind: str, n: int, seed: int = 0) -> list[str]:
    """`n` queries that carry data in one of the ways in `TUNNELS`."""
    rng = random.Random(seed)
    return [TUNNELS[kind](rng, at) for at in range(n)]


def _base32(rng: random.Random, at: int) -> str:
    data = base64.b32encode(rng.randbytes(100)).decode().lower()
    return ".".join([*textwrap.wrap(data, 57), "t.sync-relay.net"])


def _words(rng: random.Random, at: int) -> str:
    words = "api cdn img www mail edge auth data sync user file time news shop play docs".split()  # noqa: SIM905
    return f"{'-'.join(rng.choices(words, k=3))}.{'-'.join(rng.choices(words, k=3))}.metrics-hub.io"


TUNNELS = {
    "long labels in base 32": _base32,
    "hexadecimal": lambda rng, at: f"{rng.randbytes(17).hex()}.updates-check.co.uk",
    "a counter and 4 bytes": lambda rng, at: f"{at}.{rng.randbytes(4).hex()}.s1.cdn-stat.com",
    "words": _words,
    "under dynamic DNS": lambda rng, at: f"{rng.randbytes(12).hex()}.home77.duckdns.org",
}

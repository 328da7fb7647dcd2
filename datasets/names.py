"""Invented domain-like names: lone sites, sites with typo variants, and numbered host families.

python -m datasets.names 1000000 > names.txt
"""

import argparse
import random
import sys
from collections.abc import Iterator
from itertools import islice
from string import ascii_lowercase

_ONSETS = "b c d f g h j k l m n p r s t v w z br ch cl dr fl gr pl pr sh st tr"
_SYLLABLES = [onset + vowel for onset in _ONSETS.split() for vowel in "aeiou"]
_ENDINGS = ["", "", "l", "m", "n", "r", "s", "x"]
_WORDS = """air app bank books care cloud data farm foods games health home hotel labs law learn
    mail maps market media music news pay photo radio shop sport store tech tools travel wallet"""
_TRADES = _WORDS.split()
_SUFFIXES = ["com"] * 8 + ["net", "net", "org", "org", "io", "de", "fr", "nl", "info", "co.uk"]
_ROLES = ["api", "cache", "cdn", "db", "edge", "img", "mx", "node", "ns", "vpn", "web"]
_LOOK_ALIKES = {"a": "4", "b": "d", "e": "3", "i": "l", "l": "1", "m": "n", "o": "0", "u": "v"}


def generate(count: int, seed: int = 0) -> list[str]:
    """`count` distinct names in random order: about 8% are typos and 2% numbered hosts."""
    rng = random.Random(seed)
    names: dict[str, None] = {}
    stream = _stream(rng)
    while len(names) < count:
        names.update(dict.fromkeys(islice(stream, count - len(names))))
    listed = list(names)
    rng.shuffle(listed)
    return listed


def _stream(rng: random.Random) -> Iterator[str]:
    while True:
        # Three syllables alone are few enough for a long list to fill up their space.
        label = brand(rng, 3) + rng.choice(_TRADES) if rng.random() < 0.3 else brand(rng, 4)
        ending, kind = suffix(rng), rng.random()
        yield f"{label}.{ending}"
        if kind < 0.03:
            for _ in range(rng.randint(1, 5)):
                yield f"{typo(rng, label)}.{ending}"
        elif kind < 0.032:
            yield from family(rng, f"{label}.{ending}", rng.randint(4, 20))


def brand(rng: random.Random, syllables: int) -> str:
    return "".join(rng.choices(_SYLLABLES, k=syllables)) + rng.choice(_ENDINGS)


def trade(rng: random.Random) -> str:
    return rng.choice(_TRADES)


def suffix(rng: random.Random) -> str:
    return rng.choice(_SUFFIXES)


def typo(rng: random.Random, word: str) -> str:
    """The word with one letter dropped, doubled, added or replaced by a look-alike."""
    at = rng.randrange(1, len(word))
    letter, other = word[at], rng.choice(ascii_lowercase)
    slip = rng.choice(["", letter * 2, letter + other, _LOOK_ALIKES.get(letter, "")])
    return word[:at] + slip + word[at + 1 :]


def family(rng: random.Random, domain: str, size: int) -> list[str]:
    """Hosts such as `edge01.domain`, `edge02.domain` and so on."""
    role = rng.choice(_ROLES) + rng.choice(["", "-"])
    return [f"{role}{number:02}.{domain}" for number in range(1, size + 1)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print invented domain names, one a line.")
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    sys.stdout.writelines(f"{name}\n" for name in generate(options.count, options.seed))

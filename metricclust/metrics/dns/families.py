"""The families in a plain list of domains that are far commoner than chance."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from statistics import median
from typing import NamedTuple

import numpy as np

from metricclust.metrics.dns.generated import wordiness
from metricclust.metrics.dns.oddities import surprise
from metricclust.metrics.protocol import WILDCARD

#: A family has so many members, and so many times as many as chance gives, which would give them
#: with a probability of at most exp(-_SURPRISE).
_LEAST, _EXCESS, _SURPRISE = 10, 5, 20
#: Words come and go with the source of a list, so a keyword needs a larger excess.
_KEYWORD_EXCESS = 10
#: The length of the runs of letters in `grams.txt`, which lists those in over one name in so many.
GRAM, ONE_IN = 4, 2500
#: A keyword grows by a letter that so many of its members have there.
_MOST = 0.8
_SHORTEST_RANDOM = 6
#: At most so many ordinary names look random.
_USUALLY_RANDOM = 0.08
_NUMBER = re.compile(r"[0-9]+")
_LETTERS = re.compile(r"[a-z].*[a-z]")
_MIXED = re.compile(r"[a-z][0-9]+[a-z]+[0-9]|[0-9][a-z]+[0-9]+[a-z]")


class Family(NamedTuple):
    domains: list[str]
    reason: str
    #: None if only their shape describes them.
    pattern: str | None = None


def families(domains: Sequence[str]) -> list[Family]:
    """Of distinct registered domains. Each is in one family at most."""
    left, found = sorted(domains), list[Family]()
    for search in (_series, _shapes, _keywords):
        found += (more := list(search(left)))
        taken = {domain for family in more for domain in family.domains}
        left = [domain for domain in left if domain not in taken]
    return found


def _label(domain: str) -> str:
    return domain.partition(".")[0]


def _stands_out(count: int, expected: float, excess: float = _EXCESS) -> bool:
    return count >= max(_LEAST, excess * expected) and surprise(count, expected) >= _SURPRISE


def _against(expected: float) -> str:
    return f"where chance gives {f'about {expected:,.0f}' if expected >= 1 else 'less than one'}"


def _series(domains: list[str]) -> Iterator[Family]:
    """Names that differ only in their numbers, and perhaps their suffixes."""
    by_stem = defaultdict[str, list[str]](list)
    for domain in filter(_NUMBER.search, domains):
        stem, n_numbers = _NUMBER.subn(WILDCARD, _label(domain))
        # Random names have many numbers, and share what little is left by chance.
        if 0 < n_numbers <= 2 and _LETTERS.search(stem):
            by_stem[stem].append(domain)
    for stem, own in by_stem.items():
        if len(set(map(_label, own))) >= _LEAST:
            suffixes = {domain.partition(".")[2] for domain in own}
            pattern = f"{stem}.{suffixes.pop() if len(suffixes) == 1 else WILDCARD}"
            yield Family(own, f"a numbered series of {len(own):,} domains", pattern)


def _is_random(label: str) -> bool:
    plain = len(label) >= _SHORTEST_RANDOM and label.isascii() and label.isalnum()
    return plain and (wordiness(label) < -2 or bool(_MIXED.search(label)))


def _shapes(domains: list[str]) -> Iterator[Family]:
    """Random names that crowd into one length, or else into one suffix."""
    random = {domain for domain in domains if _is_random(_label(domain))}
    by_length = defaultdict[int, list[str]](list)
    for domain in domains:
        by_length[len(_label(domain))].append(domain)
    lengths = Counter(len(_label(domain)) for domain in random)
    cells = Counter((len(_label(domain)), domain.partition(".")[2]) for domain in random)
    taken, by_shape = set[str](), defaultdict[tuple[int, bool], list[str]](list)
    chance = defaultdict[tuple[int, bool], float](float)
    # A family may stand out in its length, or only under each of its suffixes.
    for length, suffix in [*((n, None) for n in sorted(lengths)), *sorted(cells)]:
        count = lengths[length] if suffix is None else cells[length, suffix]
        nearby = [n for n in range(length - 2, length + 3) if _SHORTEST_RANDOM <= n != length]
        expected = 0.5 + median(lengths[n] if suffix is None else cells[n, suffix] for n in nearby)
        if _stands_out(count, expected):
            own = [d for d in by_length[length] if suffix in (None, d.partition(".")[2])]
            if len(own := _like_random([d for d in own if d not in taken], random)) >= _LEAST:
                taken.update(own)
                shape = length, 2 * sum(_label(domain).isalpha() for domain in own) > len(own)
                by_shape[shape] += own
                chance[shape] += expected
    for shape, own in by_shape.items():
        what = f"{len(own):,} random names of {shape[0]} characters"
        yield Family(own, f"{what}, {_against(chance[shape])}")
    by_suffix = defaultdict[str, list[str]](list)
    for domain in domains:
        if domain not in taken:
            by_suffix[domain.partition(".")[2]].append(domain)
    for suffix, own in by_suffix.items():
        expected = _USUALLY_RANDOM * len(own)
        if _stands_out(len(own := [domain for domain in own if domain in random]), expected):
            yield Family(own, f"{len(own):,} random names under .{suffix}, {_against(expected)}")


def _like_random(domains: list[str], random: set[str]) -> list[str]:
    """The random ones. Where those are most, also the names that only chance made less so."""
    own = [domain for domain in domains if domain in random]
    if 2 * len(own) < len(domains):
        return own
    suffixes = Counter(domain.partition(".")[2] for domain in own)
    # A stray name would widen the pattern.
    alike = (d for d in domains if 50 * suffixes[d.partition(".")[2]] > len(own))
    return [d for d in alike if _label(d).isalnum() and (d in random or wordiness(_label(d)) < 2)]


def grams(labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct run of `GRAM` letters in each label: its number in base 26, and the label's
    position. They are sorted by the first."""
    data = np.frombuffer(".".join(labels).encode(errors="replace") + b"." * GRAM, np.uint8)
    letters, n = data.astype(np.int32) - ord("a"), len(data) - GRAM
    codes, whole = np.zeros(n, np.int64), np.ones(n, bool)
    for window in (letters[at : at + n] for at in range(GRAM)):
        codes, whole = 26 * codes + window, whole & (window >= 0) & (window < 26)
    owners = np.cumsum(data[:n] == ord("."))
    both = np.sort((codes << 32 | owners)[whole])
    both = both[np.diff(both, prepend=-1) > 0]
    return both >> 32, both & 0xFFFFFFFF


def spelled(code: int) -> str:
    return "".join(chr(ord("a") + code // 26**place % 26) for place in reversed(range(GRAM)))


@cache
def _usual_shares() -> dict[str, float]:
    """What part of ordinary domains has each of the common runs of letters."""
    lines = files(__package__).joinpath("grams.txt").read_text("ascii").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {gram: int(per) / 10_000 for per, *common in rows for gram in common}


def _keywords(domains: list[str]) -> Iterator[Family]:
    """A run of letters that is too common leads to the word that it is a part of."""
    labels, usual = list(map(_label, domains)), _usual_shares()
    codes, owners = grams(labels)
    distinct, starts, counts = np.unique(codes, return_index=True, return_counts=True)
    # Most of the runs that are not listed are far rarer than the rarest that is.
    unlisted, taken = 1 / ONE_IN / 3, np.zeros(len(labels), bool)
    (frequent,) = np.nonzero(counts >= max(_LEAST, _KEYWORD_EXCESS * unlisted * len(labels)))
    expected = {
        at: usual.get(spelled(distinct[at]), unlisted) * len(labels) for at in frequent.tolist()
    }
    for at in sorted(expected, key=lambda at: -surprise(int(counts[at]), expected[at])):
        having = owners[starts[at] : starts[at] + counts[at]]
        own = having[~taken[having]].tolist()
        # One name under many suffixes is one owner's, and no keyword.
        if not _stands_out(len({labels[each] for each in own}), expected[at], _KEYWORD_EXCESS):
            continue
        word = _whole_word(spelled(distinct[at]), [labels[each] for each in own])
        taken[own := [each for each in own if word in labels[each]]] = True
        reason = f"{len(own):,} domains contain {word}, {_against(expected[at])}"
        yield Family([domains[each] for each in own], reason, f"{WILDCARD}{word}{WILDCARD}")


def _whole_word(word: str, labels: list[str]) -> str:
    while True:
        longer = Counter[str]()
        for before, _, after in (label.partition(word) for label in labels if word in label):
            longer.update({before[-1:] + word, word + after[:1]} - {word})
        best = max(sorted(longer), key=longer.__getitem__, default=word)
        if longer[best] < _MOST * len(labels):
            return word.strip("-")
        word = best

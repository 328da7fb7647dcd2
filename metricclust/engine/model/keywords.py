"""The words, or parts of words, that set a cluster of text apart where its pattern says nothing."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

#: How many texts are read from a cluster, and from the rest.
SAMPLE = 300
_SHOWN, _LONGEST = 4, 300
#: A term is in at least this share of the cluster, and this many times as common as elsewhere.
_SHARE, _LIFT = 0.08, 2.5
_WORD = re.compile(r"[^\W_]{2,}")


def is_bare(pattern: str) -> bool:
    """It has slots, and no letter or digit."""
    return "<*>" in pattern and not any(map(str.isalnum, pattern))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_LONGEST].lower()))


def _parts(text: str) -> set[str]:
    words = _words(text)
    return {w[at : at + n] for w in words for n in range(3, 9) for at in range(len(w) - n + 1)}


def keywords(inside: Sequence[str], outside: Sequence[str]) -> list[str]:
    """The most telling first. Parts of words are taken only if no whole word will do."""
    for terms in (_words, _parts):
        counts = Counter(term for text in inside for term in terms(text))
        least = max(_SHARE * len(inside), 2)
        if not (shares := {term: n / len(inside) for term, n in counts.items() if n >= least}):
            continue
        others = Counter(term for text in outside for term in terms(text) if term in shares)
        elsewhere = {term: max(others[term] / max(len(outside), 1), 0.01) for term in shares}
        found = [term for term in shares if shares[term] >= _LIFT * elsewhere[term]]
        # Its part in the Kullback-Leibler divergence, which is small for a word such as "the".
        gain = {term: shares[term] * math.log(shares[term] / elsewhere[term]) for term in found}
        found.sort(key=lambda term: (-gain[term], -len(term), term))
        if found:
            return found[:_SHOWN] if terms is _words else _without_overlaps(found)
    return []


def _without_overlaps(parts: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for part in parts:
        if not any(part[at : at + 3] in other for other in kept for at in range(len(part) - 2)):
            kept.append(part)
    return kept[:_SHOWN]

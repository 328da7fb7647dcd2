"""The `name` metric, for dirty names of firms, people and places."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import attrs
import numpy as np
from rapidfuzz.distance import Levenshtein

from metricclust.metrics.protocol import Metric, Space, require_text
from metricclust.metrics.sets.jaccard import SetSpace

# Each legal form, by the one spelling that stands for it.
_LEGAL_FORMS = {
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
    "limited": "ltd",
    "aktiengesellschaft": "ag",
    "aktiebolag": "ab",
    **{form: form for form in ("inc", "corp", "co", "ltd", "llc", "llp", "plc", "pty", "gmbh")},
    **{form: form for form in ("ag", "kg", "bv", "nv", "sa", "sas", "sarl", "srl", "ab", "oy")},
}
# Latin letters that Unicode does not decompose into a base and an accent.
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_ACCENTS = re.compile("[\u0300-\u036f]")
_ESCAPED_AMPERSAND = re.compile(r"&amp\b", re.IGNORECASE)
_BETWEEN_INITIALS = re.compile(r"(?<=\b[a-z]) (?=[a-z]\b)")

_MOST_VOTERS = 50
_LONGEST_VOTER = 200


@attrs.frozen
class Name(Metric):
    """The Jaccard distance between the 3-grams of two names' words, in any order.

    Case, accents and punctuation are folded, and initials are joined (`N. V.` is `nv`). A legal
    form counts as one 3-gram, so that it neither joins two firms nor parts one.
    """

    name = "name"
    takes = "text"
    triangle = True
    default_height = 0.5

    def fold(self, items: Sequence[str]) -> list[str]:
        # Keys keep their spelling, which the consensus is written in.
        require_text(items, self.name)
        return [" ".join(unicodedata.normalize("NFC", item).split()) for item in items]

    def distance(self, a: str, b: str) -> float:
        first, second = _grams(a), _grams(b)
        return len(first ^ second) / len(first | second)

    def space(self, keys: Sequence[str]) -> Space:
        return NameSpace(self, keys)

    def pattern(self, keys: Sequence[str], counts: np.ndarray) -> str | None:
        """The consensus spelling, which may be that of no member. It needs the extra
        `consensus`; without that, the cluster's representative stands for it."""
        if len(keys) == 1:
            return keys[0]
        median = _median_function()
        if median is None:
            return None
        spellings: dict[str, str] = {}
        votes: Counter[str] = Counter()
        for count, key in sorted(zip((-counts).tolist(), keys, strict=True)):
            if len(key) <= _LONGEST_VOTER:
                plain = folded(key)
                spellings.setdefault(plain, key)
                votes[plain] -= count
        if not votes:
            return None
        voters = dict(votes.most_common(_MOST_VOTERS))

        def cost(text: str) -> int:
            return sum(n * Levenshtein.distance(text, voter) for voter, n in voters.items())

        # The median is a greedy estimate, so a member may beat it.
        best = min(voters, key=cost)
        consensus = min(best, median(list(voters), list(voters.values())).strip(), key=cost)
        return spellings.get(consensus) or _cased_like(spellings[best], consensus)


def folded(name: str) -> str:
    """The words in lower case, without accents or punctuation."""
    if "&" in name:
        name = _ESCAPED_AMPERSAND.sub("&", name)
    if not name.isascii():
        name = _ACCENTS.sub("", unicodedata.normalize("NFKD", name.replace("´", "'")))
    words = "".join(map(_folded_character, name)).split()
    return _BETWEEN_INITIALS.sub("", " ".join(words))


@lru_cache(maxsize=1 << 16)
def _folded_character(char: str) -> str:
    category = unicodedata.category(char)
    if char in "'`’ʼ" or category == "Cf":
        return ""
    if char == "&":
        return " and "
    # Marks stay: they are the vowels of many scripts.
    return _LETTERS.get(char.casefold(), char.casefold()) if category[0] in "LMN" else " "


def _grams(name: str) -> frozenset[str]:
    return frozenset().union(*map(_word_grams, folded(name).split())) or frozenset([name])


@lru_cache(maxsize=1 << 16)
def _word_grams(word: str) -> tuple[str, ...]:
    if word in _LEGAL_FORMS:
        return (f"<{_LEGAL_FORMS[word]}>",)
    # Twice the padding in front, where names are least often misspelled or cut short.
    padded = f"  {word} "
    return tuple(sys.intern(padded[at : at + 3]) for at in range(len(word) + 1))


@cache
def _median_function() -> Any:
    try:
        from Levenshtein import median
    except ImportError:
        return None
    return median


def _cased_like(example: str, text: str) -> str:
    return text.upper() if example.isupper() else text if example.islower() else text.title()


class NameSpace(SetSpace):
    """The keys' sets of 3-grams."""

    def __init__(self, metric: Name, keys: Sequence[str]) -> None:
        super().__init__(metric, list(map(_grams, keys)))
        self.keys = keys

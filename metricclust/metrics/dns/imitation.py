"""Which names imitate a brand, and how."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from metricclust._core.packed import take
from metricclust.metrics.capabilities import Close, Pairs
from metricclust.metrics.dns.confusables import disguises, plain_letters, skeleton
from metricclust.metrics.dns.hosts import network_of
from metricclust.metrics.dns.suffixes import Splitter
from metricclust.metrics.edit.metric import Edit
from metricclust.metrics.protocol import Metric

OTHER_SUFFIX = "another suffix"
CONFUSABLE = "confusable character"
TYPO = "typo or swap"
CONTAINED = "brand contained"
#: As hits are listed. The last ones are often the brand's own domains.
REASONS = (TYPO, CONFUSABLE, CONTAINED, OTHER_SUFFIX)

# The fewest letters that a brand needs for each rule: short ones turn up by chance.
_SWAP, _ONE_EDIT, _EDIT_AND_PAIR, _TWO_EDITS = 4, 5, 7, 10
_AS_A_WORD, _AT_A_WORD_START, _INSIDE_A_WORD, _MISSPELLED_WORD = 3, 5, 6, 6
_DOTTED_SITE, _DOTTED_ANYWHERE = 3, 4

#: Nearly every name has the letters of one of so many looks.
_MANY_LOOKS = 500
_SLICE = 1 << 14

_WORD = re.compile(r"[^._2-9-]+")


class Brand(NamedTuple):
    """The entry `shop.corner-1.com` is ("corner-1.com", "corner-1", "comerl", "cornerl", ...)."""

    domain: str
    label: str
    look: str
    #: Typos are counted on these, as one that parts `rn` changes the look by more.
    letters: str
    #: The look, and those of its disguises. A disguise with a typo is too far off to count.
    looks: frozenset[str]


class Brands:
    """The hosts of a watchlist. An entry may also be a bare brand, which owns no domain."""

    reasons: Sequence[str] = REASONS

    def __init__(
        self, entries: Sequence[str], split: Splitter, confusables: dict[str, str], metric: Metric
    ) -> None:
        self.entries, self.split, self.confusables = entries, split, confusables
        self.metric = metric
        self.brands = list(map(self._brand, entries))
        self.domains = {brand.domain for brand in self.brands if brand.domain != brand.label}
        self.by_look: dict[str, list[int]] = defaultdict(list)
        for at, brand in enumerate(self.brands):
            for look in {*brand.looks, brand.letters} - {""}:
                self.by_look[look].append(at)
        self.by_start: dict[str, list[str]] = defaultdict(list)
        for look in self.by_look:
            self.by_start[look[:_AT_A_WORD_START]].append(look)
        self.longest = max(map(len, self.by_look), default=0)

    def own(self, host: str) -> bool:
        """Whether the host is in the domain of any entry."""
        parts = self.split(host)
        return parts.owned in self.domains or parts.registered in self.domains

    def hits(self, hosts: Sequence[str], close: Close) -> Iterator[Pairs]:
        """Every imitation, however far it is from its entry."""
        if found := list(self._imitated(hosts, close)):
            distances = [self.metric(hosts[host], self.entries[entry]) for host, entry in found]
            left, right = np.array(found).T
            yield left, right, np.array(distances)

    def _imitated(self, hosts: Sequence[str], close: Close) -> Iterator[tuple[int, int]]:
        """The positions of the host and of the entry, for each imitation."""
        (rows,) = np.nonzero(self._may_imitate(hosts))
        likely = dict(zip(rows.tolist(), take(hosts, rows), strict=True))
        pieces = {at: self._pieces(host) for at, host in likely.items() if not self.own(host)}
        suspects = self._suspects(list(set().union(*pieces.values())), close)
        for at, some in pieces.items():
            for look in {look for piece in some for look in suspects.get(piece, ())}:
                for entry in self.by_look[look]:
                    if self.reason(likely[at], entry):
                        yield at, entry

    def _may_imitate(self, hosts: Sequence[str]) -> np.ndarray:
        """A quick test that every imitation passes: it has a look's letters in their order, but
        for one for each edit."""
        looks, likely = list(self.by_look), np.ones(len(hosts), bool)
        if len(looks) > _MANY_LOOKS:
            return likely
        lengths = np.array(list(map(len, looks)), int)
        needed = (lengths - (lengths >= _SWAP) - (lengths >= _TWO_EDITS))[:, None]
        for start in range(0, len(hosts), _SLICE):
            some = list(hosts[start : start + _SLICE])
            text = "\n".join(some).encode("ascii", "ignore").replace(b".", b"").decode()
            # Both readings of `rn` and of `vv` are then there.
            letters = self._letters(text).replace("rn", "rnm").replace("v", "vw").split("\n")
            if len(letters) == len(some):
                shared = process.cdist(looks, letters, scorer=LCSseq.similarity)
                foreign = ~np.fromiter(map(str.isascii, some), bool, len(some))
                likely[start : start + _SLICE] = (shared >= needed).any(axis=0) | foreign
        return likely

    def reason(self, host: str, entry: int) -> str | None:
        """How the host imitates this entry, if it does."""
        brand, parts = self.brands[entry], self.split(host)
        if not brand.look:
            return None
        if parts.site == brand.label:
            return OTHER_SUFFIX
        for label in filter(None, (parts.site, parts.tenant)):
            look = self._look(label)
            if label == brand.label:
                return OTHER_SUFFIX
            if look == brand.look:
                return TYPO if _unhyphenated(label) == _unhyphenated(brand.label) else CONFUSABLE
            if look in brand.looks:
                return CONFUSABLE
            if _misspells(self._letters(label), brand.letters):
                return TYPO
            if len(brand.look) >= _EDIT_AND_PAIR and _misspells(look, brand.look):
                return TYPO
        if self._contains(host, brand):
            return CONTAINED
        if not brand.looks.isdisjoint(self._dotted(host)):
            return TYPO
        words = self._words(host) if len(brand.look) >= _MISSPELLED_WORD else []
        # With another first letter it is mostly another word: `finance` is no `binance`.
        alike = (word for word in words if word[:1] == brand.look[0])
        return TYPO if any(_misspells(word, brand.look) for word in alike) else None

    def _brand(self, entry: str) -> Brand:
        parts = self.split(entry)
        if network_of(entry):
            return Brand(entry, entry, "", "", frozenset())
        label = parts.tenant or parts.site
        looks = frozenset(map(self._look, disguises(label)))
        return Brand(parts.owned, label, self._look(label), self._letters(label), looks)

    def _look(self, text: str) -> str:
        return _unhyphenated(skeleton(text, self.confusables))

    def _letters(self, text: str) -> str:
        return _unhyphenated(plain_letters(text, self.confusables))

    def _stem(self, host: str) -> str:
        """The labels that the host's owner chose."""
        parts = self.split(host)
        return host.removesuffix(f".{parts.platform or parts.suffix}")

    def _words(self, host: str) -> list[str]:
        """The looks of the stem's labels, and of the words in them."""
        stem = self._stem(host)
        if stem.isalpha():
            return [self._look(stem)]
        words = {*stem.split("."), *_WORD.findall(stem)}
        return [self._look(word) for word in words | {word.strip("01") for word in words}]

    def _dotted(self, host: str) -> Iterator[str]:
        """The brands' looks that whole words spell across a dot, as in `my-north.wind.com`."""
        words = [
            (at, word) for at, label in enumerate(host.split(".")) for word in label.split("-")
        ]
        site, end = self._stem(host).count("."), words[-1][0]
        for start, (first, text) in enumerate(words):
            for last, word in words[start + 1 :]:
                if len(look := self._look(text := text + word)) > self.longest:
                    break
                fewest = _DOTTED_SITE if last == site else _DOTTED_ANYWHERE
                # No owner chose to spell a brand with `co.ke` alone, or with a half of it.
                chosen = first <= site and (last <= site or last == end)
                if chosen and last > first and len(look) >= fewest and look in self.by_look:
                    yield look

    def _pieces(self, host: str) -> tuple[str, ...]:
        """Every text that `reason` may compare with a brand."""
        parts = self.split(host)
        pieces = {*self._words(host), *self._dotted(host), self._letters(parts.site)}
        if parts.platform:
            pieces |= {self._look(parts.site), self._letters(parts.tenant)}
        return tuple(pieces)

    def _suspects(self, pieces: list[str], close: Close) -> dict[str, list[str]]:
        """For each piece, the looks of the brands that it is near to or holds."""
        suspects = defaultdict(list)
        looks = dict.fromkeys(look for brand in self.brands for look in (brand.look, brand.letters))
        long = [look for look in looks if len(look) >= _SWAP]
        for left, right, _ in close(Edit(), pieces, long, 2):
            for piece_at, look_at in zip(left.tolist(), right.tolist(), strict=True):
                suspects[pieces[piece_at]].append(long[look_at])
        for piece in pieces:
            if piece in self.by_look:
                suspects[piece].append(piece)
            for at in range(len(piece) - _AT_A_WORD_START + 1):
                if starting := self.by_start.get(piece[at : at + _AT_A_WORD_START]):
                    suspects[piece] += [look for look in starting if piece.startswith(look, at)]
        return suspects

    def _contains(self, host: str, brand: Brand) -> bool:
        if "." in brand.domain and f".{brand.domain}." in f".{host}":
            return True
        words = self._words(host)
        return any(_holds(words, look, len(brand.look)) for look in brand.looks)


def _holds(words: list[str], look: str, size: int) -> bool:
    """Whether the words have this look of a brand of this size, and not just by chance."""
    if len(look) < size:  # As `darity` for `clarity`, which is no more than a part of `solidarity`.
        return len(look) >= _AS_A_WORD and look in words
    if size >= _INSIDE_A_WORD:
        return any(look in word for word in words)
    if size >= _AT_A_WORD_START:
        return any(word.startswith(look) for word in words)
    return size >= _AS_A_WORD and look in words


def _unhyphenated(label: str) -> str:
    return label.replace("-", "")


def _misspells(word: str, brand: str) -> bool:
    """Whether few enough edits, for the brand's length, turn it into the word."""
    edits = OSA.distance(word, brand, score_cutoff=2)
    if edits != 1:
        return edits == 2 and len(brand) >= _TWO_EDITS
    # Swapping or doubling letters brings in no new one.
    same_letters = set(word) == set(brand) and len(word) >= len(brand)
    return len(brand) >= (_SWAP if same_letters else _ONE_EDIT)

"""The `name` metric, for dirty names of firms, people and places."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from rapidfuzz.distance import Levenshtein

from metricclust._core.errors import InputError, optional, show
from metricclust._core.wording import either
from metricclust.metrics.name import rewriting
from metricclust.metrics.name.folding import GENERATIONS, Folder, plain, whole_numbers, words
from metricclust.metrics.name.space import NEARLY, NameSpace
from metricclust.metrics.options import NAME, names
from metricclust.metrics.protocol import TEXT, Metric, require_text
from metricclust.metrics.sets import grams
from metricclust.metrics.space import Space

_PIECE = re.compile(r"[^\s,/()+#\u3041-\ud7a3-]+|.", re.DOTALL)

_MOST_VOTERS = 50
_LONGEST_VOTER = 200


@attrs.frozen
class Name(Metric):
    """1 − the cosine similarity of two names' 3-grams, weighted by inverse document frequency.

    Names are at 0 only if they are equal once folded, and at 1 if their numbers or signs differ.

    Args:
        legal_forms: More legal forms, each as "SHORT" or "SHORT=written out".
        consensus: A cluster's pattern is the spelling with the fewest edits to its members.

    Examples:
        >>> items = ["Acme Ltd", "ACME Limited", "Zenith plc"]
        >>> mc.cluster(items, mc.metrics.Name()).labels.tolist()
        [0, 0, 1]
    """

    name = "name"
    takes = "text"
    options = NAME
    views = ("spellings",)
    default_height = 0.55

    legal_forms: tuple[str, ...] = attrs.field(default=(), converter=names)
    consensus: bool = False
    #: Learned. Until then, a call takes them from the two names at hand.
    frequencies: grams.Frequencies = attrs.field(
        default=(0, {}), kw_only=True, repr=False, hash=False, metadata=TEXT
    )

    def __attrs_post_init__(self) -> None:
        for form in self.legal_forms:
            if not all(any(map(str.isalnum, spelling)) for spelling in form.split("=")):
                option = either("legal_forms", "--legal-form")
                raise InputError(f"{option} takes SHORT or SHORT=written out, not {show(form)}")

    @cached_property
    def _folder(self) -> Folder:
        return Folder(self.legal_forms)

    def __call__(self, a: Any, b: Any) -> float:
        keys = self.fold([a, b])
        return self.fit(keys, np.ones(2, np.int64)).distance(*keys)

    def fold(self, items: Sequence[str]) -> list[str]:
        # Keys keep their spelling, in which representatives are written.
        require_text(items, self.name)
        return [" ".join(unicodedata.normalize("NFC", item).split()) for item in items]

    def fit(self, distinct: Sequence[str], counts: np.ndarray) -> Name:
        if self.consensus:
            median_function()  # A missing extra shows before the work.
        if self.frequencies[0]:
            return self
        texts = {self._folder(name).words: 1 for name in distinct}
        return attrs.evolve(self, frequencies=grams.count(texts))

    def distance(self, a: str, b: str) -> float:
        first, second = self._folder(a), self._folder(b)
        if first == second:
            return 0.0
        if first.figures and second.figures and first.figures != second.figures:
            return 1.0
        return 1 - min(grams.cosine(first.words, second.words, self.frequencies), NEARLY)

    def space(self, keys: Sequence[str]) -> Space:
        return NameSpace(self, keys, list(map(self._folder, keys)), self.frequencies)

    def pattern(self, keys: Sequence[str], counts: np.ndarray) -> str | None:
        if len(keys) == 1:
            return keys[0]
        return spelling(keys, counts) if self.consensus else None

    def tokens(self, text: str) -> list[tuple[str, str]]:
        folded, found = self._folder(text), []
        letters, form = "".join(words(folded.words)), " ".join(folded.forms)
        for piece in _PIECE.findall(text):
            seen = "".join(words(whole_numbers(plain(piece)))) or piece * (piece in folded.figures)
            seen = seen if seen in letters else GENERATIONS.get(seen, seen)
            if seen not in letters and seen not in folded.figures:
                seen, form = form, ""  # The first word of a legal form stands for all of it.
            found.append((piece, seen))
        return found

    def same_spellings(self, clusters: Sequence[Mapping[str, int]]) -> Iterator[list[str]]:
        return rewriting.same_spellings(clusters, self._folder)

    def doubt(self, variant: str, suggestion: str) -> str:
        return rewriting.doubt(self._folder(variant), self._folder(suggestion))


def median_function() -> Callable[..., Any]:
    return optional("Levenshtein", "the consensus spelling", "consensus").median


def spelling(keys: Sequence[str], counts: np.ndarray) -> str | None:
    spellings: dict[str, str] = {}
    votes: Counter[str] = Counter()
    for count, key in sorted(zip((-counts).tolist(), keys, strict=True)):
        if len(key) <= _LONGEST_VOTER:
            folded = " ".join(words(plain(key)))
            spellings.setdefault(folded, key)
            votes[folded] -= count
    if not votes:
        return None
    voters = dict(votes.most_common(_MOST_VOTERS))

    def cost(text: str) -> int:
        return sum(n * Levenshtein.distance(text, voter) for voter, n in voters.items())

    # The median is a greedy estimate, so a member may beat it.
    best = min(voters, key=cost)
    median = median_function()(list(voters), list(voters.values())).strip()
    consensus = min(best, median, key=cost)
    return spellings.get(consensus) or _cased_like(spellings[best], consensus)


def _cased_like(example: str, text: str) -> str:
    return text.upper() if example.isupper() else text if example.islower() else text.title()

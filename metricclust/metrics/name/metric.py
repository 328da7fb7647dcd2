"""The `name` metric, for dirty names of firms, people and places."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.wording import either
from metricclust.metrics.name import consensus as consensuses
from metricclust.metrics.name import rewriting
from metricclust.metrics.name.folding import Folder, plain, words
from metricclust.metrics.name.space import NEARLY, NameSpace
from metricclust.metrics.options import NAME, names
from metricclust.metrics.protocol import TEXT, Metric, Space, require_text
from metricclust.metrics.sets import grams

_PIECE = re.compile(r"[^\s,/()+#\u3041-\ud7a3-]+|.", re.DOTALL)


@attrs.frozen
class Name(Metric):
    """One less the cosine between two names' 3-grams, of which the rare ones weigh more.

    Names are at 0 only if they are equal once folded, and at 1 if their numbers or signs differ.
    `legal_forms` adds forms, each as "SHORT" or "SHORT=written out". With `consensus`, a cluster's
    pattern is the spelling with the fewest edits to its members.
    """

    name = "name"
    takes = "text"
    options = NAME
    views = ("spellings",)
    default_height = 0.55
    edition = 2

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
            consensuses.median_function()  # A missing extra shows before the work.
        if self.frequencies[0]:
            return self
        texts = {self._folder(name).words: 1 for name in distinct}
        return attrs.evolve(self, frequencies=grams.count(texts))

    @classmethod
    def migrated(cls, state: dict[str, Any], examples: list[Any], counts: np.ndarray) -> Name:
        return cls().fit(cls().fold(examples), counts)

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
        return consensuses.spelling(keys, counts) if self.consensus else None

    def tokens(self, text: str) -> list[tuple[str, str]]:
        folded, found = self._folder(text), []
        letters, form = "".join(words(folded.words)), " ".join(folded.forms)
        for piece in _PIECE.findall(text):
            seen = "".join(words(plain(piece))) or piece * (piece in folded.figures)
            if seen not in letters and seen not in folded.figures:
                seen, form = form, ""  # The first word of a legal form stands for all of it.
            found.append((piece, seen))
        return found

    def same_spellings(self, clusters: Sequence[Mapping[str, int]]) -> Iterator[list[str]]:
        return rewriting.same_spellings(clusters, self._folder)

    def doubt(self, variant: str, suggestion: str) -> str:
        return rewriting.doubt(self._folder(variant), self._folder(suggestion))

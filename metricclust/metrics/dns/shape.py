"""The `dns-shape` metric: generated names share a form, though no spelling."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust.metrics.dns.generated import wordiness
from metricclust.metrics.dns.hosts import hosts_of, network_of
from metricclust.metrics.dns.suffixes import SuffixRules
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

_CLASSIC = frozenset({"com", "net", "org", "biz", "info"})
_MOST_SUFFIXES_SHOWN = 6
_HEX = re.compile(r"[0-9a-f]{8,}").fullmatch
_DIGIT = re.compile(r"[0-9]").search
_UNUSUAL = re.compile(r"[^a-z0-9.-]").search
_NO_LETTER = re.compile(r"[^a-z]+")
_SOUNDS = str.maketrans("aeiouybcdfghjklmnpqrstvwxz", "v" * 6 + "c" * 20)

# What a difference costs, in hundredths: whole numbers add up alike in any order.
_LOG_LENGTH, _TRAIT, _RHYTHM, _WORDS, _SUFFIX, _KIND = 200, 50, 12, 15, 30, 20
#: The cost at which the distance is a half.
_HALF = 200


class Shape(NamedTuple):
    """The form of what stands before a name's suffix. Keys are plain tuples of these fields."""

    length: int
    digits: bool
    hexadecimal: bool
    hyphens: bool
    unusual: bool
    dots: int
    #: From 0, as by chance, to 4, where vowels and consonants always alternate.
    rhythm: int
    #: From 0, for letters drawn at random, to 2, for the letters of words.
    words: int
    suffix: str
    #: The suffix's kind: a generator tends to rotate through suffixes of one kind.
    kind: str


@attrs.frozen
class DNSShape(SuffixRules, Metric):
    """Names of one form: length, alphabet, rhythm and suffix. For generated (DGA) names.

    The cost c is a Manhattan distance between shapes, and c / (c + constant) is again a metric.

    Args:
        suffixes: The rules of the Public Suffix List; by default the installed ones. A saved model
            keeps its own copy.
        private_suffixes: Its rules for hosting platforms.

    Examples:
        >>> items = ["xkqzjvwpt.biz", "qzwkvjxtp.biz", "www.example.com"]
        >>> mc.cluster(items, mc.metrics.DNSShape()).labels.tolist()
        [0, 0, 1]
    """

    name = "dns-shape"
    takes = "text"
    views = ("domains",)
    triangle = True
    default_height = 0.25

    def fold(self, items: Sequence[str]) -> list[str]:
        return hosts_of(items, self.name)

    def tokens(self, text: str) -> list[tuple[str, str]]:
        """No single letter counts."""
        return [(self.readable(text) or text, "")]

    def prepare(self, forms: Sequence[str]) -> list[tuple[Any, ...]]:
        split, keys = self.split, []
        shared: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        for host in forms:
            _, _, platform, _, suffix, public = split(host)
            if platform:
                suffix, kind = platform, "platform"
            elif not public:
                suffix, kind = ("", "address") if network_of(host) else (suffix, "internal")
            elif len(suffix.rpartition(".")[2]) == 2:
                kind = "country"
            else:
                kind = "classic" if suffix in _CLASSIC else "new"
            key = (*_form(host[: -len(suffix) - 1] if suffix else host), suffix, kind)
            keys.append(shared.setdefault(key, key))
        return keys

    def distance(self, a: tuple[Any, ...], b: tuple[Any, ...]) -> float:
        cost = sum(abs(x - y) for x, y in zip(_point(a), _point(b), strict=True))
        cost += _SUFFIX * (a[-2] != b[-2]) + _KIND * (a[-1] != b[-1])
        return cost / (cost + _HALF)

    def space(self, keys: Sequence[tuple[Any, ...]]) -> Space:
        return ShapeSpace(self, keys)

    def pattern(self, keys: Sequence[tuple[Any, ...]], counts: np.ndarray) -> str:
        """A regular expression that matches every member."""
        shapes = list(map(Shape._make, keys))
        alphabet = "a-f" if all(shape.hexadecimal for shape in shapes) else "a-z"
        for trait, characters in (("digits", "0-9"), ("dots", "."), ("hyphens", "-")):
            alphabet += characters * any(getattr(shape, trait) for shape in shapes)
        stem = "." if any(shape.unusual for shape in shapes) else f"[{alphabet}]"
        lengths = [shape.length for shape in shapes]
        stem += "{" + ",".join(map(str, sorted({min(lengths), max(lengths)}))) + "}"
        suffixes = sorted({re.escape(shape.suffix) for shape in shapes})
        if suffixes == [""]:
            return stem
        if "" in suffixes:
            return rf"{stem}(\..+)?"
        if len(suffixes) > _MOST_SUFFIXES_SHOWN:
            return rf"{stem}\..+"
        return (
            rf"{stem}\.{suffixes[0]}" if len(suffixes) == 1 else rf"{stem}\.({'|'.join(suffixes)})"
        )


def _form(stem: str) -> tuple[int, ...]:
    sounds = _NO_LETTER.sub("", stem).translate(_SOUNDS)
    alternation = (sounds.count("vc") + sounds.count("cv")) / max(1, len(sounds) - 1)
    return (
        len(stem),
        bool(_DIGIT(stem)),
        bool(_HEX(stem)),
        "-" in stem,
        bool(_UNUSUAL(stem)),
        min(3, stem.count(".")),
        max(0, round(8 * alternation) - 4),
        max(0, min(2, round(wordiness(stem) / 2))),
    )


def _point(key: tuple[Any, ...]) -> list[int]:
    length, *traits, rhythm, words, _, _ = key
    return [
        round(_LOG_LENGTH * math.log(max(1, length))),
        *(_TRAIT * trait for trait in traits),
        _RHYTHM * rhythm,
        _WORDS * words,
    ]


class ShapeSpace(Space):
    """It has no index, as names share their shapes: a million have under 100,000."""

    batched = True
    bound = 1.0

    def __init__(self, metric: DNSShape, keys: Sequence[tuple[Any, ...]]) -> None:
        super().__init__(metric, keys)
        self.axes = np.array(list(map(_point, keys)), np.int16).T.copy()
        self.suffixes, self.kinds = (_codes([key[at] for key in keys]) for at in (-2, -1))

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        cost = np.int16(_SUFFIX) * (self.suffixes[left] != self.suffixes[right])
        cost += np.int16(_KIND) * (self.kinds[left] != self.kinds[right])
        for axis in self.axes:
            cost += np.abs(axis[left] - axis[right])
        return cost / (cost + float(_HALF))

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self.pairs(rows[:, None], cols[None, :])


def _codes(values: list[str]) -> np.ndarray:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], np.int32)

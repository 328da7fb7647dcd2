"""Which names of a cluster are surely one, and what is in doubt about the others.

Two names are surely one if they are equal once folded, whatever their spaces, or once a rare slip
of the finger is mended. A real word is never a slip. A legal form may be left out where only one
form could be meant.
"""

import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from metricclust._core.spellings import commonest_first
from metricclust._core.text import clip
from metricclust.metrics.name.folding import Folded

#: Real words that look like a slip of another, from `scripts/confusable_words.py`.
CONFUSABLE = Path(__file__).with_name("confusable.txt.gz")
#: A word and its name are this many times as common as their slip, and a legal form as its rivals.
_RATIO = 5
#: One letter more or less makes another short word, and one other letter even a longer one.
SHORT, _LONG = 6, 9
#: Initials, and words such as `de`, have at most this many letters.
_PARTICLE = 2
_VOWELS = frozenset("aeiouy")
# Without one of these legal forms, `Sunrise Spa`, `Niro EV` or `Flour 5 kg` is something else.
_ALSO_WORDS = frozenset({"ab", "as", "ev", "kg", "lp", "sl", "spa"})
# Spaces do not matter, except where they set off a number or a single letter.
_LOOSE_SPACE = re.compile(r"(?<=[^\d ]{2}) (?=[^\d ]{2})")


def same_spellings(
    clusters: Sequence[Mapping[str, int]], fold: Callable[[str], Folded]
) -> Iterator[list[str]]:
    folded = {text: fold(text) for counts in clusters for text in counts}
    usage: Counter[str] = Counter()
    spread: Counter[str] = Counter()
    for counts in clusters:
        for text, count in counts.items():
            usage.update(dict.fromkeys(folded[text].words.split(), count))
        spread.update({word for text in counts for word in folded[text].words.split()})
    for counts in clusters:
        alike: dict[str, list[str]] = defaultdict(list)
        for text in commonest_first(counts):
            alike[_key(folded[text].words, alike, folded)].append(text)
        if len(alike) > 1:
            _mend(alike, folded, counts, usage, spread)
        for texts in alike.values():
            for units in dict.fromkeys(folded[text].units for text in texts):
                own = [text for text in texts if folded[text].units == units]
                yield from _by_legal_form(own, folded, counts)


def _key(words: str, alike: Mapping[str, list[str]], folded: Mapping[str, Folded]) -> str:
    """A space may be added or lost. One that moves makes other words: Eric Adams, Erica Dams."""
    key = _LOOSE_SPACE.sub("", words)
    if key not in alike:
        return key
    ours, theirs = (
        set(accumulate(map(len, each.split()))) for each in (words, folded[alike[key][0]].words)
    )
    return key if ours <= theirs or theirs <= ours else words


def _mend(
    alike: dict[str, list[str]],
    folded: Mapping[str, Folded],
    counts: Mapping[str, int],
    usage: Counter[str],
    spread: Counter[str],
) -> None:
    """Move each list whose words have a slip to the end of the list with the right words.

    `usage` has the rows of the whole list that have each word, and `spread` the clusters.
    """
    rows = {key: sum(map(counts.__getitem__, texts)) for key, texts in alike.items()}
    names = {key: folded[texts[0]] for key, texts in alike.items()}
    vocabulary = {word for name in names.values() for word in name.words.split()}
    common = [word for word in vocabulary if usage[word] >= _RATIO and len(word) >= SHORT]
    meant = {}
    for word in vocabulary:
        if spread[word] > 1:  # Other names have it too, so it is a word in its own right.
            continue
        near = process.extract(word, common, scorer=OSA.distance, score_cutoff=1, limit=None)
        likely = [right for right, _, _ in near if usage[right] >= _RATIO * max(usage[word], 1)]
        if len(likely) == 1 and is_slip(word, likely[0]) and not _is_real(word):
            meant[word] = likely[0]
    for key, name in sorted(names.items()):
        words = name.words.split()
        # With one other word, as in `John A. Thomson`, only a long word is beyond doubt.
        full = sum(len(word) > _PARTICLE for word in words)
        shortest = SHORT if full + bool(name.forms) > 2 else _LONG
        mended = [meant[w] if len(meant.get(w, "")) >= shortest else w for w in words]
        right = _LOOSE_SPACE.sub("", " ".join(mended))
        if mended == words or right not in alike or name.figures != names[right].figures:
            continue
        # That many others are called Johnson says nothing about this Johnston.
        if rows[right] >= _RATIO * max(rows[key], 1):
            alike[right] += alike.pop(key)


def is_slip(word: str, right: str) -> bool:
    """For words that are one edit apart. Another beginning, ending or vowel is how real names
    differ: Gambia and Zambia, Daniel and Daniela, Colombia and Columbia."""
    if not (word + right).isalpha() or word[0] != right[0] or word[-1] != right[-1]:
        return False
    if len(word) != len(right):
        return True
    changed = [{a, b} for a, b in zip(word, right, strict=True) if a != b]
    return len(changed) == 2 or (len(right) >= _LONG and not changed[0] <= _VOWELS)


@cache
def _confusable() -> frozenset[str]:
    return frozenset(gzip.decompress(CONFUSABLE.read_bytes()).decode().split())


def _is_real(word: str) -> bool:
    return word in _confusable() or word.removesuffix("s") in _confusable()


def _by_legal_form(
    texts: list[str], folded: Mapping[str, Folded], counts: Mapping[str, int]
) -> Iterator[list[str]]:
    """`Acme Inc` and `Acme GmbH` are two firms. `Acme` is one of them only if the other is rare."""
    rows: Counter[frozenset[str]] = Counter()
    for text in texts:
        rows[frozenset(folded[text].forms)] += counts[text]
    fullest = [
        kind for kind in rows if not any(kind != other and _fits(kind, other) for other in rows)
    ]
    groups = defaultdict(list)
    for text in texts:
        kind = frozenset(folded[text].forms)
        best, *rivals = sorted(
            (full for full in fullest if _fits(kind, full)), key=lambda k: -rows[k]
        )
        sure = not rivals or rows[best] >= _RATIO * max(sum(map(rows.__getitem__, rivals)), 1)
        groups[best if sure else kind].append(text)
    yield from groups.values()


def _fits(kind: frozenset[str], fuller: frozenset[str]) -> bool:
    return kind <= fuller and _ALSO_WORDS.isdisjoint(fuller - kind)


def doubt(variant: Folded, suggestion: Folded) -> str:
    if variant.figures != suggestion.figures:
        return "numbers or signs differ"
    ours, theirs = variant.words.split(), suggestion.words.split()
    if ours == theirs and variant.units != suggestion.units:
        return "units differ"
    if ours == theirs:
        return "legal forms differ" if variant.forms else "the legal form is not given"
    extra, lacking = (
        clip(" ".join(word for word in a if word not in b), 60)
        for a, b in ((ours, theirs), (theirs, ours))
    )
    if extra and lacking:
        return f"has '{extra}' for '{lacking}'"
    if extra or lacking:
        return f"adds '{extra}'" if extra else f"lacks '{lacking}'"
    return "the words are in another order"

"""Learning which words are values: those that vary while the words around them stay."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from operator import eq

from metricclust.metrics.log.patterns import MASK
from metricclust.metrics.log.templates.labels import Labelled

Words = tuple[str, ...]
#: The words before a slot -> what may follow it: all the rest, or the next words and `_ETC`.
Slots = dict[str, frozenset[str]]

_ETC = " \n"
# Marks a slot with so many values that it takes even a participle: the user "billing".
_ANY_WORD = "\n"
# How many different words make a slot, with strong evidence from its neighbours and with weak.
_FEW, _MANY = 3, 8


def learn(statements: set[Words], labelled: Labelled = frozenset()) -> Slots:
    """The slots of these statements. Values that are plain in one place reveal rarer slots."""
    slots, values = _walk(statements, labelled, set())
    return _walk(statements, labelled, values)[0] if values else slots


def _walk(statements: set[Words], labelled: Labelled, known: set[str]) -> tuple[Slots, set[str]]:
    """Walk the statements as a tree of prefixes, joining the branches that differ by a value.

    Gives the slots, and the values of those that have many.
    """
    slots: Slots = {}
    values: set[str] = set()
    # Words that every line opens with are no evidence, or a header would change the result.
    lead = len(_common_prefix(statements))
    labels = {label for label, _ in labelled}
    pending: list[tuple[Words, set[Words]]] = [((), set(statements))]
    while pending:
        before, rests = pending.pop()
        rests.discard(())
        if len(rests) < 2:
            continue
        if lead and len(before) == lead and len({rest[1:] for rest in rests}) == 1:
            context = 2  # Unless the whole log is this one statement.
        else:
            context = min(_constants(before[lead:]), 2)
        varies = len({rest[0] for rest in rests}) > 1
        sequels = frozenset(_sequels_of_values(rests, context, known, not before) if varies else ())
        if varies and before and before[-1] in labels:
            sequels |= frozenset(_sequels_of_labelled(before[-1], rests, labelled))
        if sequels:
            slots[" ".join(before)] = sequels
        branches, filling = defaultdict(set), set()
        for rest in rests:
            word = rest[0]
            if sequels and _fills(rest, sequels):
                filling.add(word)
                word = MASK
            branches[word].add(rest[1:])
        if len(filling) >= _MANY:
            values |= filling
        pending += [((*before, word), branch) for word, branch in branches.items()]
    return dict(sorted(slots.items())), values


def apply(words: Words, slots: Slots) -> Words:
    """The words with a mask in each learned slot. A run of masks is one."""
    kept: list[str] = []
    before = ""
    for at, word in enumerate(words):
        sequels = slots.get(before)
        if sequels and _fills(words[at:], sequels):
            word = MASK
        before = f"{before} {word}" if at else word
        if word != MASK or kept[-1:] not in ([], [MASK]):
            kept.append(word)
    return tuple(kept)


def preamble(statements: set[Words]) -> str:
    """The words that nearly all statements open with. They would make any two look alike."""
    shared = ""
    needed = max(2, 0.9 * len(statements))
    while len(statements) >= needed:
        openers = Counter(words[0] for words in statements if len(words) > 1)
        word, count = openers.most_common(1)[0] if openers else ("", 0)
        if count < needed:
            break
        shared += f"{word} "
        statements = {words[1:] for words in statements if words[:1] == (word,)}
    return shared


def _sequels_of_values(
    rests: set[Words], context: int, known: set[str], opening: bool
) -> Iterator[str]:
    """What follows the first word where that is a value. `context` counts the words before it."""
    whole, phrase, word = defaultdict(set), defaultdict(set), defaultdict(set)
    for rest in rests:
        if _may_be_value(rest[0]):
            whole[rest[1:]].add(rest[0])
            phrase[_phrase(rest)].add(rest[0])
            word[rest[1:2]].add(rest[0])

    def enough(values: set[str], evidence: int) -> bool:
        # A capital at the start is a verb's or a label's. A number in the slot counts double.
        strong = evidence >= 2 and (context or all(map(str.islower, values - {MASK})))
        if strong and len(values) > 1 and values <= known:
            return True
        return evidence > 0 and len(values) + (MASK in values) >= (_FEW if strong else _MANY)

    for after, values in whole.items():
        # A masked value leaves no trace at the opening, or beside another one.
        hidden = len(values) > 1 and after in rests and (opening or after[0] == MASK)
        if enough(values | {MASK} if hidden else values, context + _constants(after)):
            yield " ".join(after)
            if len(values) >= _MANY and context + _constants(after) >= 2:
                yield _ANY_WORD + " ".join(after)
    # Where several values vary at once, no two lines share all the rest.
    for after, values in phrase.items():
        if context and _constants(after) == 2 and enough(values, 2):
            yield " ".join(after) + _ETC
    needed = max(_MANY, len({rest[0] for rest in rests}) / 2)
    for after, values in word.items():
        if after and len(values) >= needed and context + _constants(after):
            yield after[0] + _ETC
            if context and _constants(after):
                yield _ANY_WORD + after[0] + _ETC


def _sequels_of_labelled(label: str, rests: set[Words], labelled: Labelled) -> Iterator[str]:
    """After a label, two values make a slot, if the rest differs only in labelled values."""
    alike, n_values = defaultdict(list), 0
    for rest in rests:
        if rest[0] == MASK or ((label, rest[0]) in labelled and _may_be_value(rest[0])):
            masked = (MASK if pair in labelled else pair[1] for pair in pairwise(rest))
            alike[_unmasked(tuple(masked))].append(rest)
            n_values += 1
    if 2 * n_values < len(rests):  # Mostly sentences follow, so it names a component.
        return
    for group in alike.values():
        if len({rest[0] for rest in group}) > 1:
            same = len({_unmasked(rest[1:]) for rest in group}) == 1
            for rest in group:
                yield " ".join(rest[1:]) if same or len(rest) == 1 else rest[1] + _ETC


def _unmasked(words: Words) -> Words:
    """Without a mask at the start, which is one with a masked value before it."""
    return words[1:] if words[:1] == (MASK,) else words


def _fills(rest: Words, sequels: frozenset[str]) -> bool:
    if (whole := " ".join(rest[1:])) in sequels and _may_be_value(rest[0]):
        return True
    spelled = whole, " ".join(_phrase(rest)) + _ETC, "".join(rest[1:2]) + _ETC
    if not _may_be_value(rest[0]):
        return any(_ANY_WORD + sequel in sequels for sequel in spelled)
    return not sequels.isdisjoint(spelled)


def _phrase(rest: Words) -> Words:
    """What follows the first word, up to two words that are no masks."""
    end = 3
    while end < len(rest) and _constants(rest[1:end]) < 2:
        end += 1
    return rest[1:end]


def _constants(words: Words) -> int:
    return len(words) - words.count(MASK)


def _common_prefix(statements: set[Words]) -> Words:
    first, last = min(statements, default=()), max(statements, default=())
    return tuple(a for a, _ in takewhile(lambda pair: eq(*pair), zip(first, last, strict=False)))


def _may_be_value(word: str) -> bool:
    """A participle ("started", "Closing") tells what happened, so it is no evidence of a slot."""
    return len(word) < 6 or not word.endswith(("ed", "ing"))

"""Labels: the words that announce a value, as in `sender: Files`, `type is GET` or `name:apr`."""

import re
from collections.abc import Iterable

from metricclust.metrics.log import outcomes, vocabulary

#: Each label with a word that stands after it as a value would.
Labelled = frozenset[tuple[str, str]]

_WORD = r"[^\W\d][\w-]*+"
_PAIR = re.compile(
    rf"(?<![\w-])(?P<label>{_WORD})(?=(?P<mark> ?(?:: *+|[-=]> ?)\[?| ?[\[{{<]| )(?P<value>{_WORD})"
    rf"(?P<alone>[.!]?\s*+(?:$|[,;|)\]}}>])| ++(?:[\w-]++ ?[:=]|[(\[])|\. )?(?![(:=/.]\w))"
)
_NAME_IS = re.compile(rf"(?:[Nn]ame|[Tt]ype|[Mm]ode|[Kk]ey|\bid|Id) (is|was) ({_WORD})(?! [a-z])")
# Prose has no such words: Service-File-Actions, orderService, GET, max_size.
_IDENTIFIER = re.compile(r"(?!on[A-Z]).+?(?:[-_]\w|[A-Z])")
_COPULAS = ("is", "was", "are", "as")
# What follows these is a name, with or without a colon.
_NAMING = re.compile(r"(?i:.*(?:name|named|type|key|alias)|id)")
_THINGS = frozenset(vocabulary.THINGS)
# What follows these is a message of its own.
_ANNOUNCING = frozenset(vocabulary.ANNOUNCING)
_STATES = vocabulary.BAD | frozenset(vocabulary.STATES)


def find(messages: Iterable[str]) -> Labelled:
    pairs, found = set[tuple[str, ...]](), set[tuple[str, str]]()
    for message in messages:
        pairs.update(map(re.Match.groups, _PAIR.finditer(message)))
        found.update(_NAME_IS.findall(message))
    for label, mark, value, alone in pairs:
        if _is_value(label, mark, value, alone is not None):
            found.add((label, value))
    return frozenset(pair for pair in found if not _tells_state(*pair))


def _is_value(label: str, mark: str, value: str, alone: bool) -> bool:
    """`alone`: the value ends its clause, and so is not the first word of a sentence."""
    identifier = _IDENTIFIER.match(value) is not None
    if mark != " ":
        return alone or identifier or mark == ":" or _is_naming(label)
    if label in _COPULAS:
        return identifier or (alone and value[0].isupper())
    if _NAMING.fullmatch(label):
        return identifier or alone
    acts_on = len(label) > 5 and label.endswith(("ing", "ed")) and not value.isupper()
    return identifier and (acts_on or label.lower() in _THINGS)


def _is_naming(label: str) -> bool:
    return label.lower() in _THINGS or _NAMING.fullmatch(label) is not None


def _tells_state(label: str, value: str) -> bool:
    """`link: up` and `link: down` are two things to know."""
    if label.lower() in _ANNOUNCING or value.lower() in _STATES:
        return True
    return outcomes.says_failure(value) or outcomes.says_failure(label)

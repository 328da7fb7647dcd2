"""The parts of a host name that a machine made up: counters, hashes and random labels."""

import math
import re
from itertools import repeat
from string import ascii_lowercase

#: Stands in a key for a generated part.
MASK = "\0"

# Per cent of the letters of English text, a to z.
_ENGLISH = (
    *(8.2, 1.5, 2.8, 4.3, 12.7, 2.2, 2.0, 6.1, 7.0, 0.15, 0.77, 4.0, 2.4),
    *(6.7, 7.5, 1.9, 0.1, 6.0, 6.3, 9.1, 2.8, 0.98, 2.4, 0.15, 2.0, 0.07),
)
_LOG_ODDS = {
    letter: math.log(share * 26 / 100)
    for letter, share in zip(ascii_lowercase, _ENGLISH, strict=True)
}

_HEX = re.compile(
    r"(?<![a-z0-9])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,})(?![a-z0-9])"
    r"|(?<![^.])[0-9a-f](?:\.[0-9a-f]){7,}(?![^.])"  # The nibbles of an IPv6 reverse look-up.
)
_LONG_LABEL = re.compile(r"[a-z0-9_+/=-]{32,}")
_LONG_WORD = re.compile(r"[a-z0-9]{12,}")
_NUMBER = re.compile(r"[0-9]+")
_COUNTERS = re.compile(rf"[0-9{MASK}]+(?:[._-][0-9{MASK}]+)*")
_THREE_DIGITS = re.compile(r"[0-9][^0-9]*[0-9][^0-9]*[0-9]")
_COMMON_PAIRS = re.compile(
    r"a[lnrst]|e[acdnrs]|i[cnost]|o[fnru]|r[aeio]|t[ehio]|[dhlmnsv]e|co|n[dgt]|st"
)
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{6}")

#: False only where `masked` would change nothing.
may_be_generated = re.compile(r"[0-9]|[a-f.]{8}|[^.]{12}").search


def wordiness(text: str) -> float:
    """The log odds that these letters come from words, and not from a uniform draw."""
    return sum(map(_LOG_ODDS.get, text, repeat(0.0)))


def masked(labels: str) -> str:
    """With a mask for each random part and, if there are over two digits, for each number.

    So a family of any size has a few hundred keys at most, and `ns1` still reads `ns1`.
    """
    labels = _HEX.sub(MASK, labels)
    labels = _LONG_WORD.sub(_mask_if_random, _LONG_LABEL.sub(_mask_if_random, labels))
    return without_numbers(labels) if MASK in labels or _THREE_DIGITS.search(labels) else labels


def without_numbers(labels: str) -> str:
    """With one mask for each run of numbers and masks, such as `10-0-0-1`."""
    return _COUNTERS.sub(MASK, labels)


def _mask_if_random(found: re.Match[str]) -> str:
    text = found[0]
    evidence = 2 * len(_NUMBER.findall(text)) + 2 * len(_CONSONANTS.findall(text))
    # Short runs of abbreviations look random, while few words are very long.
    doubt = 12 - 0.75 * max(map(len, text.split("-"))) + 1.5 * len(_COMMON_PAIRS.findall(text))
    return MASK if evidence - wordiness(text) > doubt else text

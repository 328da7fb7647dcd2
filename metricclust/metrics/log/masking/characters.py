"""The classes of bytes, for the compiled loops that mask lines."""

from string import ascii_letters, ascii_uppercase, digits, hexdigits

import numpy as np

DIGIT, HEX, OTHER_LETTER, CAPITAL, VOWEL, SPECIAL, JOINS, ENDS_PATH, OPENS = (
    1 << bit for bit in range(9)
)
ALPHANUMERIC = HEX | OTHER_LETTER


def _classes() -> np.ndarray:
    classes = np.zeros(256, np.uint16)
    for flag, members in {
        DIGIT: digits,
        HEX: hexdigits,
        OTHER_LETTER: set(ascii_letters) - set(hexdigits),
        CAPITAL: ascii_uppercase,
        VOWEL: "aeiouAEIOU",
        SPECIAL: '\0/\\"?',
        JOINS: "-.:_/+,",
        ENDS_PATH: "\0\x1b \t\r\n\"',;|()[]{}<>",
        OPENS: "\0 \t=:([{,|\"'",
    }.items():
        classes[list(map(ord, members))] |= flag
    return classes


CLASSES = _classes()

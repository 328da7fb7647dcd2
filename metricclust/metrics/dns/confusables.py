"""Characters that a reader takes for others, after Unicode's list of confusables (UTS #39)."""

import re
import unicodedata
from functools import cache
from itertools import product

_LATIN_VARIANT = re.compile(
    r"LATIN (?:SMALL LETTER|LETTER SMALL CAPITAL) (?:\w+ )?(\w)(?: WITH .*)?"
)
_TAKEN_FOR = {"m": "nn", "rn": "nn", "nn": "m", "d": "cl", "cl": "d", "w": "vv"}
_REPLACEABLE = re.compile(f"({'|'.join(_TAKEN_FOR)})")
#: Each place doubles the spellings of a name.
_MOST_PLACES = 8


def installed_confusables() -> dict[str, str]:
    """For lower-case letters and digits beyond ASCII, the ASCII that each resembles."""
    return dict(_installed())


@cache
def _installed() -> dict[str, str]:
    from confusable_homoglyphs.confusables import confusables_data

    alike = {}
    for listed, others in confusables_data.items():
        plain = (_bare(other["c"]) for other in others)
        if found := next((text for text in plain if text.isascii() and text.isalnum()), None):
            alike[listed.strip("\u200e")] = found.lower()
    # Names are compared in lower case, so Cyrillic к takes after its capital; but a small
    # letter's own likeness comes first.
    table = {char.lower(): text for char, text in alike.items()} | alike
    for char in map(chr, [*range(0x80, 0x2B0), *range(0x1D00, 0x1F00)]):
        if variant := _LATIN_VARIANT.fullmatch(unicodedata.name(char, "")):
            table[char] = variant[1].lower()
    return {
        char: text
        for char, text in sorted(table.items())
        if len(char) == 1
        and not char.isascii()
        and char == unicodedata.normalize("NFKD", char).lower()
    }


def _bare(text: str) -> str:
    """Without accents and invisible characters."""
    parts = unicodedata.normalize("NFKD", text)
    return "".join(char for char in parts if unicodedata.category(char) not in ("Mn", "Cf"))


def skeleton(text: str, confusables: dict[str, str]) -> str:
    """One spelling for texts that look the same: `pаypa1` with a Cyrillic а is `paypal`."""
    return plain_letters(text, confusables).replace("rn", "m").replace("vv", "w")


def disguises(text: str) -> list[str]:
    """The text, and its spellings with two letters for one or one for two: `nnoclern`.

    The skeleton leaves `nn` and `cl` alone, since too many honest words would become one.
    """
    parts = _REPLACEABLE.split(text, _MOST_PLACES)
    choices = [(part, _TAKEN_FOR[part]) if at % 2 else (part,) for at, part in enumerate(parts)]
    return list(map("".join, product(*choices)))


def plain_letters(text: str, confusables: dict[str, str]) -> str:
    """The skeleton, but with `rn` still two letters."""
    if not text.isascii():
        text = "".join(confusables.get(char, char) for char in _bare(text))
        text = unicodedata.normalize("NFC", text)
    return text.replace("0", "o").replace("1", "l").replace("i", "l")

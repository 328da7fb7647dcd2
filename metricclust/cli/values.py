"""The values of options. Each function takes what was typed, and says what is wrong with it."""

import codecs
import math
import re
from argparse import ArgumentTypeError

_SIZE = re.compile(r"(\d+(?:\.\d+)?(?:e\d+)?) ?(?:([kmgt])i?)?b?", re.IGNORECASE)
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


def distance(typed: str) -> float:
    try:
        value = float(typed)
    except ValueError:
        value = math.nan
    if not value >= 0:
        raise ArgumentTypeError(f"{typed!r} is not a number from 0 up, such as 2 or 0.25")
    return value


def radius(typed: str) -> float | str:
    return "auto" if typed.lower() == "auto" else distance(typed)


def count(typed: str) -> int:
    if not (typed.isdecimal() and int(typed) > 0):
        raise ArgumentTypeError(f"{typed!r} is not a whole number from 1 up")
    return int(typed)


def count_or_all(typed: str) -> int | None:
    return None if typed.lower() == "all" else count(typed)


def workers(typed: str) -> int:
    return -1 if typed.lower() in ("all", "-1") else count(typed)


def size(typed: str) -> float:
    match = _SIZE.fullmatch(typed.strip())
    if match is None:
        raise ArgumentTypeError(f"{typed!r} is not a size, such as 500MB or 8GB")
    return float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower())


def regex(typed: str) -> re.Pattern[str]:
    try:
        return re.compile(typed)
    except re.error as error:
        raise ArgumentTypeError(f"{typed!r} is not a regular expression: {error}") from None


def encoding(typed: str) -> str:
    try:
        b"x".decode(typed, "ignore")
    except (LookupError, UnicodeError):
        raise ArgumentTypeError(f"there is no text encoding {typed!r}") from None
    return codecs.lookup(typed).name


def separator(typed: str) -> str:
    mark = _SEPARATORS.get(typed.lower(), typed)
    if len(mark) != 1 or mark in '"\r\n':
        raise ArgumentTypeError(f"{typed!r} is not one character, or the word tab")
    return mark


def column_weight(typed: str) -> tuple[str, float]:
    name, equals, weight = typed.rpartition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"{typed!r} is not NAME=WEIGHT, such as price=2")
    return name, distance(weight)

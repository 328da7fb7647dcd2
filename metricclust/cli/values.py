"""The values of options. Each function takes what was typed, and says what is wrong with it."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any

_SIZE = re.compile(r"(\d+(?:\.\d+)?(?:e\d+)?) ?(?:([kmgt])i?)?b?", re.IGNORECASE)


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


def count_or_auto(typed: str) -> int | str:
    return "auto" if typed.lower() == "auto" else count(typed)


def whole(typed: str) -> int:
    return 0 if typed == "0" else count(typed)


def count_or_all(typed: str) -> int | None:
    return None if typed.lower() == "all" else count(typed)


def changes(typed: str) -> list[str]:
    names = typed.lower().replace(",", " ").split()
    if not names or not {"new", "gone", "up", "down"}.issuperset(names):
        raise ArgumentTypeError(f"{typed!r} is not a list of new, gone, up and down")
    return names


def workers(typed: str) -> int:
    return -1 if typed.lower() in ("all", "-1") else count(typed)


def size(typed: str) -> float:
    match = _SIZE.fullmatch(typed.strip())
    if match is None:
        raise ArgumentTypeError(f"{typed!r} is not a size, such as 500MB or 8GB")
    return float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower())


def of_metric(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """For an option that a metric declares."""

    def parsed(typed: str) -> Any:
        try:
            return parse(typed)
        except ValueError as error:
            raise ArgumentTypeError(f"{typed!r}: {error}") from None

    return parsed

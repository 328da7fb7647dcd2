"""Which of the new events of a log is the likeliest cause of a failure.

A cause comes early, is grave, and is specific: it names a place in the source, an exception, or
what was wrong, in words that the good log lacks. What follows only gives the verdict, or advice.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LEVELS = {"FATAL": 4.0, "ERROR": 3.0, "WARN": 0.5}
#: These say that something failed, but not why.
_VAGUE_FAILURES = {"failed", "error", "fatal", "exit code", "aborted"}
_VERDICT_WORDS = frozenset(
    re.findall(
        r"\w+",
        """fail fails failed failing failure failures error errors err fatal exception exceptions
        abort aborted aborting unsuccessful warn warning warnings info build builds job step stage
        task target goal script command process run execute executing execution compile compilation
        test tests suite suites check checks passed skipped total summary result results finished
        completed ended stopped terminated marked returned exit exited exiting code status non zero
        found occurred previous due what went wrong the and for with there was were has have had not
        """,
    )
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_URL = re.compile(r"\b(?:https?|file)://\S+")
_WORD = re.compile(r"[^\W\d_]{3,}")
# `cart.py:12`, `Cart.java:[12,5]`, `cart.ts(12,5)`, `"cart.py", line 12`; but no host and port.
_SOURCE_LINE = re.compile(
    r"\w\.(?!(?:com|org|net|io|local|internal):)[A-Za-z]\w{0,5}"
    r"(?::[\[ ]?\(?\d+(?![\w.])|\(\d+[,)]|\"?,? (?:on )?line \d)"
)
_THROWN = re.compile(r"[A-Za-z](?:Exception|Error)\b|\bpanic(?::|ked\b)")
_DIAGNOSIS = re.compile(
    r"\b(?:(?:un)?expected|assert\w*|undefined|undeclared|unresolved|unknown|unsupported|missing"
    r"|incompatible|mismatched|conflicts?|duplicate|no (?:module|matching|rule))\b",
    re.IGNORECASE,
)
_ADVICE = re.compile(
    r"\b(?:re-?run|run with|try|please|hint|you (?:can|may|should)"
    r"|(?:for|get) (?:more|further|details)"
    r"|(?:to see|see the|refer to)|(?:full|complete|debug) (?:log|output|report))\b",
    re.IGNORECASE,
)
_CONSEQUENCE = re.compile(
    r"\b(?:(?:previous|earlier|prior|above) (?:error|failure)|(?:errors?|see) above)", re.IGNORECASE
)
_MILD = re.compile(r"\b(?:warn(?:ing)?|note|notice)\b|deprecat", re.IGNORECASE)
#: So much of an event is read.
_LONGEST = 2000
#: So many rare words make a line specific.
_ENOUGH_WORDS = 4
#: A line that tells of no failure may be the cause of one that comes within so many events.
_NEAR = 3


class Suspect(NamedTuple):
    """A cluster that is new or up."""

    example: str
    severity: str | None
    failure: str | None
    #: The positions of its first event and its last.
    first: int
    last: int


def scores(
    suspects: Sequence[Suspect], n_events: int, usual: Iterable[str], of_job: bool
) -> list[float | None]:
    """For suspects in the order in which they began; None for one that is routine. `usual` has a
    line of each cluster of the good log."""
    lines = list(usual)
    known = Counter(word for line in lines for word in _words(_plain(line).partition("\n")[0]))
    common = {word for word, n in known.items() if n > max(len(lines) / 10, 2)}
    ends = {each.first for each in suspects if _is_grave(each)} | {n_events}
    found: list[float | None] = []
    n_earlier = 0.0
    for each in suspects:
        text = _plain(each.example)
        line = text.partition("\n")[0]
        gravity = _gravity(each, line, any(each.last + n in ends for n in range(1, _NEAR + 1)))
        if gravity is None:
            found.append(None)
            continue
        words = _words(text) - _VERDICT_WORDS - common
        rarity = min(sum(0.5 if word in known else 1 for word in words) / _ENOUGH_WORDS, 1)
        # Warnings name places in the source too, and most builds have some.
        detail = _detail(text, each.failure) * (0.5 if gravity < 1 else 1)
        is_sequel = bool(_CONSEQUENCE.search(line) or (not detail and _ADVICE.search(line)))
        # The more of the log comes after it, the likelier it is that the job got over it.
        survived = 1 - (each.last + 1) / n_events
        if each.severity == "FATAL" and not of_job:  # A job's tools say so more lightly.
            gravity += 4 * rarity
        found.append(
            gravity + detail + 3 * rarity - 4 * is_sequel - math.log2(1 + n_earlier) - 3 * survived
        )
        n_earlier += rarity * _is_grave(each)
    return found


def _plain(event: str) -> str:
    return _URL.sub("", _COLOUR.sub("", event[:_LONGEST]))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _is_grave(suspect: Suspect) -> bool:
    return suspect.severity in ("ERROR", "FATAL")


def _gravity(suspect: Suspect, line: str, is_last_word: bool) -> float | None:
    """A linter or a compiler may give the cause without a level or a word of failure."""
    if _is_grave(suspect):
        return _LEVELS[suspect.severity or ""]
    if suspect.failure:
        return 1.5 if suspect.severity == "WARN" else 1.0
    if suspect.severity:
        return _LEVELS.get(suspect.severity)
    if is_last_word or _SOURCE_LINE.search(line):
        return _LEVELS["WARN"] if _MILD.search(line) else 1.0
    return 0.0 if _DIAGNOSIS.search(line) else None


def _detail(text: str, failure: str | None) -> float:
    """One sign of a diagnosis counts for much, and further ones for less."""
    reasons = set(failure.split(", ")) - _VAGUE_FAILURES if failure else ()
    signs = [reasons, *(sign.search(text) for sign in (_SOURCE_LINE, _THROWN, _DIAGNOSIS))]
    return (0, 2, 3, 3, 3)[sum(map(bool, signs))]

"""The values that masking keeps, because they may tell a level, an outcome or a kind of request."""

from http import HTTPStatus

import numpy as np

from metricclust._core.jit import helper
from metricclust.metrics.log import vocabulary
from metricclust.metrics.log.masking import cues as cue
from metricclust.metrics.log.masking.characters import (
    ALPHANUMERIC,
    CAPITAL,
    CLASSES,
    DIGIT,
    JOINS,
    OTHER_LETTER,
)
from metricclust.metrics.log.masking.cues import Cues, meaning

# With those of nginx, Cloudflare and Amazon's load balancers.
_IS_STATUS = np.isin(np.arange(1000), [*HTTPStatus, 444, 460, 463, 499, *range(520, 531), 561])
_SHORT_METHODS = [method + mark for method in ("GET", "PUT") for mark in ' "\t|']
_REQUESTS = np.array(
    [
        int.from_bytes(word.encode())
        for word in (*_SHORT_METHODS, "HTTP", "POST", "PATC", "DELE", "HEAD", "OPTI", "<-- ")
    ]
)
_TERMS = np.array([int.from_bytes(term.encode()) for term in vocabulary.TERMS])
_QUOTE, _SPACE, _ZERO = 34, 32, 48


@helper
def said_before(text: np.ndarray, line: int, start: int, cues: Cues) -> int:
    """What the word before `start` says, across the marks between a key and its value."""
    end = start
    while end > line and start - end < 7 and not CLASSES[text[end - 1]] & ALPHANUMERIC:
        end -= 1
    return meaning(text, end, cues) if end > line else 0


@helper
def is_kept_number(text: np.ndarray, line: int, start: int, end: int, cues: Cues) -> bool:
    """For a word that starts with a digit, and is no later part of a date or an address."""
    value = 0
    for at in range(start, end):
        if not CLASSES[text[at]] & DIGIT and not (text[at] == 120 and at == start + 1):  # 0x0
            return False
        value = min(10 * value + (text[at] - _ZERO if text[at] != 120 else 0), 1000)
    if value and end - start > 3:
        return False
    if CLASSES[text[end]] & JOINS and CLASSES[text[end + 1]] & DIGIT and not _is_whole(text, end):
        return value < 1000 and _IS_STATUS[value] and _follows_protocol(text, line, start)
    said = said_before(text, line, start, cues)
    if said & cue.FILLER:
        word = start - 1
        while word > line and text[word - 1] != _SPACE:
            word -= 1
        said = said_before(text, line, word, cues)
    if said & cue.NUMBER or (said & cue.STATUS and value < 1000 and _IS_STATUS[value]):
        return True
    if value == 0:
        return said & (cue.STATUS | cue.COUNTED) != 0 or _counts_failures(text, end, cues)
    return 100 <= value < 600 and _is_status(text, line, start, end, value)


@helper
def is_term(text: np.ndarray, start: int, end: int, cues: Cues) -> bool:
    """Whether a short word with digits is a known term, or is like `ssh2` and `eth0`. Those have
    too few variants to make many forms, and a pattern shows one that all its lines share."""
    if text[start - 1] == 47 or (CLASSES[text[end]] & JOINS and CLASSES[text[end + 1]] & DIGIT):
        return False  # A part of a path, of an id or of a version.
    code, stem = np.int64(0), 0
    for at in range(start, end):
        code = code << 8 | np.int64(text[at] | 32)
        stem |= CLASSES[text[at]] if at < end - 1 else 0
    if 3 <= end - start <= 4 and stem & OTHER_LETTER and not stem & DIGIT:
        return not meaning(text, end - 1, cues) & cue.COUNTED  # `err1` is no error.
    found = False
    for term in _TERMS:
        found |= term == code
    return found


@helper
def _follows_protocol(text: np.ndarray, line: int, start: int) -> bool:
    """As in `HTTP/1.1 503/0/12`, where timers are joined to the status."""
    at = start - 2
    while at > line and start - at < 7 and text[at] != 47:  # "/"
        at -= 1
    return at > line + 3 and text[at] == 47 and text[at - 1] == 80 and text[at - 4] == 72


@helper
def _is_whole(text: np.ndarray, point: int) -> bool:
    """Whether only zeros follow the point, as in 500.0."""
    at = point + 1
    while text[at] == _ZERO:
        at += 1
    goes_on = CLASSES[text[at]] & JOINS and CLASSES[text[at + 1]] & DIGIT
    return text[point] == 46 and not CLASSES[text[at]] & ALPHANUMERIC and not goes_on


@helper
def value_end(text: np.ndarray, key_end: int) -> int:
    """The end of the value of the key that ends here, without its closing quote; or `key_end`."""
    at = key_end + (text[key_end] == _QUOTE)
    if text[at] != 58 and text[at] != 61:  # ":" or "="
        return key_end
    at += 1 + (text[at + 1] == _SPACE)
    quoted = text[at] == _QUOTE
    at += quoted
    while text[at] >= _SPACE and text[at] != _QUOTE and text[at] != 92:
        if not quoted and text[at] in (_SPACE, 44, 59, 125):  # , ; }
            break
        at += 1
    return at


@helper
def _counts_failures(text: np.ndarray, at: int, cues: Cues) -> bool:
    """As in "0 errors" or "0 tests failed"."""
    said = 0
    for _ in range(2):
        if text[at] == _SPACE:
            at += 1
            while CLASSES[text[at]] & ALPHANUMERIC:
                at += 1
            said |= meaning(text, at, cues)
    return said & cue.COUNTED != 0


@helper
def _is_status(text: np.ndarray, line: int, start: int, end: int, value: int) -> bool:
    if text[start - 1] == _SPACE and text[start - 2] == _QUOTE:  # As in an access line.
        return True
    if not _IS_STATUS[value] or (text[start - 6] == _QUOTE and text[start - 5] == _SPACE):
        return False
    if text[end] == _SPACE and CLASSES[text[end + 1]] & CAPITAL:  # Its phrase may follow.
        return True
    if text[start - 2] == _QUOTE or text[start - 3] == _QUOTE:  # Its key has said nothing.
        return False
    code, found, at = 0, False, max(line, start - 1000)
    while text[at] and not found and at < end + 200:
        code = (code << 8 | text[at]) & 0xFFFFFFFF
        for request in _REQUESTS:
            found |= code == request
        at += 1
    return found


@helper
def idle_string_end(text: np.ndarray, line: int, quote: int, cues: Cues) -> int:
    """If this quote opens a JSON value of one word that tells nothing, its end; else 0."""
    colon = quote - 1 - (text[quote - 1] == _SPACE)
    if text[colon] != 58 or text[colon - 1] != _QUOTE or colon - 2 <= line:  # ":"
        return 0
    if meaning(text, colon - 1, cues) & cue.NAME:
        return 0
    end = quote + 1
    while _SPACE < text[end] < 128 and text[end] != _QUOTE and text[end] != 92:  # No escape.
        end += 1
        last, following = CLASSES[text[end - 1]], CLASSES[text[end]]
        ends_word = not following & ALPHANUMERIC and last & ALPHANUMERIC and not last & DIGIT
        if ends_word and meaning(text, end, cues) & cue.WORD:
            return 0
    return end if text[end] == _QUOTE and end > quote + 1 else 0


@helper
def is_prefix(text: np.ndarray, start: int, end: int) -> bool:
    """Whether a path's segment is `api` or a version, and so says nothing yet."""
    if end - start == 3 and text[start] == 97 and text[start + 1] == 112 and text[start + 2] == 105:
        return True
    return 2 <= end - start <= 3 and text[start] == 118 and CLASSES[text[start + 1]] & DIGIT != 0

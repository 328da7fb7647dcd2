"""The commonest time stamp, such as 2025-03-14 09:00:00,175, read for many texts at once."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust._core.packed import pack

# A bracket, a stamp with nine decimals, and the two characters after it.
_HEAD = itemgetter(slice(32))
_SHAPE = np.frombuffer(b"0000-00-00 00:00:00", np.uint8)
# When each month begins, in days. Within these years, a float holds every microsecond.
_FIRST_YEAR = 1970
_MONTHS = np.arange(f"{_FIRST_YEAR}-01", "2200-02", dtype="M8[M]").astype("M8[D]").astype(np.int64)


def leading_seconds(texts: Sequence[str], unless: bytes = b"") -> np.ndarray:
    """Seconds since 1970 for each text that opens with such a stamp, as `stamps.timestamp` reads
    it. NaN for any other, and for one with a byte of `unless` among its first 32 characters."""
    seconds, barred = np.full(len(texts), np.nan), np.zeros(256, np.bool_)
    barred[list(unless)] = True
    _read(*pack(list(map(_HEAD, texts))), barred, seconds)
    return seconds


@in_place
def _read(data: np.ndarray, starts: np.ndarray, barred: np.ndarray, seconds: np.ndarray) -> None:
    for row in range(len(seconds)):
        at, end = starts[row] + (data[starts[row]] == ord("[")), starts[row + 1] - 1
        if end - at <= len(_SHAPE):
            continue
        wrong = False
        for place in range(at, end):
            wrong |= barred[data[np.uint64(place)]]
        for place in range(len(_SHAPE)):
            byte, due = data[np.uint64(at + place)], _SHAPE[place]
            byte = 48 if 47 < byte < 58 else 32 if byte == ord("T") else byte
            wrong |= byte != due
        year = 100 * _two(data, at) + _two(data, at + 2)
        month, day = _two(data, at + 5), _two(data, at + 8)
        hour, minute, second = _two(data, at + 11), _two(data, at + 14), _two(data, at + 17)
        months = 12 * (year - _FIRST_YEAR) + month - 1
        if wrong or not (0 < month <= 12 and 0 <= months < len(_MONTHS) - 1):
            continue
        days = _MONTHS[months] + day - 1
        if day == 0 or days >= _MONTHS[months + 1] or hour > 23 or minute > 59 or second > 59:
            continue
        micros, unit = (((days * 24 + hour) * 60 + minute) * 60 + second) * 10**6, 10**5
        at += len(_SHAPE)
        if data[at] in (44, 46) and 47 < data[at + 1] < 58:  # "," or "."
            at += 1
            while 47 < data[at] < 58:
                micros, unit, at = micros + unit * (data[at] - 48), unit // 10, at + 1
        # After a space, a zone or AM or PM may follow.
        spaced = data[at] == 32 and at + 1 < end and data[at + 1] not in (43, 45, 65, 80)
        if spaced or data[at] in (34, 90, 93):  # A quote, "Z" or "]".
            seconds[row] = micros / 10**6


@helper
def _two(data: np.ndarray, at: int) -> int:
    return 10 * (data[at] - 48) + data[at + 1] - 48

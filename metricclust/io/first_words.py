"""The first lines that have each word, so that a sample of a log loses no rare value.

A place is a position among the words of the lines that share an example. Only places with few
different words are followed, which leaves out stamps and ids.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust._core.packed import pack

#: So many lines are marked for each word, in a place of at most so many different words.
TIMES, MOST_WORDS = 3, 100
_MOST_PLACES = 512
_MIX, _DOT, _COLON = np.uint64(0x9E3779B97F4A7C15), ord("."), ord(":")
_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() or byte in b".-_" for byte in range(256)])


class _Table(NamedTuple):
    """A hash table of examples and words with their lines, and of places with their words."""

    keys: np.ndarray
    counts: np.ndarray
    #: The time of a word's earliest line.
    earliest: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "_Table":
        return cls(np.zeros(size, np.uint64), np.zeros(size, np.uint8), np.zeros(size))


class FirstWords:
    def __init__(self, known: _Table | None = None, least: int = 1) -> None:
        self._room = 0
        self._keep(known or _Table.empty(0), least)

    def mark(self, lines: Sequence[str], examples: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Whether each line is among the first with one of its words, in order or in time."""
        (text, bounds), marks = pack(lines), np.zeros(len(lines), bool)
        rows, todo = (examples.astype(np.uint64), times.copy()), np.argsort(times, kind="stable")
        while len(todo):
            if self._room <= 0:
                self._keep(self._table, 1)
            done, self._room = _mark(text, bounds, *rows, todo, marks, self._table, self._room)
            todo = todo[done:]
        return marks

    def restarted(self) -> "FirstWords":
        """One that has seen no word, but knows the places that turned out to have many."""
        return FirstWords(self._table, MOST_WORDS + 1)

    def _keep(self, table: _Table, least: int) -> None:
        (kept,) = np.nonzero(table.counts >= least)
        size = 1 << (3 * len(kept) + 16 * _MOST_PLACES).bit_length()
        self._table, self._room = _Table.empty(size), size // 2 - len(kept)
        _copy(table, kept, self._table)


@helper
def _slot(key: np.uint64, keys: np.ndarray, counts: np.ndarray) -> int:
    """Where the key is or, if the count there is 0, where it now goes."""
    last = len(keys) - 1
    slot = np.int64((key * _MIX) >> np.uint64(32)) & last
    while counts[slot] and keys[slot] != key:
        slot = (slot + 1) & last
    keys[slot] = key
    return int(slot)


@in_place
def _copy(old: _Table, kept: np.ndarray, new: _Table) -> None:
    for at in kept:
        slot = _slot(old.keys[at], new.keys, new.counts)
        new.counts[slot], new.earliest[slot] = old.counts[at], old.earliest[at]


@in_place
def _mark(
    text: np.ndarray,
    bounds: np.ndarray,
    examples: np.ndarray,
    times: np.ndarray,
    todo: np.ndarray,
    marks: np.ndarray,
    table: _Table,
    room: int,
) -> tuple[int, int]:
    """Go on until the lines or the room run out. Returns the lines done and the room left."""
    (keys, counts, earliest), done = table, 0
    while done < len(todo) and room > 0:
        row = todo[done]
        at, end = np.uint64(bounds[row]), np.uint64(bounds[row + 1])
        place, one = examples[row] << np.uint64(32), np.uint64(1)
        own = _slot(place, keys, counts)
        if counts[own] < TIMES:  # Most examples have no more lines, and so need no places.
            room, marks[row], at = room - (counts[own] == 0), True, end
            counts[own] += 1
        for _ in range(_MOST_PLACES):
            while at < end and not _IN_WORD[text[at]]:
                at += one
            if at == end:
                break
            place += one
            word, is_time = place * _MIX, 48 <= text[at] <= 57  # Not so an address and its port.
            while at < end and (_IN_WORD[text[at]] or (is_time and text[at] == _COLON)):
                word, is_time = (word ^ np.uint64(text[at])) * _MIX, is_time & (text[at] != _DOT)
                at += one
            words = _slot(place, keys, counts)
            if counts[words] > MOST_WORDS:
                continue
            n_words = counts[words]
            counts[words] = max(n_words, 1)  # The word must not take this slot.
            lines = _slot(word, keys, counts)
            if counts[lines] == 0:
                room, counts[words] = room - 1 - (n_words == 0), n_words + 1
            if counts[lines] == 0 or times[row] < earliest[lines]:
                counts[lines], earliest[lines] = 0, times[row]
            if counts[lines] < TIMES:
                marks[row] = True
                counts[lines] += 1
        done += 1
    return done, room

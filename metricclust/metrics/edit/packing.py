"""Sequences end to end as small numbers, which is how kernels read them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.jit import in_place
from metricclust._core.packed import LINE_FEED, PackedTexts, gathered, read_only
from metricclust._core.tally import unique

#: Codes of no meaning follow the last sequence, so that kernels can read so many at once.
PADDING = 32
_ASCII = {chr(code): code for code in range(128)}
_POINTS = 0x110000
_SLICE = 1 << 11


class PackedSequences(NamedTuple):
    codes: np.ndarray
    lengths: np.ndarray
    #: The code of each symbol. In text, ASCII keeps its own.
    symbols: dict[Any, int]
    is_text: bool

    def offsets(self) -> np.ndarray:
        offsets = np.zeros(len(self.lengths) + 1, np.int64)
        np.cumsum(self.lengths, out=offsets[1:])
        return offsets

    def emptied(self) -> "PackedSequences":
        """No sequences, but the same codes for their symbols."""
        return self._replace(codes=self.codes[-PADDING:], lengths=self.lengths[:0])


class ByLength(NamedTuple):
    """Some of a space's sequences by rising length, in groups of one length."""

    positions: np.ndarray
    codes: np.ndarray
    offsets: np.ndarray
    #: Each group's length, and its first sequence; at the end, the number of sequences.
    length: np.ndarray
    first: np.ndarray


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def pack(keys: Sequence[Any], before: PackedSequences | None = None) -> PackedSequences:
    """Strings or sequences of tokens, after those that were packed `before`."""
    is_text = before is None or before.is_text
    if is_text and isinstance(keys, PackedTexts) and keys.are_lines():
        symbols = dict(before.symbols if before else _ASCII)
        codes, lengths = _line_codes(keys, symbols)
    else:
        text, lengths = _joined(keys)
        is_text = is_text and text is not None
        symbols = dict(before.symbols if before else _ASCII if is_text else {})
        codes = _text_codes(text or "", symbols) if is_text else _token_codes(keys, symbols)
        codes = np.append(codes, np.zeros(PADDING, np.uint8))
    if before:
        codes, lengths = (
            np.append(before.codes[:-PADDING], codes),
            np.append(before.lengths, lengths),
        )
    return PackedSequences(codes, lengths, symbols, is_text)


def _joined(keys: Sequence[Any]) -> tuple[str | None, np.ndarray]:
    """The keys as one text, unless some have other tokens than strings; and their lengths."""
    lengths, texts, is_text = np.empty(len(keys), np.int64), [], True
    for at in range(0, len(keys), _SLICE):  # Each key is fetched from memory only once.
        some = keys[at : at + _SLICE]
        try:
            texts.append("".join(some))
        except TypeError:
            is_text = False
        lengths[at : at + _SLICE] = np.fromiter(map(len, some), np.int64, len(some))
    return "".join(texts) if is_text else None, lengths


def _line_codes(lines: PackedTexts, symbols: dict[Any, int]) -> tuple[np.ndarray, np.ndarray]:
    data, lengths = read_only(lines.data), np.empty(len(lines), np.int64)
    table, nothing = np.zeros(_POINTS, np.uint32), np.empty(0, np.uint8)
    if data.max(initial=0) > 127:
        _decode(data, table, nothing, lengths)
        used = np.flatnonzero(table).tolist()
        table[used] = [symbols.setdefault(chr(point), len(symbols)) for point in used]
    codes = np.zeros(len(data) + PADDING, _code_type(symbols))
    return codes[: _decode(data, table, codes, lengths) + PADDING], lengths


@in_place
def _decode(data: np.ndarray, table: np.ndarray, codes: np.ndarray, lengths: np.ndarray) -> int:
    """The codes of lines of valid UTF-8, by a `table` of the code points beyond ASCII. Without room
    for `codes`, it only marks those in the table. Returns how many there are."""
    at = to = start = line = 0
    while at < len(data):
        code = np.uint32(data[np.uint64(at)])
        at += 1
        if code == LINE_FEED:
            lengths[line] = to - start
            start, line = to, line + 1
            continue
        if code > 127:
            more = 1 + int(code >= 0xE0) + int(code >= 0xF0)
            point = code & (0x3F >> more)
            for byte in range(at, at + more):
                point = point << 6 | data[np.uint64(byte)] & 0x3F
            at += more
            table[point] |= len(codes) == 0
            code = table[point]
        if len(codes):
            codes[np.uint64(to)] = code
        to += 1
    return to


def _code_type(symbols: dict[Any, int]) -> np.dtype:
    return np.min_scalar_type(max(len(symbols) - 1, 0))


def _token_codes(keys: Sequence[Any], symbols: dict[Any, int]) -> np.ndarray:
    for token in dict.fromkeys(chain.from_iterable(keys)):
        symbols.setdefault(token, len(symbols))
    return np.fromiter(map(symbols.__getitem__, chain.from_iterable(keys)), _code_type(symbols))


def _text_codes(text: str, symbols: dict[Any, int]) -> np.ndarray:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    points = code_points(text)
    (beyond,) = np.nonzero(points > 127)
    used, table = unique(points[beyond]).tolist(), np.empty(points.max() + 1, np.uint32)
    table[used] = [symbols.setdefault(chr(point), len(symbols)) for point in used]
    codes: np.ndarray = points.astype(_code_type(symbols))
    codes[beyond] = table[points[beyond]]
    return codes


def by_length(codes: np.ndarray, offsets: np.ndarray, positions: np.ndarray) -> ByLength:
    starts = offsets.take(positions)
    lengths = offsets[1:].take(positions) - starts
    order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max())), kind="stable")
    sizes = np.bincount(lengths)
    (length,) = np.nonzero(sizes)
    copied, ends = gathered(codes, starts.take(order), np.repeat(length, sizes[length]))
    first = np.append(0, np.cumsum(sizes[length]))
    return ByLength(positions.take(order).astype(np.int32, copy=False), copied, ends, length, first)

"""Bit signatures that prove two sequences far apart without aligning them.

One edit removes at most one (symbol, nth occurrence), and at most q of the q-grams. So the bits
that one signature has and the other lacks bound the distance from below, however many features
share a bit.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64
from numba.core import cgutils

from metricclust._core.jit import in_place, intrinsic
from metricclust.metrics.edit.levenshtein import WORD
from metricclust.metrics.edit.packing import ByLength

#: Signatures that `passing` tests at once. Arrays of them are padded by as many.
LANES = 16
MIX = 0x2545F4914F6CDD1D


class Signed(NamedTuple):
    """The fields of `ByLength`, and the signatures."""

    positions: np.ndarray
    codes: np.ndarray
    offsets: np.ndarray
    length: np.ndarray
    first: np.ndarray
    signatures: np.ndarray
    #: These two are only for the sequences longer than a word, which come last.
    grams: np.ndarray
    gram_counts: np.ndarray
    #: How they were made.
    bits: np.ndarray
    q: int


def signed(side: ByLength, like: Signed | None = None) -> Signed:
    """With the signatures that suit these sequences, or that can be compared with those."""
    long = side.offsets[side.first[np.searchsorted(side.length, WORD, "right")] :]
    if like is None:
        bits = _choose_bits(side.codes, side.offsets)
        q = 6 if np.count_nonzero(np.bincount(side.codes[-4096:])) < 16 else 3
        usual = np.median(np.diff(long)) if len(long) > 1 else 1
        words = int(np.clip(2 ** np.ceil(np.log2(usual / 8)), 8, 64))
    else:
        bits, q, words = like.bits, like.q, like.grams.shape[1]
    short = sign(side.codes, side.offsets, 1, bits, False)
    return Signed(*side, short, *_gram_sets(side.codes, long, q, words), bits, q)


@intrinsic
def passing(_context: Any, signatures: Any, at: Any, mine: Any, lost: Any, gained: Any) -> Any:
    """A bit for each of `LANES` signatures from `at` that lacks at most `lost` of `mine`'s bits
    and adds at most `gained`. LLVM maps the vectors to whatever this processor has."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        vector = ir.VectorType(word, LANES)
        kind = ir.FunctionType(vector, [vector])
        count = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{LANES}i64")

        def spread(value: Any) -> Any:
            first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        def few(has: Any, lacks: Any, most: Any) -> Any:
            extra = builder.and_(has, builder.xor(lacks, spread(word(-1))))
            return builder.icmp_signed("<=", builder.call(count, [extra]), spread(most))

        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())
        theirs, ours = builder.load(address, align=8, typ=vector), spread(args[2])
        both = builder.and_(few(ours, theirs, args[3]), few(theirs, ours, args[4]))
        return builder.zext(builder.bitcast(both, ir.IntType(LANES)), word)

    return int64(signatures, int64, int64, int64, int64), build


def _choose_bits(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The bit for each (symbol, nth occurrence), dealt out so that all bits are about as useful."""
    step = max(len(offsets) // 4096, 1)
    counts = np.zeros(1 << 16, np.int64)
    sign(codes, offsets, step, counts, True)
    (used,) = np.nonzero(counts)
    share = counts[used] / -(-(len(offsets) - 1) // step)
    # What nearly every sequence has would only blind its bit.
    used = used[share < 0.9][np.argsort(-(share * (1 - share))[share < 0.9], kind="stable")]
    turn = np.arange(len(used)) % 128
    bits = np.where(counts, 0, 1 << (np.arange(len(counts)) * 37 % 61))
    bits[used] = 1 << np.minimum(turn, 127 - turn)
    return bits


def sign(
    codes: np.ndarray, offsets: np.ndarray, step: int, table: np.ndarray, count: bool
) -> np.ndarray:
    """The signature of every `step`th sequence by the bits in `table`; or count into `table`."""
    signatures = np.zeros((len(offsets) - 1) // step + 1 + LANES, np.int64)
    _sign(codes, offsets, step, table, count, np.zeros(256, np.int64), signatures)
    return signatures


@in_place
def _sign(
    codes: np.ndarray,
    offsets: np.ndarray,
    step: int,
    table: np.ndarray,
    count: bool,
    seen: np.ndarray,
    signatures: np.ndarray,
) -> None:
    for k in range(0, len(offsets) - 1, step):
        signature = 0
        start, stop = np.uint64(offsets[k]), np.uint64(offsets[k + 1])
        for at in range(start, stop):
            symbol = np.uint8(codes[at])
            if seen[symbol] < 256:
                feature = np.uint16(seen[symbol] << 8 | symbol)
                seen[symbol] += 1
                signature |= table[feature]
                if count:
                    table[feature] += 1
        for at in range(start, stop):
            seen[np.uint8(codes[at])] = 0
        signatures[k // step] = signature


def _gram_sets(
    codes: np.ndarray, offsets: np.ndarray, q: int, words: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each sequence, a set of hashed q-grams, and the number of bits in it."""
    grams = np.zeros((len(offsets) - 1, words), np.int64)
    if len(grams):
        _add_grams(codes, offsets, q, grams)
    return grams, np.bitwise_count(grams.view(np.uint64)).sum(axis=1, dtype=np.int64)


@in_place
def _add_grams(codes: np.ndarray, offsets: np.ndarray, q: int, grams: np.ndarray) -> None:
    shift = -(-64 // q)  # After q symbols, one has left the word.
    for k in range(len(grams)):
        gram = 0
        for at in range(offsets[k + 1] - offsets[k]):
            gram = (gram << shift) + codes[np.uint64(offsets[k] + at)]
            bit = ((gram ^ gram >> 29) * MIX >> 40) & (grams.shape[1] * 64 - 1)
            grams[k, np.uint64(bit >> 6)] |= (at >= q - 1) << (bit & 63)

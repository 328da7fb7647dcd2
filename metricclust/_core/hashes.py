"""The XXH3 hashes of packed texts. The library takes one Python object a call, which for a million
names costs more than all their hashing, so the usual lengths are hashed here.

Source: the xxHash specification, version 0.2.0, with seed 0 and the default secret.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from xxhash import xxh3_64_intdigest

from metricclust._core.jit import helper, in_place, intrinsic
from metricclust._core.packed import PackedTexts, read_only

_SHORTEST, _LONGEST = 4, 32
_SECRET = np.frombuffer(
    bytes.fromhex(
        "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671f"
        "cb79e64eccc0e578825ad07dccff7221b8084674f743248e"
    ),
    "<u8",
)
_PRIME, _MIX_1, _MIX_2 = map(
    np.uint64, (0x9E3779B185EBCA87, 0x165667919E3779F9, 0x9FB21C651E98DF25)
)


def xxh3(texts: PackedTexts) -> np.ndarray:
    hashes, lengths = np.empty(len(texts), np.uint64), np.diff(texts.starts) - 1
    _hash_all(read_only(texts.data), texts.starts, hashes)
    (others,) = np.nonzero((lengths < _SHORTEST) | (lengths > _LONGEST))
    spans = map(slice, texts.starts[others].tolist(), (texts.starts[others + 1] - 1).tolist())
    hashes[others] = list(map(xxh3_64_intdigest, map(texts.data.data.__getitem__, spans)))
    return hashes


@in_place
def _hash_all(data: np.ndarray, starts: np.ndarray, hashes: np.ndarray) -> None:
    u = np.uint64
    for k in range(len(hashes)):
        start, end = starts[k], starts[k + 1] - 1
        length = u(end - start)
        if length < _SHORTEST or length > _LONGEST:
            continue
        if length <= 8:
            code = _read(data, start, 4) << u(32) | _read(data, end - 4, 4)
            code ^= _SECRET[1] ^ _SECRET[2]
            code ^= (code << u(49) | code >> u(15)) ^ (code << u(24) | code >> u(40))
            code *= _MIX_2
            code = (code ^ ((code >> u(35)) + length)) * _MIX_2
            hashes[k] = code ^ code >> u(28)
            continue
        first, last = _read(data, start, 8), _read(data, end - 8, 8)
        if length <= 16:
            first, last = first ^ _SECRET[3] ^ _SECRET[4], last ^ _SECRET[5] ^ _SECRET[6]
            code = length + _bytes_swapped(first) + last + _folded_product(first, last)
        else:
            code = length * _PRIME
            code += _folded_product(first ^ _SECRET[0], _read(data, start + 8, 8) ^ _SECRET[1])
            code += _folded_product(_read(data, end - 16, 8) ^ _SECRET[2], last ^ _SECRET[3])
        code = (code ^ code >> u(37)) * _MIX_1
        hashes[k] = code ^ code >> u(32)


@helper
def _read(data: np.ndarray, at: int, n_bytes: int) -> Any:
    word = np.uint64(0)
    for byte in range(n_bytes):
        word |= np.uint64(data[np.uint64(at + byte)]) << np.uint64(8 * byte)
    return word


@intrinsic
def _bytes_swapped(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, args: builder.bswap(args[0])


@intrinsic
def _folded_product(_context: Any, a: Any, b: Any) -> Any:
    """The two words of the product, XORed."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(word, wide) for word in args))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), args[0].type)

    return a(a, b), build

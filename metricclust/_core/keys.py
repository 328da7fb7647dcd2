"""Keys: plain values that stand for items, to find duplicates and to fix one order."""

from collections.abc import Sequence
from functools import lru_cache
from operator import is_
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from metricclust._core.hashes import xxh3
from metricclust._core.items import Row, paced
from metricclust._core.packed import PackedTexts
from metricclust._core.tally import unique


class _NaN(float):
    def __reduce__(self) -> str:
        return "NAN"


#: Tuples with a NaN are equal only if it is the same object. This one stays so when pickled.
NAN = _NaN("nan")
_SCALARS = frozenset({str, bytes, int, float, bool, type(None), _NaN})


def one_nan(key: Any) -> Any:
    """The key with `NAN` for each NaN in it."""
    if isinstance(key, tuple | frozenset):
        parts = list(map(one_nan, key))
        if all(map(is_, parts, key)):
            return key
        return getattr(key, "_make", type(key))(parts)
    return NAN if isinstance(key, float | np.floating) and key != key else key


def is_key(value: Any) -> bool:
    """Strings, bytes, numbers, and tuples or frozen sets of them.

    Most subclasses are not keys, as they may hold more than their value shows.
    """
    kind = type(value)
    if kind in _SCALARS or issubclass(kind, np.integer | np.floating | np.bool_ | np.str_):
        return True
    named = issubclass(kind, Row) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    if named or kind in (tuple, frozenset):
        return _SCALARS.issuperset(map(type, value)) or all(map(is_key, value))
    return False


def all_keys(values: Sequence[Any]) -> bool:
    if isinstance(values, PackedTexts):
        return True
    return _SCALARS.issuperset(map(type, paced(values))) or all(map(is_key, values))


def as_keys(values: Sequence[Any]) -> Sequence[Any] | None:
    """The values, with a key in place of each NumPy array; None if any other is no key.

    An array cannot be hashed, and a metric must still get it as it was given.
    """
    if all_keys(values):
        return values
    if not all(_is_plain_array(value) or is_key(value) for value in values):
        return None
    return [_array_key(value) if type(value) is np.ndarray else value for value in values]


def hashable(items: Sequence[Any]) -> Sequence[Any]:
    """For the items of one file, which are all arrays or else can be hashed as they are."""
    return list(map(_array_key, items)) if items and type(items[0]) is np.ndarray else items


def _is_plain_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "biufcmMSU"


def _array_key(array: np.ndarray) -> bytes:
    cells = array + 0.0 if array.dtype.kind in "fc" else array  # -0.0 is 0.0.
    return _array_header(cells.dtype, cells.shape) + cells.tobytes()


@lru_cache(1024)
def _array_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    return b"\x93NUMPY" + f"{dtype.str}{shape}".encode()


def key_bytes(key: Any) -> bytes:
    """The same bytes for equal keys, on every machine and in every process."""
    if isinstance(key, str):
        return key.encode("utf-8", "surrogatepass")
    key = _array_key(key) if type(key) is np.ndarray else key
    # No UTF-8 text starts with either of these bytes.
    return b"\xfe" + key if isinstance(key, bytes) else b"\xff" + key_bytes(_spell(key))


def _spell(key: Any) -> str:
    if type(key) is float and not key.is_integer():  # These two are the usual cells.
        return repr(key)
    if type(key) is int:
        return hex(key)
    if isinstance(key, str):
        return f"{len(key)}:{key}"
    if isinstance(key, tuple):
        return f"({','.join(map(_spell, key))})"
    if isinstance(key, frozenset):
        return f"{{{','.join(sorted(map(_spell, key)))}}}"
    if isinstance(key, bytes):
        return f"b{key.hex()}"
    if isinstance(key, float | np.floating) and not float(key).is_integer():
        return repr(float(key))
    return "none" if key is None else hex(int(key))


def key_hashes(keys: Sequence[Any]) -> np.ndarray:
    """A fixed hash of each key's bytes."""
    if isinstance(keys, PackedTexts):
        return xxh3(keys)
    try:
        return _hashes(map(str.encode, paced(keys)), len(keys))
    except (TypeError, UnicodeEncodeError):
        return _hashes(map(key_bytes, keys), len(keys))


def canonical_order(
    keys: Sequence[Any], weights: np.ndarray, hashes: np.ndarray | None = None
) -> np.ndarray:
    """Positions by falling weight, then by `key_hashes`, then by the bytes."""
    known = key_hashes(keys) if hashes is None else hashes
    order, tied = roughly_sorted(known)
    order[tied] = sorted(order[tied], key=lambda at: (known[at], key_bytes(keys[at])))
    alike = weights.min(initial=1) == weights.max(initial=1)
    return order if alike else order[np.argsort(-weights[order], kind="stable")]


def roughly_sorted(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions by their hash's leading bits, and the places in that order at which those tie.

    The positions ride in the other bits, as `sort` is several times quicker than `argsort`.
    """
    bits = len(hashes).bit_length()
    packed = hashes >> bits << bits
    packed |= np.arange(len(hashes), dtype=hashes.dtype)
    packed.sort()
    (same,) = np.nonzero(packed[1:] ^ packed[:-1] < 1 << bits)
    packed &= (1 << bits) - 1
    return packed.view(np.int64), unique(same, same + 1)


def _hashes(spelled: Any, count: int) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, spelled), np.uint64, count)

"""Many texts as one array of bytes, for compiled loops."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Packed(NamedTuple):
    """Texts in UTF-8, each with a zero byte after it."""

    data: np.ndarray
    #: Where each text starts, and where one more would.
    starts: np.ndarray


def pack(texts: Sequence[str], errors: str = "surrogatepass") -> Packed:
    data = np.frombuffer("\0".join([*texts, ""]).encode(errors=errors), np.uint8)
    ends = np.flatnonzero(data == 0) + 1
    if len(ends) > len(texts):  # Some hold a zero themselves.
        ends = np.cumsum([len(text.encode(errors=errors)) + 1 for text in texts])
    return Packed(data, np.append(0, ends))

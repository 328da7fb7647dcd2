"""Matrix products for tasks that already run on threads of their own."""

import threading
from contextlib import ExitStack
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_lock, _limit, _running = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


def products(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """`rows @ cols.T` on the calling thread alone.

    BLAS has one setting for the process, so the first product limits it and the last restores it.
    """
    global _running
    with _lock:
        if not _running:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _running += 1
    try:
        return rows @ cols.T
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _limit.close()

"""Distances on disk, in SQLite. Each row is a batch that names its own items and has a checksum,
so damage to one row cannot change the meaning of another."""

import json
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from metricclust._core.errors import InputError
from metricclust._core.wording import note
from metricclust.engine.known.identity import identify

DIGEST = 16
_APPLICATION = int.from_bytes(b"mcpd")
_PAIR = np.dtype([("left", "<u4"), ("right", "<u4"), ("value", "<f8")])
_TABLES = f"""
    PRAGMA application_id = {_APPLICATION};
    CREATE TABLE IF NOT EXISTS function (identity BLOB, checksum BLOB);
    CREATE TABLE IF NOT EXISTS batches (items BLOB, pairs BLOB, checksum BLOB);
"""


class CachedPairs(NamedTuple):
    """The digests of some items, and distances between places among those."""

    items: list[bytes]
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray


class Cache:
    """A file that cannot be read or written costs only the time to compute its distances."""

    def __init__(self, path: str, function: Any) -> None:
        self.path, self._function, self._identity = path, function, identify(function)
        #: The values that the function sees, and that are not as they were for this file.
        self.changed: list[str] = []
        self._is_signed, self._is_off = False, False
        try:
            self._file = sqlite3.connect(os.path.abspath(path), 60, check_same_thread=False)
        except sqlite3.Error as error:
            raise InputError(f"cannot open the cache {path}: {error}") from None
        weakref.finalize(self, self._file.close)
        try:
            self._open()
        except (sqlite3.Error, UnicodeError) as error:
            self._give_up(error)

    def _open(self) -> None:
        (application,) = self._file.execute("PRAGMA application_id").fetchone()
        if application != _APPLICATION and os.path.getsize(self.path):
            raise InputError(f"{self.path} is a database, but no cache of distances")
        self._file.executescript(f"PRAGMA synchronous = OFF; {_TABLES}")
        for identity, checksum in self._file.execute("SELECT * FROM function").fetchall():
            if isinstance(identity, bytes) and checksum == xxh3_128_digest(identity):
                code, values = json.loads(identity)
                if code != self._identity.code:
                    raise self.refusal("its code has changed")
                now = self._identity.values
                self.changed += [name for name, was in values.items() if now.get(name) != was]
                self._is_signed = True
        if not self._is_signed:  # Nothing then tells whose distances these are.
            with self._file:
                self._file.execute("DELETE FROM batches")

    def refusal(self, reason: str) -> InputError:
        return InputError(
            f"the cache {self.path} holds the distances of another function: {reason}. "
            "Name another file, or delete this one"
        )

    def _checksum(self, items: bytes, pairs: bytes) -> bytes:
        return xxh3_128_digest(f"{self._identity.code}{len(items)}".encode() + items + pairs)

    def batches(self) -> Iterator[CachedPairs]:
        try:
            rows = () if self._is_off else self._file.execute("SELECT * FROM batches")
            for items, pairs, checksum in rows:
                if type(items) is type(pairs) is bytes and checksum == self._checksum(items, pairs):
                    found = np.frombuffer(pairs, _PAIR)
                    digests = [items[at : at + DIGEST] for at in range(0, len(items), DIGEST)]
                    yield CachedPairs(digests, found["left"], found["right"], found["value"])
        except (sqlite3.Error, UnicodeError, ValueError) as error:
            self._give_up(error)

    def add(self, batch: CachedPairs) -> None:
        if self._is_off:
            return
        items, pairs = b"".join(batch.items), np.rec.fromarrays(batch[1:], _PAIR).tobytes()
        try:
            with self._file:
                if not self._is_signed:
                    self._sign()
                row = items, pairs, self._checksum(items, pairs)
                self._file.execute("INSERT INTO batches VALUES (?, ?, ?)", row)
        except sqlite3.Error as error:
            self._give_up(error)

    def _sign(self) -> None:
        """A value that the first calls have changed, such as a counter, is no setting."""
        now, (code, values) = identify(self._function).values, self._identity
        settings = {name: was for name, was in values.items() if now.get(name) == was}
        identity = json.dumps([code, settings]).encode()
        row = identity, xxh3_128_digest(identity)
        self._file.execute("INSERT INTO function VALUES (?, ?)", row)
        self._is_signed = True

    def _give_up(self, error: Exception) -> None:
        self._is_off = True
        with suppress(sqlite3.Error):
            self._file.close()
        note(f"going on without the cache {self.path} ({error}); delete it to start a new one")

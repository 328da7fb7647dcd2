"""A model without credentials, which still gives its rows the labels that they had.

A leader whose key depends on a credential gets the key of its redacted example, and new items are
then redacted in the same way. Where that would make leaders of different clusters equal, the marker
gets a tag of a few bits of the item's hash.
"""

import string
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
from xxhash import xxh3_64_intdigest

from metricclust._core.credentials import MARKER, Credentials, Redactor
from metricclust._core.keys import as_keys, key_bytes
from metricclust._core.text import as_text
from metricclust.metrics.protocol import TEXT, Metric

#: Each letter of a tag is four bits. None is a hexadecimal digit, which a metric might mask.
_LETTERS, _LONGEST_TAG = "ghijklmnopqrstuv", 3
_SHIFT = str.maketrans(
    string.ascii_letters + "123456789",
    "".join(s[1:] + s[0] for s in (string.ascii_lowercase, string.ascii_uppercase, "123456789")),
)


@attrs.frozen
class Redaction:
    credentials: Credentials = attrs.Factory(Credentials)
    #: The letters in each marker's tag; None while no key has been changed.
    tag: int | None = attrs.field(
        default=None, validator=attrs.validators.in_((None, *range(_LONGEST_TAG + 1)))
    )

    def held(self, metric: Metric, items: Sequence[Any]) -> dict[int, Any]:
        """By position, the items that hold a credential."""
        rows = self.credentials.suspects(items).tolist()
        return {
            at: items[at] for at in rows if self._with(metric, items[at], _shifted) is not items[at]
        }

    def marked(self, metric: Metric, items: Sequence[Any], tag: int) -> list[Any]:
        forms = as_keys(metric.fold(items)) if tag else None
        hashes = (xxh3_64_intdigest(key_bytes(form)) for form in forms or map(as_text, items))
        tags = ("".join(_LETTERS[code >> 4 * at & 15] for at in range(tag)) for code in hashes)
        markers = (partial(_constant, f"{MARKER}_{own}".rstrip("_")) for own in tags)
        return list(map(partial(self._with, metric), items, markers))

    def sensitive(self, metric: Metric, items: Sequence[Any]) -> np.ndarray:
        """Whether each item's key would differ with other credentials of the same shape."""
        if metric.closed:
            return np.zeros(len(items), bool)
        others = [self._with(metric, item, _shifted) for item in items]
        ours, theirs = (as_keys(keys_of(metric, each)) for each in (items, others))
        if ours is None or theirs is None:
            return np.ones(len(items), bool)
        return np.array([a != b for a, b in zip(ours, theirs, strict=True)], bool)

    def _with(self, metric: Metric, item: Any, by: Any) -> Any:
        """A user's own objects are searched as the plain data that would be saved."""
        if isinstance(item, str | bytes | tuple | list | dict | set | frozenset):
            return self.credentials.replaced(item, by)
        changed = self.credentials.replaced(data := metric.encode(item), by)
        return item if changed is data else metric.decode(changed)

    def applied(
        self,
        metric: Metric,
        items: Sequence[Any],
        keys: Sequence[Any],
        examples: list[Any],
        labels: np.ndarray,
    ) -> tuple["Redaction", Metric, Sequence[Any], list[Any]]:
        """A metric that has learned from `items`, and its leaders, without credentials."""
        if not (held := self.held(metric, items)):
            return self, metric, keys, examples
        clean = metric
        if self.sensitive(metric, list(held.values())).any():
            redactor = Redactor(self.credentials)
            public = redactor([metric.encode(item) for item in items])
            clean = _scrubbed(metric, redactor.scrubber(public))
        if not (held := self.held(metric, examples)):
            return self, clean, keys, examples
        rows, raw = np.array(list(held)), list(held.values())
        sensitive, trials = self.sensitive(metric, raw), []
        for tag in range(_LONGEST_TAG + 1) if self.tag is None else [self.tag]:
            marked = self.marked(metric, raw, tag)
            fresh = keys_of(
                clean, [item for item, own in zip(marked, sensitive, strict=True) if own]
            )
            new = _put(keys, rows[sensitive], fresh)
            trials.append((_n_confused(new, labels) if fresh else 0, tag, new, marked))
            if not trials[-1][0]:
                break
        _, tag, keys, marked = min(trials, key=lambda trial: trial[:2])
        done = attrs.evolve(self, tag=tag) if sensitive.any() else self
        return done, clean, keys, _put(examples, rows, marked)


def keys_of(metric: Metric, items: Sequence[Any]) -> Sequence[Any]:
    return metric.prepare(metric.fold(items)) if items else []


def _scrubbed(metric: Metric, scrub: Callable[[Any], Any]) -> Metric:
    """With the users' text that it has learned put through a function of plain data."""
    fields = attrs.fields(type(metric)) if attrs.has(type(metric)) else ()  # type: ignore[arg-type]
    learned = {f.alias: scrub(getattr(metric, f.name)) for f in fields if f.metadata == TEXT}
    metric = attrs.evolve(metric, **learned) if learned else metric  # type: ignore[misc]
    return metric if (state := metric.state()) is None else metric.restore(scrub(state))


def _shifted(credential: str) -> str:
    """Another credential of the same shape."""
    shifted = credential.translate(_SHIFT)
    return shifted if shifted != credential else f"{credential}1"


def _constant(marker: str, _credential: str) -> str:
    return marker


def _put(values: Sequence[Any], rows: np.ndarray, new: Sequence[Any]) -> list[Any]:
    changed = dict(zip(rows.tolist(), new, strict=True))
    return [changed.get(at, value) for at, value in enumerate(values)]


def _n_confused(keys: Sequence[Any], labels: np.ndarray) -> int:
    """How many more labels the keys have than one each."""
    hashable = as_keys(keys) or []
    return len(set(zip(hashable, labels.tolist(), strict=False))) - len(set(hashable))

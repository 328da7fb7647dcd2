"""What a person decided, as a model keeps it. `deciding` turns that into labels."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.credentials import MARKER, Redactor
from metricclust._core.spellings import Spellings
from metricclust.engine.model.redaction import Redaction
from metricclust.engine.model.variants import identities, variants
from metricclust.metrics.protocol import Metric

#: In place of a group: it follows the nearest that has one, or it stays in its computed cluster.
FREE, STAYS = -2, -1


class Pin(NamedTuple):
    """A row of a mapping that was edited, or that is in one cluster with such a row."""

    variant: str
    canonical: str
    edited: bool
    #: The pins of one group are one cluster, and no other group is in it.
    group: int


@attrs.frozen(eq=False, slots=False)
class Decisions:
    pins: tuple[Pin, ...]
    #: By group; empty for one without a name.
    names: tuple[str, ...]
    #: By leader: its group, its label before any decision, and the leader that it was split from,
    #: or -1. Leaders that a watch has added lie past their end.
    groups: np.ndarray
    computed: np.ndarray
    origins: np.ndarray
    #: The items of the variants that have not been redacted yet; None if the data had none.
    items: Mapping[str, Any] = attrs.Factory(dict)

    @classmethod
    def of(
        cls,
        pins: tuple[Pin, ...],
        names: tuple[str, ...],
        items: Mapping[str, Any],
        computed: np.ndarray,
        earlier: "Decisions | None",
    ) -> "Decisions":
        """No leader has a group yet. Those that `earlier` ones split off stay leaders."""
        origins = earlier.over(computed).origins if earlier else np.full(len(computed), -1)
        return cls(pins, names, np.full(len(computed), FREE), computed, origins, items)

    def over(self, labels: np.ndarray) -> "Decisions":
        """For all the leaders that have these labels."""
        if not len(more := labels[len(self.groups) :]):
            return self
        own = self.computed.max(initial=-1) + 1 + np.unique(more, return_inverse=True)[1]
        return attrs.evolve(
            self,
            groups=np.append(self.groups, np.full(len(more), FREE)),
            computed=np.append(self.computed, own),
            origins=np.append(self.origins, np.full(len(more), -1)),
        )

    def reordered(self, order: np.ndarray, place: np.ndarray) -> "Decisions":
        """With new leaders after the old ones, and then all in this order."""
        grown = self.over(order)
        origins = np.append(place, -1)[grown.origins[order]]
        return attrs.evolve(grown, groups=grown.groups[order], origins=origins)

    @cached_property
    def _by_identity(self) -> dict[Hashable, int]:
        return {}

    def groups_of(self, metric: Metric, redaction: Redaction, items: Sequence[Any]) -> np.ndarray:
        """The group that each item is pinned to, or FREE."""
        if not (known := self._by_identity):
            own = identities(metric, [pin.variant for pin in self.pins])
            known |= zip(own, (pin.group for pin in self.pins), strict=True)

        def look_up(some: Sequence[Any]) -> np.ndarray:
            found = identities(metric, variants(metric, some))
            return np.array([known.get(each, FREE) for each in found], np.int64)

        groups = look_up(items)
        if held := {
            at: it for at, it in redaction.held(metric, items).items() if groups[at] == FREE
        }:
            groups[list(held)] = look_up(
                redaction.marked(metric, [*held.values()], redaction.tag or 0)
            )
        return groups

    def mapping(self) -> Spellings:
        found = Spellings({pin.variant: pin.canonical for pin in self.pins})
        found.automatic = {pin.variant: pin.canonical for pin in self.pins if not pin.edited}
        return found

    def redacted(self, metric: Metric, redaction: Redaction, seen: Sequence[Any]) -> "Decisions":
        """Without credentials. `seen` are the model's items, as they were given."""
        redactor, raw = Redactor(redaction.credentials), list(self.items.items())
        present = [(text, item) for text, item in raw if item is not None]
        known = [*seen, *(item for _, item in present)]
        public = redactor([metric.encode(item) for item in known])
        scrub = redactor.scrubber(public)
        held = redaction.held(metric, [item for _, item in present])
        marked = variants(metric, redaction.marked(metric, [*held.values()], redaction.tag or 0))
        texts = dict(zip((present[at][0] for at in held), marked, strict=True))
        # Only its column may show that a cell is a credential, and an absent row has no columns.
        has_secret_cells = bool(redactor.found) and not all(isinstance(it, str) for it in known)
        unsafe = {text for text, item in raw if item is None and has_secret_cells}
        safe = {pin.variant for pin in self.pins} - unsafe

        def text(of: str) -> str:
            return str(redactor.credentials.replaced(texts.get(of, of), lambda _: MARKER))

        def canonical(pin: Pin) -> str:
            if pin.canonical in safe:
                return text(pin.canonical)
            return f"group {pin.group}" if pin.canonical in unsafe else scrub(pin.canonical)

        pins = tuple(
            Pin(text(pin.variant), canonical(pin), *pin[2:])
            for pin in self.pins
            if pin.variant in safe
        )
        return attrs.evolve(self, pins=pins, names=tuple(map(scrub, self.names)), items={})

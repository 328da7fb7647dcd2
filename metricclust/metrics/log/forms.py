"""From events to forms: out of their envelopes, down to the lines that decide, and masked."""

import re
from collections.abc import Sequence
from operator import ne
from typing import Any

import numpy as np

from metricclust.metrics.log import envelopes, fields, masking, outcomes, records, traces
from metricclust.metrics.log.cues import Cues
from metricclust.metrics.log.levels import find_severity
from metricclust.metrics.log.patterns import MASK
from metricclust.metrics.protocol import require_text

#: Of a longer form, this many characters are kept, and then only what tells its level or outcome.
MAX_LENGTH = 8192
_PIECE = re.compile(r"[^,\n]{1,200}(?![^\s,])|[^,\n]{1,200}")
_MOST_PIECES = 16
_ROLE = re.compile(r'"([^"]{1,40})"\s?:')


def fold(items: Sequence[Any], masks: Sequence[str], cues: Cues) -> list[str]:
    require_text(items, "log")
    folder, forms = _Folder(masks, cues), list[str]()
    for start in range(0, len(items), masking.BATCH):
        forms += folder.batch(items[start : start + masking.BATCH]).tolist()
    return forms


class _Folder:
    """Most lines have no envelope. Their masked forms show that, so nobody need look at each."""

    def __init__(self, masks: Sequence[str], cues: Cues) -> None:
        self.masks, self.cues = masks, cues
        # Equal forms are one object, so that a row costs a pointer and is hashed only once.
        self.shared: dict[str, str] = {}
        #: For each masked line, its form; None if it may have an envelope.
        self.plain: dict[str, str | None] = {}
        self.expects_envelopes = False

    def batch(self, events: Sequence[Any]) -> np.ndarray:
        if self.masks or self.expects_envelopes:
            return self._slowly(events)
        # Of an event of several lines, only a line break is masked now.
        lines = ["\n" if "\n" in text else text for text in events]
        which, distinct = masking.masked(lines, self.cues)
        for form in distinct:
            if form not in self.plain:
                self.plain[form] = None if envelopes.SUSPECT.search(form) else self._form(form)
        one_each = list(map(self.plain.__getitem__, distinct))
        found = np.array(one_each, object)[which]
        if None in one_each:
            slow = np.flatnonzero(np.array([form is None for form in one_each])[which])
            found[slow] = self._slowly([events[at] for at in slow.tolist()])
        return found

    def _slowly(self, events: Sequence[str]) -> np.ndarray:
        lines = envelopes.unwrap_all(events)
        self.expects_envelopes = 2 * sum(map(ne, lines, events)) > masking.BATCH
        if self.masks or "\n" in "".join(lines):
            lines = list(map(self._decisive, lines))
        which, distinct = masking.masked(lines, self.cues)
        return np.array(list(map(self._form, distinct)), object)[which]

    def _decisive(self, text: str) -> str:
        """The lines that decide, with the user's masks in place. No mask hides the level."""
        text = traces.gist(text, outcomes.says_failure) if "\n" in text else text
        level = find_severity(text.partition("\n")[0])[1] if self.masks else 0
        head, text = text[:level], text[level:]
        for mask in self.masks:
            text = re.sub(mask, lambda value: MASK if value[0] else "", text)
        return head + text

    def _form(self, masked: str) -> str:
        if (form := self.shared.get(masked)) is None:
            form = self.shared[masked] = self.shared.setdefault(cut := _cut(masked), cut)
        return form


def _cut(form: str) -> str:
    """Without what cannot count, so that it makes no further forms."""
    form = records.up_to_status(form) if "\n" not in form else form
    if len(form) <= MAX_LENGTH:
        return form
    head, kept = form[: MAX_LENGTH - 200 * _MOST_PIECES - 40], list[str]()
    seen: set[str] = set()
    for piece in dict.fromkeys(_PIECE.findall(form, len(head))):
        names = {records.plain(name) for name in _ROLE.findall(piece)}
        tags = outcomes.of_text(piece) | names.intersection((*fields.MESSAGES, *fields.LEVELS))
        if tags - seen and len(kept) < _MOST_PIECES:
            kept.append(piece)
            seen |= tags
    return MASK.join([head, *kept, ""])

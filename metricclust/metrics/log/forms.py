"""From events to forms: out of their envelopes, down to the lines that decide, and masked.

A form is a masked message. Where a format has told more, its name, the level and the masked header
come first.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from metricclust._core.texts import Coded, Texts, combined, expression
from metricclust.formats.levels import level_of
from metricclust.formats.opening import FormatMatch, open_events
from metricclust.metrics.capabilities import SEVERITIES
from metricclust.metrics.log import fields, masking, outcomes, records, traces
from metricclust.metrics.log.levels import find_severity
from metricclust.metrics.log.masking.cues import Cues
from metricclust.metrics.log.patterns import MASK

#: Of a longer form, this many characters are kept, and then only what tells its level or outcome.
MAX_LENGTH = 8192
_PIECE = re.compile(r"[^,\n]{1,200}(?![^\s,])|[^,\n]{1,200}")
_MOST_PIECES = 16
_ROLE = re.compile(r'"([^"]{1,40})"\s?:')
# Masking leaves none of these in a line.
_BETWEEN = "\0"


class EventParts(NamedTuple):
    #: Only one that the message cannot be read without.
    format: str
    level: str
    header: str
    message: str


def parts(form: str) -> EventParts:
    return EventParts(*form.split(_BETWEEN)) if _BETWEEN in form else EventParts("", "", "", form)


def fold(events: Texts, masks: Sequence[str], cues: Cues) -> Coded:
    """Each event's form. Equal forms need not have one code."""
    opened = open_events(events)
    stated = opened.flags(f for f in opened.within("header", "program") if f.format.sure)
    message = opened.message.put(rows := np.flatnonzero(~stated), opened.text.only(rows))
    if not stated.any():
        return _masked(message, masks, cues)
    header, blank = opened.text.without_suffix(message), np.zeros(len(events), np.int64)
    names, levels, kinds = Coded([""], blank), Coded(["", *SEVERITIES], blank), Coded([""], blank)
    for found in opened.within("program"):
        entry, rows, lines = found
        if entry.has("level"):
            levels = levels.put(rows, _levels(found))
        if entry.kind:
            kinds = kinds.put(rows, _kinds(found, masks))
            message = message.put(rows, lines.blank())
        elif entry.pattern:
            message = message.put(rows, _requests(found))
        elif entry.block:
            message = message.put(rows, message.only(rows).replace("\n", MASK))
        if entry.kind or entry.pattern or entry.block:
            names = names.put(rows, Coded([entry.name], blank[: len(rows)]))
            header = header.put(rows, lines.blank().concat(MASK * bool(entry.block)))
    heads = masking.masked(header.changed(stated & bool(masks), partial(_less, masks)), cues)
    return combined(_form, names, levels, heads, kinds, _masked(message, masks, cues))


def _form(name: str, level: str, header: str, kind: str, message: str) -> str:
    told = name or level or header
    return _BETWEEN.join([name, level, header, kind or message]) if told else message


def _levels(found: FormatMatch) -> Coded:
    known = found.format.levels
    spelled = found.format.field(found.lines, "level").coded()
    return spelled.mapped(lambda word: known.get(word) or level_of(word))


def _kinds(found: FormatMatch, masks: Sequence[str]) -> Coded:
    """The fields that name each record's kind, as they are written."""
    members = (
        rf'"{key[:-1]}": ?"' if key.endswith("?") else rf'"{key}": ?"(?:[^"\\\x00]|\\.)*"'
        for key in found.format.kind
    )
    said = found.lines.extract_all(expression("|".join(members)), MASK).coded()
    return Coded(list(_less(masks, Texts.of(said.values))), said.codes)


def _requests(found: FormatMatch) -> Texts:
    """As the common log format has them, in which masking knows what to keep."""
    asked = found.lines.groups(found.format.compiled)
    start = found.lines.blank()
    return start.concat('] "', asked["method"], " ", asked["path"], '" ', asked["status"], " -")


def _masked(messages: Texts, masks: Sequence[str], cues: Cues) -> Coded:
    messages = messages.changed(
        messages.contains("\n"), lambda long: (traces.gist(text, bool) for text in long)
    )
    return masking.masked(_less(masks, messages), cues).mapped(_cut)


def _less(masks: Sequence[str], texts: Texts) -> Texts:
    """With the user's masks in place. No mask hides the level."""

    def less(text: str) -> str:
        level = find_severity(text.partition("\n")[0])[1]
        head, text = text[:level], text[level:]
        for mask in masks:
            text = re.sub(mask, lambda value: MASK if value[0] else "", text)
        return head + text

    touched = np.zeros(len(texts), bool)
    for mask in map(re.compile, masks):
        # One that looks at the start may only match once the level is set aside.
        touched |= texts.matches(mask) | bool(re.search(r"\^|\\[AbB]|\(\?<[=!]", mask.pattern))
    return texts.changed(touched, lambda some: map(less, some))


def _cut(form: str) -> str:
    """Without what cannot count, so that it makes no further forms."""
    if "\n" not in form:
        form = records.up_to_status(form)
    else:  # Of the further lines that are no part of a trace, only those that tell of a failure.
        head, *rest = form.split("\n")
        informative = (line for line in rest if line[:1] != MASK or outcomes.says_failure(line))
        form = "\n".join([head, *informative])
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

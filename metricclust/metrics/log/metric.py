"""The `log` metric."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.keys import canonical_order
from metricclust._core.stamps import timestamp
from metricclust.metrics.edit.metric import NormalizedEdit
from metricclust.metrics.log import (
    display,
    events,
    fields,
    headers,
    masking,
    messages,
    patterns,
    variables,
)
from metricclust.metrics.log.patterns import MASK
from metricclust.metrics.log.space import LogSpace
from metricclust.metrics.options import LOG
from metricclust.metrics.protocol import WILDCARD, Metric, Space, require_text

#: The kind (severity and exception classes), the words with spaces between, and a template of the
#: whole event. Distances look at the first two.
Key = tuple[str, str, str]

# `fit` learns from this many forms, the most frequent first.
_SAMPLE = 30_000
_INLINE_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.S, "x": re.VERBOSE}


def _expressions(masks: Iterable[str | re.Pattern[str]] | str) -> tuple[str, ...]:
    sources = []
    for mask in [masks] if isinstance(masks, str | re.Pattern) else masks:
        try:
            compiled = re.compile(mask)
            matches_nothing = compiled.match("")
        except (re.error, TypeError) as error:
            raise InputError(f"the mask {mask!r} is no regular expression: {error}") from None
        if matches_nothing:
            raise InputError(f"the mask {mask!r} matches empty text; it must match a value")
        # Only the text is kept, so the flags of a compiled mask move into it.
        flags = "".join(name for name, flag in _INLINE_FLAGS.items() if compiled.flags & flag)
        inline = f"(?{flags})" if flags and not isinstance(mask, str) else ""
        sources.append(inline + compiled.pattern)
    return tuple(sources)


def _characters(delimiters: Iterable[str]) -> str:
    if not all(isinstance(one, str) and len(one) == 1 for one in delimiters):
        raise InputError(f"delimiters are single characters, such as '_-', not {delimiters!r}")
    return "".join(delimiters)


class _Event(NamedTuple):
    kind: str
    message: str
    words: variables.Words


@attrs.frozen
class Log(Metric):
    """Log events by the statement that wrote them, from 0 to 1.

    It is the normalized edit distance between the words of two messages, less their headers and
    values. Events that differ in severity or in the classes of their exceptions are 1 apart.

    `masks` are regular expressions for more values, and `delimiters` more characters that part
    words. The other fields are what `fit` learns.
    """

    name = "log"
    takes = "event"
    options = LOG
    views = ("severity", "time", "slots")
    triangle = True
    counts_forms = True
    default_height = 0.07

    masks: tuple[str, ...] = attrs.field(default=(), converter=_expressions)
    delimiters: str = attrs.field(default="", converter=_characters)

    layouts: dict[str, tuple[str, ...]] = attrs.field(factory=dict, repr=False, kw_only=True)
    slots: variables.Slots = attrs.field(factory=dict, repr=False, kw_only=True)
    preamble: str = attrs.field(default="", repr=False, kw_only=True)
    #: One for each kind and words that were seen, so that their many forms share one key.
    templates: dict[str, str] = attrs.field(factory=dict, repr=False, kw_only=True)

    def fold(self, items: Sequence[Any]) -> list[str]:
        forms: list[str] = []
        shared: dict[str, str] = {}
        for start in range(0, len(items), masking.BATCH):
            which, distinct = masking.masked(
                *self._lines(list(items[start : start + masking.BATCH]))
            )
            # Equal forms are one object, so that a row costs a pointer and is hashed only once.
            one_each = np.array(list(map(shared.setdefault, distinct, distinct)), object)
            forms += one_each[which].tolist()
        return forms

    def fit(self, distinct: Sequence[str], counts: np.ndarray) -> Log:
        if self.templates:
            return self
        forms = [distinct[at] for at in canonical_order(distinct, np.asarray(counts))[:_SAMPLE]]
        lines = list(map(headers.read, forms))
        metric = attrs.evolve(self, layouts=headers.learn(lines))
        parsed = list(map(metric._event, forms, lines))
        slots = variables.learn({event.words for event in parsed})
        members = defaultdict(list)
        for form, event in zip(forms, parsed, strict=True):
            members[event.kind, variables.apply(event.words, slots)].append(form)
        return attrs.evolve(
            metric,
            slots=slots,
            preamble=variables.preamble({words for _, words in members}),
            templates={_name(*both): patterns.shared(group) for both, group in members.items()},
        )

    def prepare(self, forms: Sequence[str]) -> list[Key]:
        keys = dict.fromkeys(forms, ("", "", ""))
        equal: dict[Key, Key] = {}
        for form in keys:
            key = self._key(form)
            keys[form] = equal.setdefault(key, key)
        return [keys[form] for form in forms]

    def distance(self, a: Key, b: Key) -> float:
        if a[0] != b[0]:
            return 1.0
        return NormalizedEdit().distance(a[1].split(" "), b[1].split(" "))

    def space(self, keys: Sequence[Key]) -> Space:
        return LogSpace(self, keys)

    def pattern(self, keys: Sequence[Key], counts: np.ndarray) -> str:
        """A template that matches every member, with `<*>` for any text."""
        return patterns.readable(patterns.shared(sorted(key[2] for key in keys)))

    def events(self, lines: Iterable[str], start: re.Pattern[str] | None) -> Iterator[list[int]]:
        first = 0
        for event in events.events(lines, start):
            yield list(range(first, first + len(event)))
            first += len(event)

    def severity(self, item: str) -> str | None:
        return fields.severity(item)

    def time(self, item: str) -> datetime | None:
        return timestamp(item)

    def brief(self, text: str) -> str:
        return display.brief(text)

    def message(self, text: str) -> str:
        return display.message(text)

    @staticmethod
    def captures(pattern: str, text: str) -> list[str] | None:
        """The value of each `<*>` of the pattern in this event, or None if it does not match.

        A value that runs over several lines, as frames do, ends in "…" at the first line break.
        """
        values = patterns.gaps(pattern.split(WILDCARD), messages.unterminated(text))
        if values and "\n" in text:
            return [v.partition("\n")[0].rstrip("\r") + "…" if "\n" in v else v for v in values]
        return values

    def _lines(self, batch: list[Any]) -> tuple[list[str], str]:
        """What counts of each event, with the user's masks in place; and all of that joined."""
        try:
            joined = masking.join(batch)
        except TypeError:
            require_text(batch, self.name)
            raise
        if not self.masks and "\n" not in joined:
            return batch, joined
        lines = [messages.gist(text) if "\n" in text else text for text in batch]
        for mask in map(re.compile, self.masks):
            lines = [_masked(mask, line) for line in lines]
        return lines, masking.join(lines)

    def _event(self, form: str, line: headers.Line) -> _Event:
        message, held = messages.subject(line.text[headers.message_start(line, self.layouts) :])
        thrown, said = messages.exceptions(form.split("\n")[1:], self.delimiters)
        kind = " ".join([line.severity or "", *held, *thrown])
        return _Event(kind, message, (*messages.words(message, self.delimiters), *said))

    def _key(self, form: str) -> Key:
        event = self._event(form, headers.read(form))
        words = variables.apply(event.words, self.slots)
        if known := self.templates.get(_name(event.kind, words)):
            template = patterns.widened(known, form)
        else:
            template = self._outline(form, event, words)
        return event.kind, " ".join(words).removeprefix(self.preamble), template

    def _outline(self, form: str, event: _Event, words: variables.Words) -> str:
        """A template for a statement that `fit` never saw, which its other lines will share."""
        first, newline, rest = form.partition("\n")
        before, found, after = first.rpartition(event.message or first or MASK)
        if found:
            first = MASK * bool(before) + found + MASK * bool(after)
        kept = {*words, *event.kind.split()}
        return messages.outline(first + newline + rest, kept, self.delimiters)


def _masked(mask: re.Pattern[str], line: str) -> str:
    """No mask hides the level."""
    level = fields.find_severity(line.partition("\n")[0])[1]
    return line[:level] + mask.sub(_mask, line[level:])


def _mask(value: re.Match[str]) -> str:
    return MASK if value[0] else ""


def _name(kind: str, words: Sequence[str]) -> str:
    return f"{kind}\n{' '.join(words)}"

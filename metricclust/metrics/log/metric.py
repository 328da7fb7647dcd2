"""The `log` metric."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.keys import canonical_order
from metricclust._core.texts import Coded, Texts
from metricclust._core.wording import note
from metricclust.formats import values
from metricclust.formats.opening import open_events
from metricclust.metrics.capabilities import (
    Captured,
    Events,
    NamedFields,
    Outcomes,
    Severities,
    SlotCaptures,
    Times,
)
from metricclust.metrics.edit.metric import NormalizedEdit
from metricclust.metrics.edit.sequences import SequenceSpace
from metricclust.metrics.log import display, events, fields, forms, outcomes, patterns, traces
from metricclust.metrics.log.masking import cues
from metricclust.metrics.log.patterns import MASK
from metricclust.metrics.log.templates import labels, messages, parsing, variables
from metricclust.metrics.log.templates.statements import Statement, Style
from metricclust.metrics.options import LOG
from metricclust.metrics.protocol import TEXT, WILDCARD, Metric, require_text
from metricclust.metrics.space import Refined, Search, Space

#: The kind (level, exception classes and outcome), the words with spaces between, and a template
#: of the whole event. Distances look at the first two.
Key = tuple[str, str, str]

# `fit` learns from this many forms, the most frequent first.
_SAMPLE = 30_000
_BATCH = 1 << 14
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


def _roles(given: Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(given or {}, Mapping):
        raise InputError(f"fields is a dict, such as {{'message': 'text'}}, not {show(given)}")
    for role, name in (given or {}).items():
        if role not in fields.ROLES:
            raise InputError(
                f"a field's role is one of {', '.join(fields.ROLES)}, not {show(role)}"
            )
        if not (isinstance(name, str) and name.rpartition(".")[2]):
            raise InputError(f"the field for the {role} needs a name, not {show(name)}")
    return dict(given or {})


@attrs.frozen
class Log(Metric, Severities, Outcomes, Times, NamedFields, SlotCaptures):
    """Log events by the statement that wrote them and by how it went, from 0 to 1.

    It is the normalized edit distance between the words of two messages, less their headers and
    values. Events that differ in level, in the classes of their exceptions or in outcome are 1
    apart. The attributes that are not listed here are what `fit` learns.

    Args:
        masks: Regular expressions for more text to treat as a value.
        delimiters: More characters that separate words.
        outcomes: False leaves the outcome out, and gives bare templates.
        fields: The field of a record that is its "message", "level", "time" or "outcome".

    Examples:
        >>> items = ["user u-ann left", "user u-bob left", "disk is full"]
        >>> mc.cluster(items, mc.metrics.Log(masks="u-[a-z]+")).labels.tolist()
        [0, 0, 1]
    """

    name = "log"
    takes = "event"
    options = LOG
    views = ("severity", "outcome", "time", "slots", "fields")
    triangle = True
    counts_forms = True
    default_height = 0.07

    masks: tuple[str, ...] = attrs.field(default=(), converter=_expressions)
    delimiters: str = attrs.field(default="", converter=_characters)
    outcomes: bool = attrs.field(default=True, kw_only=True)
    fields: dict[str, str] = attrs.field(default=None, converter=_roles, kw_only=True)

    layouts: dict[str, tuple[str, ...]] = attrs.field(factory=dict, repr=False, kw_only=True)
    message_fields: tuple[str, ...] = attrs.field(default=(), repr=False, kw_only=True)
    path_starts: tuple[str, ...] | None = attrs.field(
        default=None, repr=False, kw_only=True, metadata=TEXT
    )
    slots: variables.Slots = attrs.field(factory=dict, repr=False, kw_only=True, metadata=TEXT)
    preamble: str = attrs.field(default="", repr=False, kw_only=True, metadata=TEXT)
    #: One for each kind and words that were seen, so that their many forms share one key.
    templates: dict[str, str] = attrs.field(factory=dict, repr=False, kw_only=True, metadata=TEXT)

    def fold(self, items: Sequence[Any]) -> list[str]:
        require_text(items, "log")
        shared: dict[str, str] = {}  # Equal forms are one object, which is hashed only once.
        found: list[str] = []
        for start in range(0, len(items), _BATCH):
            coded = self._forms(Texts.of(items[start : start + _BATCH]))
            found += coded.mapped(lambda form: shared.setdefault(form, form))
        return found

    def fold_column(self, items: Texts) -> Coded:
        own = type(self).fold is Log.fold
        return self._forms(items) if own else Coded.distinct(self.fold(items.tolist()))

    def _forms(self, items: Texts) -> Coded:
        return forms.fold(items, self.masks, cues.table(tuple(self.fields.items())))

    def fit(self, distinct: Sequence[str], counts: np.ndarray) -> Log:
        return self if self.templates else self.learned(distinct, np.asarray(counts))

    def learned(self, distinct: Sequence[str], counts: np.ndarray) -> Log:
        """With what these forms show. The layouts, slots and templates that it has are kept."""
        order = canonical_order(distinct, counts)[:_SAMPLE]
        sample = [distinct[at] for at in order]
        readings = [self.parsed(form) for form in sample]
        for role, name in self.fields.items():
            if role != "time" and not any(each.has(name) for each in readings):
                note(f"no event has the field {name!r}, which was named as the {role}")
        style = self.style.learned(readings, counts[order].tolist())
        statements = list(map(style.statement, sample, readings))
        # Lines with the same words have the same labels.
        worded = {each.words: each.message for each in statements}
        slots = variables.learn(set(worded), labels.find(worded.values())) | self.slots
        members: dict[tuple[str, variables.Words], list[str]] = defaultdict(list)
        for each in statements:
            words = variables.apply(each.words, slots)
            earlier = self.templates.get(_name(each.bare_kind, words))
            members[self._kind(each), words] += (
                [earlier, each.template] if earlier else [each.template]
            )
        return attrs.evolve(
            self,
            layouts=style.layouts,
            message_fields=style.message_fields,
            path_starts=style.path_starts,
            slots=slots,
            preamble=variables.preamble({words for _, words in members}),
            templates={_name(*both): patterns.shared(group) for both, group in members.items()},
        )

    def prepare(self, forms: Sequence[str]) -> list[Key]:
        keys, style = dict.fromkeys(forms, ("", "", "")), self.style
        equal: dict[Key, Key] = {}
        for form in keys:
            key = self.key(style.statement(form, self.parsed(form)))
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

    def events(
        self, blocks: Iterable[Texts], start: re.Pattern[str] | None, live: bool
    ) -> Iterator[Events]:
        return events.joined(blocks, start, live)

    def severity(self, form: str) -> str | None:
        return self.parsed(form).severity(self.outcomes)

    def failure(self, form: str) -> str | None:
        failures = outcomes.failures(self.parsed(form).outcome) if self.outcomes else []
        return ", ".join(failures) or None

    def stamp(self, item: str) -> str:
        return self.stamps([item])[0]

    def stamps(self, items: Sequence[str]) -> Texts:
        texts = Texts.of(items)
        found = values.stamps(open_events(texts))
        if "time" not in self.fields:
            return found
        named = self.field_column(texts, self.fields["time"])
        return found.put(rows := np.flatnonzero(named.lengths()), named.only(rows))

    def field(self, item: str, name: str) -> str | None:
        return self.field_column([item], name)[0] or None

    def field_column(self, items: Sequence[str], name: str) -> Texts:
        return values.field(open_events(Texts.of(items)), name)

    def messages(self, items: Texts) -> Texts:
        return display.messages(open_events(items).message)

    def capture_columns(self, pattern: Coded, items: Sequence[str]) -> Captured:
        texts = Texts.of(items)
        found = patterns.captured(pattern, texts.rstrip("\r\n"))
        if len(rest := np.flatnonzero(~found.matched)):
            inside = open_events(texts.only(rest)).text.rstrip("\r\n")
            found = found.with_rows(rest, patterns.captured(pattern.take(rest), inside))
        return found

    def as_written(self, pattern: str, items: Sequence[str]) -> tuple[list[str], list[set[str]]]:
        return patterns.as_written(pattern, items)

    def tokens(self, text: str) -> list[tuple[str, str]]:
        kind, words, _ = self.prepare(self.fold([text]))[0]
        seen = set(re.findall(r"\w+", f"{kind} {words}"))
        return [(piece, piece * (piece in seen)) for piece in re.findall(r"\w+|\W+", text)]

    def brief(self, text: str) -> str:
        return display.brief(text, self.style)

    def message(self, text: str) -> str:
        return display.message(text)

    def split_header(self, text: str, example: str) -> tuple[list[str], str]:
        form = self.fold([example])[0]
        return display.split_header(text, example, *self.style.split(form, self.parsed(form)))

    def exception(self, text: str) -> str:
        return display.exception(text)

    @staticmethod
    def captures(pattern: str, text: str) -> list[str] | None:
        """The value of each `<*>` of the pattern in this event, or None if it does not match.

        The event is taken out of its envelope first. A value that runs over several lines, as
        frames do, ends in "…" at the first line break.
        """
        literals, text = pattern.split(WILDCARD), traces.unterminated(text)
        found = patterns.gaps(literals, text)
        if found is None:
            text = traces.unterminated(open_events(Texts([text])).text[0])
            found = patterns.gaps(literals, text)
        if found and "\n" in text:
            return [v.partition("\n")[0].rstrip("\r") + "…" if "\n" in v else v for v in found]
        return found

    @property
    def style(self) -> Style:
        learned = self.layouts, self.message_fields, self.path_starts
        return Style(self.fields, self.delimiters, self.outcomes, *learned)

    def parsed(self, form: str) -> parsing.ParsedEvent:
        return _reading(form, tuple(self.fields.items()))

    def _kind(self, statement: Statement) -> str:
        return " ".join([statement.bare_kind, *sorted(statement.outcome)])

    def key(self, statement: Statement) -> Key:
        kind, words = self._kind(statement), variables.apply(statement.words, self.slots)
        if known := self.templates.get(_name(kind, words)):
            template = patterns.widened(known, statement.template)
        else:
            template = self._outline(statement, words)
        return kind, " ".join(words).removeprefix(self.preamble), template

    def _outline(self, statement: Statement, words: variables.Words) -> str:
        """A template for a statement that `fit` never saw, which its other lines will share."""
        first, newline, rest = statement.template.partition("\n")
        before, found, after = first.rpartition(statement.message or first or MASK)
        if found:
            first = MASK * bool(before) + found + MASK * bool(after)
        kept = {*words, *statement.bare_kind.split()}
        return messages.outline(first + newline + rest, kept, self.delimiters)


@lru_cache(1 << 15)  # Fitting, preparing and the views each read a form.
def _reading(form: str, roles: tuple[tuple[str, str], ...]) -> parsing.ParsedEvent:
    return parsing.read(form, dict(roles))


def _name(kind: str, words: Sequence[str]) -> str:
    return f"{kind}\n{' '.join(words)}"


class LogSpace(Space):
    """The space of the keys' words, with 1 between events of different kinds."""

    batched = True
    bound = 1.0

    def __init__(self, metric: Metric, keys: Sequence[tuple[str, str, str]]) -> None:
        super().__init__(metric, keys)
        ids: dict[str, int] = {}
        self.kinds = np.array([ids.setdefault(key[0], len(ids)) for key in keys], np.int32)
        words = [tuple(key[1].split(" ")) for key in keys]
        self.words = SequenceSpace(NormalizedEdit(), words, normalized=True)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        alike = self.kinds[left] == self.kinds[right]
        return np.where(alike, self.words.pairs(left, right, cutoff), 1.0)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        alike = self.kinds[rows, None] == self.kinds[cols]
        return np.where(alike, self.words.block(rows, cols, cutoff), 1.0)

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        by_words = self.words.search(radius, rows, cols)
        return None if by_words is None else Refined(by_words, self, radius)

    def near(self, keys: Sequence[Key], radius: float) -> np.ndarray | None:
        return self.words.near([tuple(key[1].split(" ")) for key in keys], radius)

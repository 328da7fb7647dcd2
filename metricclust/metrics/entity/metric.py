"""The `entity` metric.

A key is a tuple of texts: the folded cells that are evidence, the cells of the rules, and last one
that is mostly empty. It keeps rows apart that are equal once folded, yet need not be one thing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import resolve
from metricclust._core.errors import InputError
from metricclust._core.items import Fields, row_type
from metricclust._core.text import clean
from metricclust._core.wording import argument
from metricclust.metrics.capabilities import Entities, Evidence
from metricclust.metrics.entity import (
    blocking,
    columns,
    learning,
    levels,
    likeness,
    linking,
    marks,
    matching,
    tables,
    weights,
)
from metricclust.metrics.entity.cells import (
    date_style,
    folded,
    for_rule,
    placeholders,
    spelled,
    without_placeholders,
)
from metricclust.metrics.entity.golden import best_value
from metricclust.metrics.entity.linking import Linking
from metricclust.metrics.entity.rules import content, first_broken
from metricclust.metrics.entity.space import EntitySpace, Vetoes
from metricclust.metrics.options import ENTITY, names
from metricclust.metrics.protocol import TEXT, Metric
from metricclust.metrics.records import cells
from metricclust.metrics.sets import grams
from metricclust.metrics.space import Space
from metricclust.times.days import DateStyle

Key = tuple[str, ...]

_MOST_COLUMNS = 100
#: Under the rule `distinct`, the second and later copies of a row have their number in this column.
_COPY = "(copy)"


def _learned(default: Any, **more: Any) -> Any:
    return attrs.field(default=default, kw_only=True, repr=False, hash=False, **more)


@attrs.frozen
class Entity(Metric, Entities):
    """The chance that two rows are different things, by evidence that it learns from the table.

    Args:
        same: Rows that differ in one of these columns never share a cluster.
        distinct: Rows that agree in one of these columns never share a cluster. A column that
            names each row's table links those tables one to one.
        same_column: A dict or pairs of columns that hold the same thing in different tables, where
            neither their headers nor their cells show it.

    Examples:
        >>> items = [{"name": n, "town": "York"} for n in ("Ann Lee", "ANN LEE", "Bo Kim")]
        >>> mc.cluster(items, mc.metrics.Entity()).labels.tolist()
        [0, 0, 1]
    """

    name = "entity"
    takes = "row"
    options = ENTITY
    views = ("entities",)
    default_height = 0.5

    same: tuple[str, ...] = attrs.field(default=(), converter=names)
    distinct: tuple[str, ...] = attrs.field(default=(), converter=names)
    same_column: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=matching.as_pairs)
    #: Learned: all columns, those of them that are evidence, and those that number the rows.
    columns: tuple[str, ...] = _learned(())
    compared: tuple[str, ...] = _learned(())
    row_ids: tuple[str, ...] = _learned(())
    #: Learned: the columns that are compared under another's name, and those that a table lacks.
    matches: matching.Matches = attrs.field(factory=dict, kw_only=True, repr=False, hash=False)
    partial: tuple[str, ...] = _learned(())
    #: Learned: the compared columns that only one of several tables has.
    unshared: tuple[str, ...] = _learned(())
    #: Learned, by compared column: the rows that have each 3-gram, and each repeated value.
    frequencies: tuple[grams.Frequencies, ...] = _learned((), metadata=TEXT)
    counts: tuple[dict[str, int], ...] = _learned((), metadata=TEXT)
    #: Learned, by the name of a column: this table's own placeholders, folded.
    fillers: dict[str, frozenset[str]] = attrs.field(
        factory=dict, kw_only=True, repr=False, hash=False, metadata=TEXT
    )
    #: Learned: how each column of dates writes them, and where a Jr. or a flat may stand.
    dates: dict[str, DateStyle] = attrs.field(factory=dict, kw_only=True, repr=False, hash=False)
    roles: marks.Roles = attrs.field(default=None, kw_only=True, repr=False, hash=False)
    n_rows: int = _learned(0)
    #: Learned: whether the rule `distinct` met rows that count as one item.
    had_copies: bool = _learned(False)
    #: Learned: which blocks are too common.
    limits: tuple[blocking.Limit, ...] = _learned(())
    common_words: frozenset[str] = _learned(frozenset(), metadata=TEXT)
    weights: weights.Weights = attrs.field(default=None, kw_only=True, repr=False, hash=False)
    #: Learned, where the columns alone miss links between tables: how whole rows are compared.
    links: Linking | None = attrs.field(default=None, kw_only=True, repr=False, hash=False)
    row_frequencies: tuple[grams.Frequencies, ...] = _learned((), metadata=TEXT)

    @property
    def joins_tables(self) -> bool:  # type: ignore[override]
        return bool(self.distinct or self.same_column)

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*self.same, *self.distinct)

    @property
    def left_out(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*self.row_ids, *self.partial, *chain(*self.same_column), _COPY)

    def told_apart(self, items: list[Any], seen: dict[Any, int]) -> list[Any]:
        if not self.distinct:
            return items
        marked = list(items)
        for at, (header, values) in enumerate(self.fold(items)):
            header = header or self.columns or cells.numbered(len(values))
            row = Fields(zip(header, values, strict=False))
            seen[same] = number = seen.get(same := content(row, _COPY), 0) + 1
            if number > 1:
                row = Fields(row | {_COPY: number})
                named = isinstance(items[at], Mapping)
                marked[at] = row if named else row_type(tuple(row))(row.values())
        return marked

    def broken_rule(self, keys: Sequence[Key], labels: np.ndarray) -> str | None:
        first = len(self.compared)
        codes, _ = levels.encode(keys, range(first, first + len(self.needs)))
        at = first_broken(codes, len(self.same), labels)
        return None if at is None else self.constraints()[at]

    def parts_copies(self) -> bool:
        return bool(self.distinct)

    def constraints(self) -> list[str]:
        kinds = ("same", self.same), ("distinct", self.distinct)
        return [argument(kind, name) for kind, own in kinds for name in own]

    def __call__(self, a: Any, b: Any) -> float:
        return Metric.__call__(self.fit(self.fold([a, b]), np.ones(2, np.int64)), a, b)

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        return cells.fold(items, "a record (a row or a dict), which entity needs")

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Entity:
        if self.columns or not distinct:
            return self
        return self._with_columns(distinct, counts).learned(distinct, counts)

    def learned(self, distinct: Sequence[Any], counts: np.ndarray) -> Entity:
        """With all else learned anew, once the columns are known."""
        fitted = attrs.evolve(self, fillers={}, links=None, row_frequencies=())
        by_name = fitted._merged(distinct)
        dates = {name: style for name in by_name if (style := date_style(by_name[name]))}
        fitted, rows, tallies = attrs.evolve(fitted, dates=dates)._with_fillers(by_name)
        width = len(fitted.compared)
        codes, values = levels.encode(rows, range(width))
        fitted = attrs.evolve(fitted, roles=marks.roles(fitted.compared, values))
        repeated = [{value: n for value, n in tally.items() if n > 1} for tally in tallies]
        frequencies = list(map(grams.count, tallies))
        table = levels.pack(codes, values, frequencies, repeated)
        limits, common = blocking.learn(table, values)
        lengths = [sum(map(len, column)) / max(len(column), 1) for column in values]
        blocks, rules = blocking.pack(table, values, limits, common), fitted._rules(rows)
        learned = learning.learn(
            table,
            blocks,
            rules.allow,
            columns.naming(fitted.compared, lengths),
            columns.contained(rows, width),
        )
        fitted = attrs.evolve(
            fitted,
            frequencies=tuple(frequencies),
            counts=tuple(repeated),
            n_rows=len(rows),
            had_copies=bool(self.distinct and counts.max() > 1),
            limits=limits,
            common_words=common,
            weights=learned,
        )
        places = range(width + len(fitted.same), width + len(fitted.needs))
        if (sources := tables.numbered([row[at] for row in rows] for at in places)) is None:
            return fitted
        titles = likeness.title_columns(fitted.compared, tallies, fitted.unshared)
        search = linking.search_rows(rows, table, values, titles, sources, rules.allow)
        by_columns = EntitySpace(fitted, rows, table, blocks, rules, learned)
        links = linking.learn(search, by_columns.totals, columns.are_people(fitted.compared))
        if links is None:
            return fitted
        return attrs.evolve(
            fitted,
            links=links,
            row_frequencies=search.frequencies,
            limits=search.limits,
            common_words=search.common_words,
        )

    def _with_columns(self, forms: Sequence[cells.Form], counts: np.ndarray) -> Entity:
        found = tuple(name for name in cells.learn_columns(forms, counts) if name != _COPY)
        if len(found) > _MOST_COLUMNS:
            advice = f"pick those that tell rows apart with {argument('columns')}"
            raise InputError(f"entity takes at most {_MOST_COLUMNS} columns: {advice}")
        same = tuple(resolve(name, found, argument("same")) for name in self.same)
        distinct = tuple(resolve(name, found, argument("distinct")) for name in self.distinct)
        if both := set(same) & set(distinct):
            rules = f"{argument('same')} and {argument('distinct')}"
            raise InputError(f"{rules} both name {min(both)!r}, so no rows could merge")
        fitted = attrs.evolve(self, same=same, distinct=distinct, columns=found)
        forms = [form for form in forms if _COPY not in form[0]] or forms
        by_name = fitted._aligned(forms)
        sources = list(zip(*(by_name[name] for name in distinct), strict=True)) or [()] * len(forms)
        free = [name for name in found if name not in distinct]
        row_ids = tuple(n for n in free if columns.numbers_rows(n, by_name[n], sources))
        if not (compared := tuple(name for name in free if name not in row_ids)):
            raise InputError("the rows have no column to compare, other than ids and rules")
        fitted = attrs.evolve(fitted, compared=compared, row_ids=row_ids)
        return fitted._with_matches(by_name) if self.joins_tables else fitted

    def _with_matches(self, by_name: dict[str, list[Any]]) -> Entity:
        stated = self._matched(matching.stated(self.same_column, self.columns, self.needs))
        found = tables.align(by_name, stated.compared, self.distinct, stated.matches)
        fitted = stated._matched(found.matches)
        return attrs.evolve(fitted, partial=found.partial, unshared=found.unshared)

    def _matched(self, matches: matching.Matches) -> Entity:
        # The user may match an id, which then is evidence.
        row_ids = tuple(n for n in self.row_ids if n not in (*matches, *matches.values()))
        aside = {*matches, *row_ids, *self.distinct}
        if not (compared := tuple(name for name in self.columns if name not in aside)):
            raise InputError("the rows have no column to compare, other than ids and rules")
        return attrs.evolve(self, matches=matches, compared=compared, row_ids=row_ids)

    def _with_fillers(
        self, by_name: dict[str, list[Any]]
    ) -> tuple[Entity, list[Key], list[Counter[str]]]:
        """Also the distinct folded rows without them, and each column's values in those."""
        rows = sorted({(*row, "") for row in self._folded(by_name)})
        width = len(self.compared)
        tallies = [Counter(filter(None, map(itemgetter(at), rows))) for at in range(width)]
        found = {
            name: values
            for at, name in enumerate(() if self.fillers else self.compared)
            if (values := placeholders(at, rows, tallies, by_name[name]))
        }
        if not found:
            return self, rows, tallies
        return attrs.evolve(self, fillers=found)._with_fillers(by_name)

    def _aligned(self, forms: Sequence[cells.Form]) -> dict[str, list[Any]]:
        """The cells of each column. New rows may lack the ids, and what a table lacked."""
        headers = {form[0] for form in forms}
        optional = set(self.left_out) - {_COPY}
        spare = {it: optional.difference(it) | {_COPY}.intersection(it) for it in headers}
        spare[()] = set()
        rows = [
            form[1]
            if form[0] == self.columns
            else cells.align(form, at, self.columns, spare[form[0]])
            for at, form in enumerate(forms)
        ]
        return {name: list(map(itemgetter(at), rows)) for at, name in enumerate(self.columns)}

    def _merged(self, forms: Sequence[cells.Form]) -> dict[str, list[Any]]:
        return matching.merged(self._aligned(forms), self.matches)

    def _folded(self, by_name: dict[str, list[Any]]) -> list[Key]:
        steps = [(name, folded) for name in self.compared] + [(n, for_rule) for n in self.needs]
        parts = []
        for name, fold in steps:
            style = self.dates.get(name)
            known = {cell: fold(cell, style) for cell in dict.fromkeys(by_name[name])}
            if fold is folded and name in self.fillers:
                known = {cell: "" if it in self.fillers[name] else it for cell, it in known.items()}
            parts.append(list(map(known.__getitem__, by_name[name])))
        return list(zip(*parts, strict=True))

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        if not (self.columns and forms):
            return self.fit(forms, np.ones(len(forms), np.int64)).prepare(forms) if forms else []
        by_name = self._aligned(forms)
        copies = [values[it.index(_COPY)] if _COPY in it else None for it, values in forms]
        typed = zip(*by_name.values(), copies, strict=True)
        by_name = matching.merged(by_name, self.matches)
        return [
            (*row, "" if self._singles_out(row) else "\0".join(map(spelled, own)))
            for row, own in zip(self._folded(by_name), typed, strict=True)
        ]

    def _singles_out(self, row: Key) -> bool:
        """Whether all rows with these cells are one thing: chance would give no second one."""
        expected = float(self.n_rows)
        for cell, counts in zip(row, self.counts, strict=False):
            expected *= counts.get(cell, 1) / self.n_rows if cell else 1
        return expected < 1.5 and any(row[: len(self.counts)]) and not self.distinct

    def distance(self, a: Key, b: Key) -> float:
        if a == b:
            return 0.0
        if self._obstacle(a, b) or not self._marks([a, b]).allow(*marks.PAIR)[0]:
            return weights.NEVER
        if not self._share_a_block(a, b):
            return 1.0
        found, most = self._compare(a, b)
        total = weights.total(self.weights, found, most)
        if self.links:
            related = learning.are_related(self.weights, found)
            total = linking.total(self.links, np.array([sum(self._likeness(a, b))]), total, related)
        return float(weights.distances(total)[0])

    def _likeness(self, a: Key, b: Key) -> tuple[int, int]:
        """That of two whole rows, and their lead over their second best matches."""
        assert self.links
        rows = [key[: len(self.compared)] for key in (a, b)]
        one, other = (likeness.texts(row, self.links["titles"]) for row in rows)
        alike = likeness.between(one, other, self.row_frequencies)
        return alike, linking.lead(alike, *(linking.rival(self.links, row) for row in rows))

    def _obstacle(self, a: Key, b: Key) -> str | None:
        """The rule that keeps two rows apart."""
        for at, name in enumerate(self.needs, len(self.compared)):
            if a[at] and b[at] and (a[at] == b[at]) == (name in self.distinct):
                return argument("distinct" if name in self.distinct else "same", name)
        return None

    def _held(self, key: Key) -> list[int]:
        return [counts.get(cell, 1) for cell, counts in zip(key, self.counts, strict=False)]

    def _share_a_block(self, a: Key, b: Key) -> bool:
        n, titles = len(self.compared), self.links["titles"] if self.links else []
        one, other = (
            [likeness.with_codes(cell) if at in titles else cell for at, cell in enumerate(key[:n])]
            for key in (a, b)
        )
        return blocking.share_a_block(one, other, self._held(a), self.limits, self.common_words)

    def _compare(self, a: Key, b: Key) -> tuple[np.ndarray, np.ndarray]:
        """Each column's level and ceiling, as for a batch of one pair."""
        found = np.array(
            [[levels.level(*each)] for each in zip(a, b, self.frequencies, strict=False)]
        )
        held = np.maximum(self._held(a), self._held(b))
        most = np.array([weights.ceilings(self.weights, *n) for n in enumerate(held[:, None])])
        return found, self._marks([a, b]).lowered(most, *marks.PAIR)

    def _marks(self, keys: Sequence[Key]) -> marks.Marks:
        return marks.of(keys, self.roles)

    def _rules(self, keys: Sequence[Key]) -> Vetoes:
        first = len(self.compared)
        codes, _ = levels.encode(keys, range(first, first + len(self.needs) + 1))
        return Vetoes(codes, len(self.same), self._marks(keys))

    def space(self, keys: Sequence[Key]) -> Space:
        if not self.columns:
            return super().space(keys)
        codes, values = levels.encode(keys, range(len(self.compared)))
        table = levels.pack(codes, values, self.frequencies, self.counts)
        scorer = None
        if self.links:
            values = linking.with_codes(values, self.links["titles"])
            rows = [key[: len(self.compared)] for key in keys]
            scorer = linking.RowScorer.of(self.links, rows, self.row_frequencies)
        blocks = blocking.pack(table, values, self.limits, self.common_words)
        return EntitySpace(self, keys, table, blocks, self._rules(keys), self.weights, scorer)

    def encode(self, value: Any) -> Any:
        return cells.storable(value)

    def notes(self) -> list[str]:
        if not self.columns:
            return []
        found = ["Evidence in bits, for equal / different cells: " + ", ".join(self._spans)]
        if self.links:
            found.append("The tables word things differently, so best matches of whole rows count")
        found += matching.notes(self.matches, self.unshared)
        if self.weights["relatives"] and (not self.links or self.links["people"]):
            decisive = ", ".join(self.compared[at] for at in self.weights["relatives"][1])
            found.append(f"Similar rows that differ in {decisive} are taken for different things")
        for name, values in self.fillers.items():
            found.append(f"Taken for a placeholder in {name}: {', '.join(sorted(values))}")
        if self.row_ids:
            found.append(f"Left out as a row id: {', '.join(self.row_ids)}")
        if self.had_copies:
            rule = argument("distinct")
            found.append(f"Weighted rows are one item each, despite {rule}")
        if len(self.compared) == 1:
            found.append(f"One column is little evidence: try {argument('metric', 'name')}")
        return found

    @cached_property
    def _spans(self) -> list[str]:
        """For each column, the evidence of its average repeated value, and of a difference."""
        spans = []
        for at, name in enumerate(self.compared):
            if not self.frequencies[at][0] or name in self.unshared:  # No pair has two values.
                continue
            held = np.array(sorted(self.counts[at].values()) or [1])
            equal = np.average(weights.ceilings(self.weights, at, held), weights=held)
            spans.append((-equal / weights.BIT, name, self.weights["levels"][at][0] / weights.BIT))
        return [f"{name} {-equal:+.1f} / {other:+.1f}" for equal, name, other in sorted(spans)]

    def evidence(self, a: Any, b: Any) -> Evidence:
        forms = self.fold([a, b])
        keys, by_name = self.prepare(forms), self._merged(forms)
        found, most = self._compare(*keys)
        bits = weights.evidence(self.weights, found, most)[:, 0] / weights.BIT
        prior, remark = self.weights["prior"] / weights.BIT, None
        if keys[0] == keys[1]:
            remark = "The rows are equal once folded."
        elif rule := self._obstacle(*keys):
            remark = f"The rule {rule} keeps the rows apart."
        elif not self._marks(keys).allow(*marks.PAIR)[0]:
            remark = "The rows differ in a generation, such as Jr., or in a house or flat number."
        elif not self._share_a_block(*keys):
            remark = "The rows share nothing that is rare, so they are not compared."
        elif self.links and not (
            self.links["people"] and learning.are_related(self.weights, found)[0]
        ):
            remark = linking.remark(self.links, *self._likeness(*keys))
        elif weights.against_relatives(self.weights, found)[0] < min(0, prior + bits.sum()):
            remark = "The rows differ as related things do, such as the people of a household."
        elif weights.is_sparse(found)[0]:
            remark = "The rows have few columns in common, and the distance allows for that."
        verdicts = [levels.NAMES[level] for level in found[:, 0]]
        alone = weights.evidence({**self.weights, "implied": []}, found, most)[:, 0]
        for first, second in self.weights["implied"]:
            if alone[first] * alone[second] > 0:
                with_it = f"counted with {self.compared[first]}"
                verdicts[second] = f"{levels.NAMES[found[second, 0]]}, {with_it}"
        by_column = {
            name: (by_name[name][0], by_name[name][1], words, weight)
            for name, words, weight in zip(self.compared, verdicts, bits.tolist(), strict=True)
        }
        return Evidence(by_column, prior, self.distance(*keys), remark)

    def compared_cell(self, column: str, cell: Any) -> str | None:
        column = self.matches.get(column, column)
        value = folded(cell, self.dates.get(column)) if column in self.compared else ""
        return None if value in self.fillers.get(column, ()) else value or None

    def row_texts(self, items: Sequence[Any]) -> list[str]:
        forms = self.fold(items)
        rows = zip(*self._aligned(forms).values(), strict=True)
        copies = ([f"copy {row[it.index(_COPY)]}"] if _COPY in it else [] for it, row in forms)
        return [
            clean(" | ".join([*(spelled(cell).replace("|", r"\|") for cell in row), *copy]))
            for row, copy in zip(rows, copies, strict=True)
        ]

    def golden(
        self, items: Sequence[Any], counts: Sequence[int]
    ) -> tuple[dict[str, Any], list[str]]:
        row, conflicts = {}, []
        for name, column in self._merged(self.fold(items)).items():
            own, style = self.fillers.get(name), self.dates.get(name)
            row[name], differ = best_value(
                without_placeholders(own, column, style) if own else column, counts, style
            )
            if differ and name in self.compared:
                conflicts.append(name)
        return row, conflicts

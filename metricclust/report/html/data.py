"""What the page holds, as plain data. Its text is raw, and the page's script makes it safe to show.

Clusters and members are columns, as there may be a million of each. In those, a 0 in place of a
list or a pattern stands for none, and a representative that is a member is its place among them.
"""

from __future__ import annotations

import os
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import compress
from typing import Any

import attrs
import numpy as np

from metricclust._core.packed import take
from metricclust._core.text import as_text, plural
from metricclust._core.texts import first_rows
from metricclust.engine.model.predict import NOISE, NOVEL
from metricclust.engine.model.variants import variants
from metricclust.io.mapping import MappingFile, MappingTable
from metricclust.metrics.capabilities import (
    Entities,
    HostNames,
    Rewriting,
    Traits,
    display,
    has_view,
    offered,
    with_defaults,
)
from metricclust.report import rare
from metricclust.report.comparison import Compared
from metricclust.report.facts import Facts, gist, unit
from metricclust.report.html import changes, charts, slots
from metricclust.report.html.marks import Marker, of_words
from metricclust.report.html.members import Held, Speller, hold
from metricclust.report.html.rows import HeldRows
from metricclust.report.mapping import decide
from metricclust.rows.redacted import Redacted

#: The first clusters have their traits, their best row and their neighbours.
MAX_DETAILED = 5000
#: Clusters with rare variants.
MAX_LISTED = 1000
_NEIGHBOURS = 3
_MOST_PATHS = 3
_OF_A_MODEL = "A model holds only one example of each leader."


def gather(facts: Facts, sort: str, mapping: MappingTable | None = None) -> dict[str, Any]:
    """For the page of a clustering."""
    reviewed = has_view(facts.metric, Rewriting) or has_view(facts.metric, Entities)
    if mapping is None and reviewed and not facts.stand_ins:
        mapping = MappingFile().table(decide(facts))
    elif mapping and isinstance(rows := facts.rows, Redacted):
        mapping = MappingTable._make(map(rows.redactor.scrubber(rows.items), mapping))
    page, content = _gather(facts, facts.ranked(sort), sort)
    content["gaps"] += [_OF_A_MODEL] * facts.stand_ins
    return content | {"review": mapping and page.review(mapping)}


def gather_changes(
    compared: Compared, facts: Facts, first_after: int, of_model: bool
) -> dict[str, Any]:
    """For the page of a comparison. The `facts` are of both sides, and AFTER's items come last."""
    page, content = _gather(facts, compared.ranked, "size", first_after)
    content["gaps"] += [_OF_A_MODEL] * of_model
    return content | {
        "sort": "change",
        "changes": changes.gather(compared, page.labels, MAX_DETAILED) | {"of_model": of_model},
    }


def _gather(
    facts: Facts, ranked: np.ndarray, sort: str, first_after: int | None = None
) -> tuple[_Page, dict[str, Any]]:
    labels = np.append(ranked, [label for label in (NOVEL, NOISE) if facts.sizes[label]])
    labels = labels.astype(np.int64)
    places = np.zeros(len(facts.sizes), np.int64)
    places[labels] = np.arange(len(labels))
    spell = Speller(facts.members.values)
    members = hold(facts.members, places, spell)
    context = {name: hold(of, places, Speller(())) for name, of in facts.context.items()}
    rows = HeldRows(facts, first_after)
    gaps = _gaps(facts, members, context, rows, max(spell.n_cut, rows.spell.n_cut))
    labels = labels[np.isin(labels, members.labels)]
    page = _Page(facts, spell, labels, members)
    with ThreadPoolExecutor(1) as pool:
        near = pool.submit(page.neighbours).result if _runs_on_threads(facts) else page.neighbours
        columns = {"clusters": page.clusters(), "members": page.members()}
        details = page.details(near())
    return page, {
        "unit": unit(facts.metric),
        "of_events": facts.of_events,
        "views": facts.metric.views,
        "names": facts.result.names,
        "sort": sort,
        "columns": spell.columns,
        "label_columns": with_defaults(facts.metric, Traits).label_columns(),
        "gaps": gaps,
        "show": _show_command(facts) if rows.n_left_out else None,
        **columns,
        "details": details,
        "slots": slots.gather(facts),
        "rows": rows.columns(labels, members),
        "context": [page.context(name, held) for name, held in context.items()],
        "rare": page.odd(),
        "domains": page.domains() if has_view(facts.metric, HostNames) else None,
        "time": charts.time(facts.activity, labels),
        "bursts": {each.cluster: attrs.asdict(each) for each in facts.bursts},
        **charts.summary(facts, ranked),
    }


@lru_cache(1 << 12)  # Few distances differ.
def _rounded(distance: float) -> float:
    return float(f"{distance:.4g}")


def _runs_on_threads(facts: Facts) -> bool:
    """A user's Python runs where it was called, and so does a cache's database."""
    space = facts.result.model.leaders.space
    return space.batched and not (space.costly or facts.metric.cache_file)


def _gaps(
    facts: Facts, members: Held, context: dict[str, Held], rows: HeldRows, n_cut: int
) -> list[str]:
    """What a search cannot find."""
    found = []
    for what, tally, held in [
        ("distinct items", facts.members, members),
        *((f"values of {name}", facts.context[name], held) for name, held in context.items()),
    ]:
        if len(held.texts) < len(tally.values) or not tally.complete:
            total = f"{'' if tally.complete else 'over '}{len(tally.values):,}"
            found.append(
                f"This report holds {len(held.texts):,} of {total} {what}, and the search cannot "
                "find the others."
            )
    if rows.n_left_out:
        counted = "The search sees" if rows.has_lines else "Times and shown values are counted in"
        found.append(
            f"{counted} {rows.n_held:,} of the {rows.n_held + rows.n_left_out:,} "
            f"{unit(facts.metric)}s, as the largest clusters are sampled. To see all of one, "
            f"run {_show_command(facts)} ID, with any other options that made this report."
        )
    elif facts.metric.counts_forms and not rows.has_lines:
        found.append(
            "The search sees one line of those that differ only in numbers, ids and paths, so it "
            "may miss such a value."
        )
    if n_cut:
        found.append(f"The search sees only the start of {plural(n_cut, 'very long item')}.")
    return found


def _show_command(facts: Facts) -> str:
    """All of it but the cluster's id."""
    paths = facts.rows.input.paths if facts.rows.input else ()
    named = shlex.join(map(os.path.basename, paths)) if 0 < len(paths) <= _MOST_PATHS else "FILE..."
    return f"metricclust show {named} --metric {facts.metric.name} --cluster"


class _Page:
    """`labels` are the clusters in the page's order. Novel items and noise come last."""

    def __init__(self, facts: Facts, spell: Speller, labels: np.ndarray, held: Held) -> None:
        self.facts, self.metric, self.result = facts, facts.metric, facts.result
        self.spell, self.labels, self.held = spell, labels, held
        as_given = facts.is_text and not spell.n_cut
        self.items = held.texts if as_given else take(facts.members.values, held.positions)
        self.n_held = self._lengths(held.labels)
        starts = np.cumsum(self.n_held) - self.n_held
        self.first_texts = take(held.texts, starts)
        #: The clusters in which a member may differ from the representative. Most have just one.
        several = (facts.distinct[labels] > 1) | facts.metric.counts_forms
        (self.varied,) = np.nonzero(several & (labels >= 0))
        ids, stops = labels[self.varied].tolist(), (starts + self.n_held)[self.varied]
        self.centres = dict(zip(ids, self.result.representatives_of(ids), strict=True))
        self.centre_texts = {label: spell(item) for label, item in self.centres.items()}
        #: By id, where its members stand.
        runs = map(range, starts[self.varied].tolist(), stops.tolist())
        self.runs = dict(zip(ids, runs, strict=True))

    def _lengths(self, labels: np.ndarray) -> np.ndarray:
        n_labels = len(self.facts.sizes)
        return np.bincount(labels % n_labels, minlength=n_labels)[self.labels]

    def clusters(self) -> dict[str, Any]:
        facts, labels, listed = self.facts, self.labels, self.labels.tolist()
        varied = list(self.centres)
        patterns = dict(zip(varied, self.result.patterns_of(varied), strict=True))
        # Where the metric has no pattern, the representative stands in.
        if self.items is not self.held.texts:
            for label, centre in self.centres.items():
                if patterns[label] in (str(centre), as_text(centre)):
                    patterns[label] = self.centre_texts[label]
        shown, representatives = list[Any]([0] * len(labels)), list[Any]([0] * len(labels))
        for at, label in zip(self.varied.tolist(), varied, strict=True):
            shown[at] = 0 if patterns[label] == self.first_texts[at] else patterns[label]
            representatives[at] = self._representative(label)
        columns = {
            "id_steps": np.diff(labels, prepend=0).tolist(),
            "size": facts.sizes[labels].tolist(),
            "distinct": facts.distinct[labels].tolist(),
            "held": self.n_held.tolist(),
            "pattern": shown,
            "representative": representatives,
        }
        if facts.of_events:
            # A lone event has nothing to generalize, and its values are what a reader wants.
            lone = {it: text for it, text in zip(listed, self.first_texts, strict=True)
                    if facts.sizes[it] == 1 and "\n" not in text.rstrip()}  # fmt: skip
            columns["brief"] = [
                display(self.metric).brief(lone.get(it, patterns.get(it, ""))) for it in listed
            ]
        if facts.has_severity:
            columns["severity"] = list(map(facts.severity, listed))
            columns["failure"] = list(map(facts.failure, listed))
            columns["gravity"] = facts.gravity[labels].tolist()
        if has_view(self.metric, HostNames):
            columns["n_domains"] = facts.domain_index.domains_per_cluster[labels].tolist()
        return columns

    def _representative(self, label: int) -> str | int:
        run, text = self.runs[label], self.centre_texts[label]
        try:
            return self.held.texts.index(text, run.start, run.stop) - run.start
        except ValueError:
            return text or 0

    def members(self) -> dict[str, Any]:
        facts, held, items, labels = self.facts, self.held, self.items, self.held.labels.tolist()
        # A short text may stand for several long items.
        apart = [
            at
            for label, run in self.runs.items()
            for at in run
            if held.texts[at] != self.centre_texts[label] or "… " in held.texts[at]
        ]
        found = facts.distances_of(held.positions[apart])
        distances, marks = list[Any]([0] * len(items)), list[Any]([0] * len(items))
        marker = Marker(self.metric, self.spell)
        for at, distance in zip(apart, found.tolist(), strict=True):
            distances[at] = _rounded(distance) or 0
            if distance:
                marks[at] = marker(items[at], self.centres[labels[at]]) or 0
            elif facts.of_events:
                marks[at] = of_words(held.texts[at], self.centre_texts[labels[at]], "event") or 0
        readable = list(map(display(self.metric).readable, items))
        return {
            "text": held.texts,
            "count": held.counts.tolist(),
            "distance": distances,
            "marks": marks,
            "readable": dict(compress(enumerate(readable), readable)),
        }

    @cached_property
    def _detailed(self) -> list[int]:
        """A cluster of one item needs no judging, so those come last."""
        ids = self.labels[self.labels >= 0]
        return ids[np.argsort(self.facts.distinct[ids] == 1, kind="stable")[:MAX_DETAILED]].tolist()

    def neighbours(self) -> dict[int, list[tuple[int, float]]]:
        return self.result.neighbours_of(self._detailed, _NEIGHBOURS)

    def details(self, neighbours: dict[int, list[tuple[int, float]]]) -> dict[int, dict[str, Any]]:
        """What only some clusters have, by id."""
        facts = self.facts
        found: dict[int, dict[str, Any]] = {label: {} for label in self._detailed}
        for label, near in neighbours.items():
            found[label]["near"] = [(other, _rounded(distance)) for other, distance in near]
        entities, hosts = offered(self.metric, Entities), offered(self.metric, HostNames)
        for label, own in found.items():
            if has_view(self.metric, Traits):
                own["traits"] = facts.traits(label)
            if entities and facts.distinct[label] > 1:
                row, own["conflicts"] = entities.golden(
                    *zip(*facts.members.pairs_of(label), strict=True)
                )
                own["golden"] = self.spell(row)
            if hosts and facts.domain_index.domains_per_cluster[label] > 1:
                own["domains"] = facts.domain_index.of(label)[:12]
        return found

    def context(self, name: str, held: Held) -> dict[str, Any]:
        (kept,) = np.nonzero(np.isin(held.labels, self.labels))
        return {
            "name": name,
            "text": take(held.texts, kept),
            "count": held.counts[kept].tolist(),
            "held": self._lengths(held.labels).tolist(),
            "total": self._lengths(self.facts.context[name].owners).tolist(),
        }

    def domains(self) -> dict[str, Any]:
        """Each member's registered domain. A name is 0 where it is that of its first member."""
        index = self.facts.domain_index
        firsts, numbers = first_rows(of_members := index.domain_of[self.held.positions])
        names = np.zeros(len(firsts), object)
        (own,) = np.nonzero(~index.is_bare[self.held.positions[firsts]])
        names[own] = take(index.names, of_members[firsts[own]])
        return {"names": names.tolist(), "steps": np.diff(numbers, prepend=0).tolist()}

    def odd(self) -> dict[str, Any]:
        found = rare.find(self.facts, MAX_LISTED)
        variants = self._lines if self.facts.of_events else self._among_members
        odd = [
            {"id": each.cluster.id, "n_variants": each.n_variants, **variants(each)}
            for each in found.odd
            if each.cluster.id in self.runs
        ]
        return {"odd": odd, "n_odd": found.n_odd}

    def _lines(self, odd: rare.Odd) -> dict[str, Any]:
        """In a log, a rare value makes a variant of a line that need be no member."""
        usual, informative = gist(self.metric, odd.usual[0]), rare.rare_values(odd.cluster)
        lines = []
        for (line, count), seen in zip(odd.variants, odd.seen, strict=True):
            text = self.spell(gist(self.metric, line))
            marks = of_words(text, usual, "event", informative) or of_words(text, usual, "word")
            lines.append({"text": text, "count": count, "marks": marks, "seen": attrs.asdict(seen)})
        return {"usual": self.spell(usual), "lines": lines}

    def _among_members(self, odd: rare.Odd) -> dict[str, Any]:
        place = {as_text(self.items[at]): at for at in self.runs[odd.cluster.id]}
        pairs = zip(odd.variants, odd.seen, strict=True)
        held = [(place[text], attrs.asdict(seen)) for (text, _), seen in pairs if text in place]
        return {"members": held}

    def review(self, table: MappingTable) -> dict[str, Any]:
        # The browser keeps decisions under `key`, which stays the same when the data change.
        key = [table.name, self.metric.name, *self.spell.columns]
        found = table._asdict() | {"key": sha256(ascii(key).encode()).hexdigest()[:16]}
        if self.spell.columns:
            found["row_texts"] = variants(self.metric, self.items)
        return found

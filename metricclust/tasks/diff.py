"""`diff`: which clusters are new, gone, up, down or shifted."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import attrs
import numpy as np

from metricclust import auto
from metricclust._core.credentials import Redactor
from metricclust._core.errors import InputError, show
from metricclust._core.items import aligned
from metricclust._core.text import Printed
from metricclust._core.texts import Coded
from metricclust._core.wording import argument
from metricclust.api import cluster
from metricclust.clustering import Clustering
from metricclust.distributed.runtime import Runtime
from metricclust.engine.settings import MAX_MEMORY
from metricclust.io import destinations
from metricclust.io.files import Files
from metricclust.metrics.protocol import Metric
from metricclust.report import TOP, overview
from metricclust.report.comparison import Change, Compared, Comparison, Gathered
from metricclust.report.facts import Facts, unit
from metricclust.report.new_domains import NewDomain
from metricclust.report.rates import CHANGES, NEW
from metricclust.rows import output
from metricclust.rows.labelled import COLUMNS, NAME, ClusterColumns, Labelled, cluster_names
from metricclust.rows.protocol import Rows
from metricclust.rows.redacted import Redacted
from metricclust.tasks import unseen
from metricclust.tasks.show import Line, marked_lines
from metricclust.tasks.sides import BothSides, Side
from metricclust.times.moments import Moment, duration
from metricclust.times.periods import Period

#: The lines that are given before and after each new one.
CONTEXT = 2
#: A cluster's row in the table names so many of its new domains.
_MOST_DOMAINS = 5


@attrs.frozen(eq=False, slots=False, repr=False)
class Diff:
    """The result of `diff`. It is true if a cluster has changed.

    Examples:
        >>> found = mc.diff(["job done"] * 50, ["job done"] * 50 + ["disk is full"] * 20, "log")
        >>> bool(found), found.has("gone"), found.counts["new"]
        (True, False, 1)
    """

    #: The clusters of both sides together.
    _clustering: Clustering
    _compared: Compared
    #: A side, or the leaders of a model with their labels.
    _before: Side | Labelled
    _after: Side
    _paths: tuple[str, ...]

    def __repr__(self) -> str:
        return self.summary()

    def __bool__(self) -> bool:
        return self.has(CHANGES[:-1])

    def has(self, changes: Iterable[str] | str) -> bool:
        """Whether any cluster has one of these changes. One that is up or down may have shifted
        too."""
        wanted = {changes} if isinstance(changes, str) else set(changes)
        if unknown := wanted.difference(CHANGES):
            raise InputError(f"a change is one of {', '.join(CHANGES)}, not {show(min(unknown))}")
        counts = self.counts | {"shifted": len(self._compared.shifts)}
        return any(map(counts.get, wanted)) or ("new" in wanted and bool(self.new_domains))

    @property
    def new_domains(self) -> list[NewDomain]:
        """Under `dns`, the registered domains that only AFTER has. They count as new."""
        return self._compared.new_domains

    @property
    def counts(self) -> dict[str, int]:
        """How many clusters are new, gone, up, down, shifted and the same."""
        return self._compared.counts

    @cached_property
    def clusters(self) -> list[Change]:
        """Every cluster, the worst change first."""
        return self._compared.describe(self._compared.ranked.tolist())

    def view(self, top: int | None = TOP) -> Comparison:
        """What the summary says, as plain data."""
        return self._compared.view(top)

    def summary(self, top: int | None = TOP, *, width: int = 100) -> str:
        """The worst changes, as the command line prints them."""
        from metricclust.report.terminal import changes

        return Printed(changes.of_comparison(self.view(top), width))

    def lines(self, context: int = CONTEXT) -> Iterator[Line]:
        """The lines of AFTER that are new, whole and in order, with credentials redacted.

        Args:
            context: How many lines to give before and after each.

        Examples:
            >>> found = mc.diff(["job done"], ["job done", "disk is full"], "log")
            >>> [(line.number, line.text, line.own) for line in found.lines()]
            [(1, 'job done', False), (2, 'disk is full', True)]
        """
        is_new, batches = self._compared.kinds == NEW, self._after.batches(cells=True)
        marked = ((batch, is_new[labels] & own) for batch, labels, own in batches)
        found = marked_lines(marked, context, of_files=self._after.rows.input is not None)
        return _redacted(found, Redactor(self._clustering.clusters.credentials))

    def table(self) -> dict[str, list[Any]]:
        """One row for each cluster, as columns that pandas and Polars take."""
        table = self._compared.table()
        if (domains := self._domains) is not None:
            own: dict[int, list[str]] = {}
            pairs = np.c_[self._after.labels, domains.codes][domains.codes >= 0]
            for label, code in np.unique(pairs, axis=0).tolist():
                own.setdefault(label, []).append(domains.values[code])
            table["new_domain"] = [_first_of(own.get(label, [])) for label in table["cluster"]]
        return table

    @cached_property
    def _domains(self) -> Coded | None:
        """The new domain of each of AFTER's distinct items, under a metric that has domains."""
        rows, new = self._after.rows, self.new_domains
        if not unseen.KnownDomains.apply_to(rows.metric):
            return None
        codes = unseen.places_among(new, rows.metric, rows.items)
        return Coded([each.in_words() for each in new], codes)

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the HTML report: one file, which works offline."""
        from metricclust.report import html

        destinations.check({argument("report"): os.fspath(path)}, self._paths)
        names = dict.fromkeys((self._compared.after.name, self._compared.before.name))
        title = title or (" against ".join(names) if all(names) else "Changes")
        side = self._before if isinstance(self._before, Side) else None
        rows = BothSides.of(self._before.rows, side, self._after)
        labels = np.append(self._before.labels, self._after.labels)
        facts = Facts(Labelled(rows, self._clustering.clusters, labels), values=True)
        page = html.render_changes(self._compared, facts, rows.first_after, title, side is None)
        destinations.write_text(os.fspath(path), page)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write AFTER's rows, each with its cluster and that cluster's change."""
        if (source := self._after.rows.input) is None:
            raise InputError("this needs the rows of files, from mc.read; try table()")
        destinations.check({argument("output"): os.fspath(path)}, self._paths)
        added = {"change": str} | {name: COLUMNS[name] for name in ("cluster", "pattern")}
        kinds, columns = self._compared.kinds, ClusterColumns(clusters := self._clustering.clusters)
        added |= {NAME: str} if clusters.names else {}
        if (domains := self._domains) is not None:
            added["new_domain"] = str
        with output.opened(source, added, os.fspath(path), format) as writer:
            for batch, labels, own in self._after.batches("writing", cells=True):
                found = dict(zip(COLUMNS, columns(labels, np.empty(0)), strict=True))
                cells = [Coded(CHANGES, kinds[labels]), found["cluster"], found["pattern"]]
                if clusters.names:
                    cells.append(cluster_names(clusters, labels))
                if domains is not None:
                    cells.append(Coded(domains.values, domains.codes[batch.examples]))
                writer.write(batch, cells, own)


def diff(
    before: Iterable[Any] | Files | Clustering,
    after: Iterable[Any] | Files | None = None,
    metric: Any = None,
    *,
    at: Any = None,
    last: Any = None,
    height: float | None = None,
    radius: Any = 0,
    redact: Any = (),
    mapping: Mapping[str, str] | str | os.PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = False,
    max_memory: float = MAX_MEMORY,
) -> Diff:
    """Cluster two inputs together, and say of each cluster how its rate has changed.

    Args:
        before: A collection, files from `read`, or a model from `cluster` or `load`.
        after: A collection, or files.
        metric: As for `cluster`; a model has its own.
        at: Instead of `after`, the time at which `before` is cut, such as "2024-03-01 14:30".
        last: Instead of `after`, the span at the end of `before` to compare with the rest, as "1h".
        mapping: Its edits correct and name the clusters, as in `Clustering.corrected`.
        height: As for `cluster`, and so are `radius`, `redact`, `workers`, `progress` and
            `max_memory`.

    Examples:
        >>> found = mc.diff(["job done"] * 50, ["job done"] * 50 + ["disk is full"] * 20, "log")
        >>> found.clusters[0].change, found.clusters[0].pattern
        ('new', 'disk is full')
    """
    if sum(given is not None for given in (after, at, last)) != 1:
        ways = f"a second input, {argument('at')} or {argument('last')}"
        raise InputError(f"say what is compared with one of these: {ways}")
    where: dict[str, Any] = {"workers": workers, "progress": progress, "max_memory": max_memory}
    runtime = Runtime(**where)
    if isinstance(before, Clustering):
        if after is None:
            raise InputError("a model holds no rows to cut at a time; give a second input")
        named = before.metric if auto.is_auto(metric) else auto.choose(metric).metric
        if height is not None or radius or named.name != before.metric.name:
            raise InputError("a model has its own metric, height and radius; leave those out")
        before = before if mapping is None else before.corrected(mapping)
        return _against_model(
            before.redacting(redact), Side.read(after, before.metric, before.schema, runtime), where
        )

    given = [auto.rereadable(each) for each in (before, after) if each is not None]
    metric, reason = auto.choose(metric, *given, given=auto.in_units(height, radius))
    moment = None if at is None else Moment.of(at, "at")
    cut = moment if last is None else duration(last, "last")
    inputs = [Side.read(given[0], metric, None, runtime)]
    if after is not None:
        inputs.append(Side.read(given[1], metric, inputs[0].rows.schema(), runtime))
    for each, name in zip(inputs, ["the input"] if cut else ["BEFORE", "AFTER"], strict=True):
        if not each.rows.items:
            raise _empty(each.name or name, metric, [(o.name, o.rows.period()) for o in inputs])
    was, now = inputs[0].cut(cut) if cut else inputs
    columns = getattr(inputs[0].rows.items[0], "columns", ())
    with was.locating(), now.locating():
        items = [item for each in inputs for item in aligned(each.rows.items, columns)]
        weights = np.concatenate([each.rows.weights for each in inputs])
        result = cluster(
            items, metric, weights=weights, height=height, radius=radius, redact=redact, **where
        )
    result = result if mapping is None else result.corrected(mapping)
    was.labels = result.item_labels[: len(was.rows.items)]
    now.labels = result.item_labels[-len(now.rows.items) :]
    sides = [side.gathered(result.clusters) for side in (was, now)]
    notes = list(dict.fromkeys([reason, *result.metric.notes(), *was.notes(), *now.notes()]))
    facts, redactor = _facts(result, items, result.item_labels, weights)
    compared = Compared(facts, sides[0], sides[1], list(filter(None, notes)))
    earlier = was.redacted(redactor).values(facts.result, compared.comparable, compared.before)
    later = now.redacted(redactor).values(facts.result, compared.comparable, compared.after)
    compared.note_shifts(later.shifts(earlier))
    compared.values = later.changed(earlier, compared.unchanged.tolist())
    compared.notes += overview.redactions(facts)
    compared.new_domains = unseen.between(was.redacted(redactor), now.redacted(redactor))
    return Diff(result, compared, was, now, was.paths + now.paths)


def _against_model(model: Clustering, now: Side, where: dict[str, Any]) -> Diff:
    if not model.n_leaders:
        raise InputError("the model has no rows to compare")
    if not now.rows.items:
        raise _empty(now.name or "AFTER", model.metric, [("the model", model.period)])
    with now.locating():
        result = (opened := model.open_ended()).update(now.rows.items, now.rows.weights, **where)
    now.labels = result.item_labels
    both = result.clusters
    earlier, later = Gathered(both, "the model"), now.gathered(both)
    facts, redactor = _facts(result, both.leader_items, both.leader_labels, both.leader_counts)
    now.redacted(redactor).values(both, np.empty(0, np.int64), later)
    earlier.sizes[result.ids] = result.sizes
    earlier.sizes -= later.sizes
    earlier.period = model.period
    gone = np.flatnonzero((earlier.sizes > 0) & (later.sizes == 0)).tolist()
    earlier.examples = dict(zip(gone, facts.result.representatives_of(gone), strict=True))
    notes = [*now.notes(), "A model keeps no values, so only the rates are compared"]
    if later.period and not earlier.period:
        notes.append("The model has no times")
    notes += overview.redactions(facts)
    compared = Compared(facts, earlier, later, notes)
    compared.new_domains = unseen.between(model.clusters, now.redacted(redactor))
    leaders = Rows(model.metric, opened.leader_items, opened.leader_counts)
    # The update may have reordered and regrouped the model's leaders, but they arrived first.
    labels, arrived = np.empty(opened.n_leaders, np.int64), both.model.leaders.arrival
    labels[opened.clusters.model.leaders.arrival] = both.leader_labels[arrived[: len(labels)]]
    before = Labelled(leaders, both, labels)
    return Diff(result, compared, before, now, now.paths)


def _facts(
    result: Clustering, items: list[Any], labels: np.ndarray, counts: np.ndarray
) -> tuple[Facts, Redactor]:
    """A comparison shows no credentials. The redactor counts those in all its rows."""
    rows = Rows(result.metric, items, counts)
    facts = Facts(Labelled(rows, result.clusters, labels), stand_ins=True).redacted
    assert isinstance(facts.rows, Redacted)
    return facts, facts.rows.redactor


def _first_of(domains: list[str]) -> str | None:
    more = [f"and {len(domains) - _MOST_DOMAINS:,} more"] * (len(domains) > _MOST_DOMAINS)
    return "; ".join(domains[:_MOST_DOMAINS] + more) or None


def _redacted(lines: Iterator[Line], redactor: Redactor) -> Iterator[Line]:
    while some := list(islice(lines, 10_000)):
        texts = redactor([line.text for line in some])
        yield from (line._replace(text=text) for line, text in zip(some, texts, strict=True))


def _empty(name: str, metric: Metric, others: list[tuple[str, Period | None]]) -> InputError:
    ranges = (f"; {other or 'the other side'} is from {time}" for other, time in others if time)
    return InputError(f"{name} has no {unit(metric)}s to compare{''.join(ranges)}")

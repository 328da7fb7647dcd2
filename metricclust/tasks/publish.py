"""The steps from a result to files, which the commands share."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import attrs

from metricclust import storage
from metricclust._core.errors import InputError
from metricclust._core.packed import take
from metricclust._core.tally import numbered
from metricclust._core.text import as_text
from metricclust._core.texts import Coded
from metricclust._core.wording import argument, note
from metricclust.clustering import Clustering
from metricclust.io import destinations, writers
from metricclust.io.files import Files
from metricclust.io.mapping import MappingFile
from metricclust.metrics.capabilities import (
    HostNames,
    Severities,
    SlotCaptures,
    has_view,
    required,
)
from metricclust.metrics.protocol import Metric, require_open
from metricclust.report import mapping, table
from metricclust.report.facts import Facts
from metricclust.rows import output
from metricclust.rows.labelled import plain_distances
from metricclust.tasks.match import Matched

_MATCH_COLUMNS = {"match": str, "distance": float, "reason": str}


@attrs.frozen(kw_only=True)
class Outputs:
    """The files that a job is to write. "-" is standard output."""

    output: str | None = None
    clusters: str | None = None
    tree: str | None = None
    rules: str | None = None
    report: str | None = None
    mapping: str | None = None
    save: str | None = None
    #: For `output` and `clusters`; by default their names tell.
    output_format: str | None = None
    #: The order of the clusters.
    sort: str = "size"
    #: The mapping takes its own suggestions.
    accept_all: bool = False
    #: `output` has the values of each `<*>`.
    slots: bool = False

    @property
    def paths(self) -> dict[str, str]:
        names = ("output", "clusters", "tree", "rules", "report", "mapping", "save")
        return {argument(n): path for n in names if (path := getattr(self, n)) is not None}

    def check(self, files: Files, other_inputs: Sequence[str]) -> None:
        """Refuse, before any work, what could not be written or would destroy something."""
        parts = output.part_names(self.output, len(files.paths))
        if parts and not files.shareable:
            raise InputError(f"an {argument('output')} with * needs files, not a pipe")
        named = {f"{argument('output')}, part {at},": part for at, part in enumerate(parts)}
        destinations.check(self.paths | named, [*files.paths, *other_inputs])
        for path in filter(None, (self.output, self.clusters)):
            writers.format_of(path, self.output_format)
        if self.save:
            storage.require_replaceable(self.save)

    def check_metric(self, metric: Metric) -> None:
        """Refuse what this metric cannot give."""
        if self.save:
            require_open(metric, argument("save"))
        if self.sort == "severity":
            required(metric, Severities, argument("sort", "severity"))
        if self.slots:
            required(metric, SlotCaptures, argument("slots"))
        if self.rules:
            required(metric, SlotCaptures, argument("rules"))
        if self.slots and not self.output:
            raise InputError(f"{argument('slots')} needs {argument('output')}")
        if self.accept_all and not self.mapping:
            raise InputError(f"{argument('accept_all')} needs {argument('mapping')}")
        if self.mapping:
            MappingFile(self.mapping)  # A fault in it shows now.


def corrected(result: Clustering, outputs: Outputs) -> Clustering:
    """With the decisions of the mapping, which is read only now in case it was edited meanwhile."""
    if outputs.mapping and os.path.exists(outputs.mapping):
        return result.corrected(outputs.mapping, accept_all=outputs.accept_all)
    return result.corrected({}, accept_all=True) if outputs.accept_all else result


def publish(
    result: Clustering, outputs: Outputs, *, values: bool = False, client: Any = None
) -> Callable[[], Facts]:
    """Write the outputs of a result from files. Returns a function for its `Facts`, which with
    `values` have those of each `<*>`."""
    source = result.files
    facts = cache(lambda: result.facts(values=bool(values or outputs.report)))
    if outputs.sort == "first-seen" and not source.has_times:
        advice = f"name their column with {argument('time_column')}"
        raise InputError(f"{argument('sort', 'first-seen')} needs times: {advice}")
    if source.reading.show:
        facts().redacted.context  # noqa: B018  A name that no row has shows before anything is written.
    if outputs.save:
        with storage.locked(outputs.save):
            result.save(outputs.save)
    if outputs.tree:
        tree = result if result.names else result.dendrogram
        destinations.write_text(outputs.tree, tree.to_newick())
    spellings = review = None
    if outputs.mapping:
        file = MappingFile(outputs.mapping)
        earlier = mapping.read(file, facts()) if os.path.exists(file.path) else None
        file.write(spellings := result.mapping(earlier, accept_all=outputs.accept_all))
        review = file.table(spellings) if outputs.report else None
    elif outputs.report and result.clusters.model.decisions:
        review = MappingFile().table(result.mapping())
    if outputs.output:
        how: dict[str, Any] = {"mapping": spellings, "slots": outputs.slots, "client": client}
        result.write(outputs.output, outputs.output_format, **how)
    if outputs.clusters:
        passed_on = writers.format_of(outputs.clusters, outputs.output_format) == "md"
        view = table.readable if passed_on else table.clusters
        columns = view(facts(), outputs.sort)
        writers.write_table(outputs.clusters, outputs.output_format, columns)
    if outputs.rules:
        found = result.rules()
        destinations.write_text(outputs.rules, found.to_json())
        note(found.summary())
    if outputs.report:
        from metricclust.report import html

        page = html.render(facts(), source.title, outputs.sort, review)
        destinations.write_text(outputs.report, page)
    return facts


def write_matches(
    matched: Matched, path: str, format: str | None = None, *, only_hits: bool = False
) -> None:
    """Write the rows of the files that were matched, each with its entry."""
    found, counted = matched.found, matched.rows
    assert counted.input is not None
    entries = [None if entry is None else as_text(entry) for entry in found.entries]
    columns: list[list[Any]] = [entries, list(plain_distances(found.distances)), found.reasons]
    added = _MATCH_COLUMNS
    if has_view(counted.metric, HostNames):
        added, columns = added | {"decoded": str}, [*columns, found.decoded]
    with output.opened(counted.input, added, path, format, False) as writer:
        for batch in counted.batches("writing", cells=True):
            used, places = numbered(batch.examples)
            values = [Coded(take(column, used), places) for column in columns]
            writer.write(batch, values, found.indices[batch.examples] >= 0 if only_hits else None)

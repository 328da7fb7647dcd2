"""A result's clusters as the edits of a mapping decide them."""

import os
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from metricclust._core.tally import total_by
from metricclust.engine.model import Model, deciding
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.decisions import Decisions
from metricclust.io.mapping import MappingFile
from metricclust.report import mapping
from metricclust.report.facts import Facts
from metricclust.rows.given import GivenRows
from metricclust.rows.labelled import Labelled
from metricclust.rows.protocol import Rows


def corrected(
    clusters: Clusters, given: GivenRows, edits: Any, accept_all: bool
) -> tuple[Model, GivenRows] | None:
    """None if nothing changes. `edits` are a mapping or its file."""
    old, model = clusters.model, clusters.model.undecided
    facts, leader_of = computed(clusters, given)
    if not isinstance(edits, Mapping):
        os.stat(edits)
        edits = mapping.read(MappingFile(os.fspath(edits)), facts)
    pins, names, items = mapping.pins(facts, edits, accept_all)
    if not (pins or old.decisions):
        return None
    if pins:
        decisions = Decisions.of(pins, names, items, model.labels, old.decisions)
        rows = facts.rows.items, facts.rows.weights, leader_of
        model, decisions, leader_of = deciding.pinned(model, decisions, *rows)
        model = deciding.labelled(model, decisions, clusters.runtime.distances)
        given = attrs.evolve(given, leader_of=leader_of[: len(given.leader_of)])
    if facts.rows is not given.rows:  # It was loaded or updated, so its ids are in use.
        model = deciding.with_ids_of(old, model)
    return model, given


def computed(clusters: Clusters, given: GivenRows) -> tuple[Facts, np.ndarray]:
    """The clusters before any decision, and the leader of each of their rows. The leaders stand in
    for the rows that are no longer held."""
    model, rows, leader_of = clusters.model.undecided, given.rows, given.leader_of
    rest = model.leaders.counts - total_by(leader_of, rows.weights, len(model.labels))
    if len(others := np.flatnonzero(rest)):
        items = [*rows.items, *model.leaders.examples(others)]
        rows = Rows(clusters.metric, items, np.append(rows.weights, rest[others]))
        leader_of = np.append(leader_of, others)
    undecided = attrs.evolve(clusters, model=model)
    return Facts(Labelled(rows, undecided, model.labels[leader_of])), leader_of

"""All that is done to open a model of an earlier release.

A file has a *format*, which says what it holds, and a built-in metric has an *edition*, which says
by what rules its keys were made. No old rules are kept: a model of an earlier edition gets new keys
and a new tree from its stored examples, and keeps its ids and counts.
"""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust import metrics
from metricclust._core.errors import ModelError
from metricclust.engine.distances import Distances
from metricclust.engine.distinct import Examples, by_arrival
from metricclust.engine.model import Model, link_height
from metricclust.engine.model.linking import link
from metricclust.engine.settings import MAX_MEMORY
from metricclust.metrics import built_in
from metricclust.metrics.protocol import Metric

FORMAT = 5
#: Raise a metric's edition whenever its keys or distances change. Those not named here have 1.
EDITIONS = {"cosine": 2, "dns": 3, "dns-shape": 3, "entity": 2, "gower": 2, "log": 4, "name": 3}

#: What later formats added to `model.json`, with the values that stand for that in earlier ones.
_ADDED: dict[str, Any] = {
    "linkage": "average",
    "arrival": False,
    "nearest": False,
    "silhouette": None,
    "spreads": None,
    "period": None,
    "decisions": None,
    "derived": 0,
    "redact": {"patterns": (), "tag": None},
}


def current_header(header: dict[str, Any]) -> dict[str, Any]:
    """`model.json` as the present format has it."""
    return _ADDED | header | {"metric": {"edition": 1} | header["metric"]}


def current_input(format: int, read: Callable[[str], Any]) -> dict[str, Any]:
    """`input.json`, which format 1 lacks."""
    return dict(read("input.json")) if format > 1 else {"schema": None, "metric": None}


def example_rows(
    format: int, examples: Sequence[Any], read: Callable[[str], np.ndarray]
) -> np.ndarray:
    """`examples.npy`. Before format 5, a file has the examples of all leaders or of none."""
    return read("examples.npy") if format > 4 else np.arange(len(examples))


def is_outdated(saved: dict[str, Any]) -> bool:
    """Whether the rules of a saved built-in metric have changed since."""
    if saved["name"] is None:
        return False
    if saved["edition"] > (edition := EDITIONS.get(saved["name"], 1)):
        raise ModelError(
            f"its metric {saved['name']} is newer than this release; upgrade metricclust"
        )
    return bool(saved["edition"] < edition)


def migrated(model: Model, saved: dict[str, Any]) -> Model:
    """The model under its metric's present rules, which the next cut or update follows."""
    old, examples = model.leaders, model.leaders.examples()
    counts, labels = old.counts.tolist(), model.labels.tolist()
    metric = _metric(saved["name"], saved["state"], examples, old.counts)
    forms = list(metric.fold(examples)) if examples else []
    keys = list(metric.prepare(forms)) if examples else []
    for at, form in enumerate(forms if (saved["name"], saved["edition"]) == ("log", 1) else ()):
        if counts[at] > 1 and (key := _success(metric, form)) is not None:
            counts[at] -= 1
            counts.append(1)
            labels.append(labels[at])
            keys.append(key)
            examples.append(metric.pattern([key], np.ones(1, np.int64)))
    weights, named = np.array(counts, np.int64), Examples.given(examples)
    arrival = by_arrival(old.arrival, len(keys))
    leaders = attrs.evolve(
        old, metric=metric, keys=keys, counts=weights, examples=named, pivots=None, arrival=arrival
    )
    manner = link_height(model.cut), model.dendrogram.linkage, old.weighted
    tree = link(Distances(leaders.space), weights, *manner, MAX_MEMORY)
    tree = attrs.evolve(tree, leaf_names=named)
    return attrs.evolve(model, leaders=leaders, dendrogram=tree, labels=np.array(labels, np.int64))


def _metric(name: str, state: dict[str, Any], examples: list[Any], counts: np.ndarray) -> Metric:
    """The fitted metric, from its saved fields and the leaders."""
    if name == "name":  # All that it had learned was of the old forms.
        blank = metrics.Name(state.get("legal_forms", ()))
        fitted = blank.fit(blank.fold(examples), counts)
        return attrs.evolve(fitted, consensus=state.get("consensus", False))
    if name == "log" and "outcomes" not in state:
        return _log_with_outcomes(state, examples, counts)
    metric: Any = built_in(name)(**state)
    if name == "entity" and examples:
        return metric.learned(metric.fold(examples), counts)
    if name == "gower" and examples:
        forms = metric.fold(examples)
        return metric.with_labels(forms).with_values(forms, counts)
    return metric


def _log_with_outcomes(state: dict[str, Any], examples: list[Any], counts: np.ndarray) -> Metric:
    """One example of each statement cannot show which words vary, so that is carried over."""
    blank = metrics.Log(state["masks"], state["delimiters"])
    if not (forms := blank.fold(examples)):
        return blank
    known = {field: state[field] for field in ("layouts", "slots", "templates")}
    log = attrs.evolve(blank, **known).learned(forms, counts)
    log = attrs.evolve(log, preamble=state["preamble"])
    successes = filter(None, (_success(log, form) for form in forms))
    more = {f"{kind}\n{log.preamble}{words}": template for kind, words, template in successes}
    return attrs.evolve(log, templates=more | log.templates)


def _success(log: Any, form: str) -> tuple[str, str, str] | None:
    """Edition 1 of `log` did not tell outcomes apart. Where only a value makes the example of a
    routine statement a failure, this is the key of the successes that were counted with it."""
    from metricclust.metrics.log.outcomes import says_failure

    found = log.parsed(form)
    if not found.outcome or found.level in ("WARN", "ERROR", "FATAL"):
        return None
    kind, words, _ = log.key(attrs.evolve(log.style, with_outcomes=False).statement(form, found))
    if found.thrown or says_failure(words):
        return None
    return kind, words, log.key(log.style.statement(form, found))[2]

"""A metric as plain data in a saved model. No code is ever run or imported by its name there."""

from typing import Any

import attrs

from metricclust._core.errors import ModelError
from metricclust._core.wording import argument, either
from metricclust.metrics import built_in
from metricclust.metrics.options import configured
from metricclust.metrics.protocol import Metric, is_built_in
from metricclust.storage.migrations import EDITIONS, is_outdated


def describe(metric: Metric) -> dict[str, Any]:
    """The name of a built-in metric, and what any metric has learned."""
    if is_built_in(metric):
        fields = [field for field in attrs.fields(type(metric)) if field.init]  # type: ignore[arg-type]
        options = {field.alias: getattr(metric, field.name) for field in fields}
        return {"name": metric.name, "edition": EDITIONS.get(metric.name, 1), "state": options}
    if getattr(metric, "encoder", None) and not getattr(metric, "decoder", None):
        raise ModelError("give both encode and decode, or the saved model could not be opened")
    state = metric.state()
    if state is None and type(metric).fit is not Metric.fit:
        raise ModelError(
            f"{type(metric).__name__} learns from the data, so it needs the methods state() and "
            "restore(state) to be saved"
        )
    return {"name": None, "state": state}


def identify(metric: Metric) -> dict[str, Any] | None:
    """For a user's metric: where its code is, and the values of its options."""
    if is_built_in(metric):
        return None
    options = {option.field: getattr(metric, option.field) for option in metric.options}
    return {"origin": _origin(metric), "options": options}


def rebuild(
    description: dict[str, Any], own: dict[str, Any] | None, given: Metric | None
) -> Metric:
    """The saved metric; of an outdated one, a blank that can decode its examples."""
    name, state = description["name"], description["state"]
    if name is not None:
        if given is not None and not (is_built_in(given) and given.name == name):
            advice = either("pass no other", "leave --metric out")
            raise ModelError(f"the model holds its own metric, {name!r}; {advice}")
        return built_in(name)() if is_outdated(description) else built_in(name)(**state)
    origin, options = (own["origin"], own["options"]) if own else (None, {})
    if given is None or is_built_in(given) or _differ(origin, _origin(given)):
        made = f"the model was made with your own metric{f', {origin}' if origin else ''}"
        how = either("", f" with {argument('metric', origin)}")
        raise ModelError(f"{made}; pass that one again{how}")
    # The file names the fields, so only those that the metric offers are set.
    offered = {option.field for option in given.options}
    if fields := {field: value for field, value in options.items() if field in offered}:
        given = configured(given, **fields)
    return given if state is None else given.restore(state)


def _origin(metric: Metric) -> str | None:
    """`module:name` of its code, by which a saved model notices another metric."""
    return getattr(metric, "origin", f"{type(metric).__module__}:{type(metric).__name__}")


def _differ(saved: str | None, given: str | None) -> bool:
    """A lambda has no name to go by, and a script's function may since be imported from it."""
    if saved is None or given is None:
        return False
    (home, name), (other_home, other_name) = (each.split(":", 1) for each in (saved, given))
    modules = {module.rpartition(".")[2] for module in (home, other_home)}
    return name != other_name or (len(modules) > 1 and "__main__" not in modules)

"""From the edits of a mapping to the pins of a model."""

from collections import Counter, defaultdict
from typing import Any

from metricclust._core.errors import InputError, show
from metricclust._core.spellings import Spellings
from metricclust._core.text import plural
from metricclust._core.wording import note
from metricclust.engine.model.decisions import STAYS, Pin
from metricclust.engine.model.variants import SEPARATOR, identities
from metricclust.metrics.protocol import Metric

_LISTED = 3


def consistent(metric: Metric, mapping: Spellings) -> Spellings:
    """With each edit followed to its last canonical. Edits that contradict each other are
    refused."""
    edited = {variant: to for variant, to in mapping.edited().items() if to.strip()}
    found = Spellings(mapping)
    found.automatic, found.lines, found.source = mapping.automatic, mapping.lines, mapping.source
    for variant in edited:
        path = [variant]
        while (to := edited.get(path[-1], path[-1])) != path[-1]:
            if to in path:
                raise _refusal(mapping, path[path.index(to) :], "they go round in a circle")
            path.append(to)
        found[variant] = path[-1]
    firsts: dict[Any, str] = {}
    for variant, identity in zip(edited, identities(metric, list(edited)), strict=True):
        if found[first := firsts.setdefault(identity, variant)] != found[variant]:
            raise _refusal(mapping, [first, variant], "they differ only in values that are masked")
    return found


def _refusal(mapping: Spellings, variants: list[str], reason: str) -> InputError:
    said = (f"{show(it)} maps to {show(mapping[it])}{_line(mapping, it)}" for it in variants)
    start = f"{mapping.source}: " * bool(mapping.source)
    return InputError(
        f"{start}these decisions contradict each other, as {reason}: {'; '.join(said)}"
    )


def _line(mapping: Spellings, variant: str) -> str:
    return f" (line {mapping.lines[variant]})" if variant in mapping.lines else ""


def pins(
    mapping: Spellings, labels: dict[str, int], of_spellings: bool
) -> tuple[tuple[Pin, ...], tuple[str, ...]]:
    """The pins, and the names of their groups. `labels` has each variant's computed cluster."""

    def head(variant: str) -> str:
        """A row that is mapped to a member of a group is in that group."""
        return mapping.get(mapping[variant]) or mapping[variant]

    edited = {variant: to for variant, to in mapping.edited().items() if to.strip()}
    groups = {name: at for at, name in enumerate(sorted(set(map(head, edited))))}
    clusters: dict[int | str, list[str]] = defaultdict(list)
    for variant, label in labels.items():
        clusters[label if label >= 0 else variant].append(variant)
    found = {variant: groups[head(variant)] for variant in edited}
    for cluster in clusters.values():
        if not any(head(variant) in groups for variant in cluster):
            continue
        # What is only suggested, or blanked, stays with the bulk of its cluster.
        doubted, weights = mapping.suggestions if of_spellings else {}, Counter[str]()
        for variant in sorted(cluster):
            if (name := head(variant)) and (name in groups or name not in doubted):
                weights[name] += mapping.counts[variant]
        bulk = max(weights, key=weights.__getitem__)
        for variant in cluster:
            found[variant] = groups.get(head(variant) if head(variant) in weights else bulk, STAYS)
    typed = {to for variant, to in edited.items() if to != variant}
    if not of_spellings:  # A row is no name.
        typed = {to for to in typed if to not in mapping and SEPARATOR not in to}
    rows = (Pin(it, mapping[it], it in edited, group) for it, group in sorted(found.items()))
    return tuple(rows), tuple(name * (name in typed) for name in groups)


def report_unused(earlier: Spellings, mapping: Spellings) -> None:
    """Tell of the edits whose variants the data lack."""
    edited = mapping.edited()
    unused = [it for it in edited if it not in mapping.counts and it.strip() not in mapping.counts]
    if unused:
        listed = ", ".join(f"{show(it)}{_line(earlier, it)}" for it in unused[:_LISTED])
        more = f" and {len(unused) - _LISTED:,} more" * (len(unused) > _LISTED)
        start = f"{earlier.source}: " * bool(earlier.source)
        note(f"{start}kept {plural(len(unused), 'decision')} that no row matches: {listed}{more}")

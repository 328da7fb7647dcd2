"""The conditions of `where`, such as `status=500`, `host!=db1` and `path~^/api`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import label
from metricclust._core.errors import InputError, show
from metricclust._core.text import clean
from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.io.cells import text

_CONDITION = re.compile(r"(.+?)\s*(!=|!~|==?|~)(.*)", re.DOTALL)


@attrs.frozen
class Condition:
    """A cell is one of the values, or the expression is found in it; or else the opposite."""

    name: str
    wanted: frozenset[str] | re.Pattern[str]
    negated: bool = False

    def typed(self) -> list[str]:
        """As the command line takes it."""
        start = f"{self.name}{'!' * self.negated}"
        if isinstance(self.wanted, re.Pattern):
            return [f"{start}~{self.wanted.pattern}"]
        return [f"{start}={value}" for value in sorted(self.wanted)]

    def holds(self, cells: Texts) -> np.ndarray:
        if isinstance(self.wanted, re.Pattern):
            return cells.matches(self.wanted) != self.negated
        return cells.is_in(self.wanted) != self.negated


def conditions(given: Any) -> tuple[Condition, ...]:
    """From one text, several, or a dict. The values for one name are alternatives."""
    merged: dict[Any, Condition] = {}
    for each in _each(given):
        key = (label(each.name), each.negated) if isinstance(each.wanted, frozenset) else each
        earlier = merged.setdefault(key, each)
        if isinstance(earlier.wanted, frozenset) and isinstance(each.wanted, frozenset):
            merged[key] = attrs.evolve(earlier, wanted=earlier.wanted | each.wanted)
    return tuple(merged.values())


def _each(given: Any) -> Iterator[Condition]:
    if isinstance(given, Condition):
        yield given
    elif isinstance(given, Mapping):
        for name, wanted in given.items():
            if not isinstance(wanted, re.Pattern):
                several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
                wanted = frozenset(clean(text(one)) for one in (wanted if several else [wanted]))
            yield Condition(str(name), wanted)
    elif isinstance(given, Iterable) and not isinstance(given, str):
        yield from (condition for one in given for condition in _each(one))
    elif given is not None:
        yield _parsed(given)


def _parsed(given: Any) -> Condition:
    found = _CONDITION.fullmatch(given.lstrip()) if isinstance(given, str) else None
    if found is None or found[1].endswith(("<", ">")):
        forms = "NAME=VALUE, NAME!=VALUE, NAME~REGEX or NAME!~REGEX"
        raise InputError(f"{argument('where')} is {forms}, not {show(given)}")
    name, operator, value = found.groups()
    try:
        wanted = re.compile(value) if "~" in operator else frozenset([clean(value)])
    except re.error as error:
        raise InputError(f"{show(value)} is not a regular expression: {error}") from None
    return Condition(name, wanted, operator.startswith("!"))

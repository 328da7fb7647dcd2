"""The options that metrics declare for the command line. This module imports nothing heavy, so
that `--help` can list them at once."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

M = TypeVar("M")


class Option(NamedTuple):
    """An option of the command line that sets a field of a metric.

    Examples:
        >>> class Versions(mc.Metric):
        ...     options = (mc.Option("--places", "places", "how many numbers count", parse=int),)
        ...     places = 3
        >>> Versions.options[0].parse("2")
        2
    """

    flag: str
    field: str
    help: str = ""
    #: What the help calls its value.
    value: str = "VALUE"
    #: From what was typed to the value. It raises ValueError if it cannot.
    parse: Callable[[str], Any] = str
    #: For an option that may be repeated: from all its values to the field, as `list` or `dict`.
    collect: Callable[[list[Any]], Any] | None = None
    #: For a switch, which takes no value: what it sets the field to.
    sets: Any = None


def configured(metric: M, **fields: Any) -> M:
    """A copy of a metric in which these fields, those of its options, are set."""
    import attrs

    if attrs.has(type(metric)):
        return attrs.evolve(metric, **fields)  # type: ignore[misc]
    changed = copy.copy(metric)
    vars(changed).update(fields)
    return changed


def names(given: Any) -> tuple[str, ...]:
    """For a field that takes one name or several."""
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def _column_weight(typed: str) -> tuple[str, float]:
    name, _, weight = typed.rpartition("=")
    if not name:
        raise ValueError("give NAME=WEIGHT, such as price=2")
    return name, float(weight)


def _column_pair(typed: str) -> tuple[str, str]:
    name, _, other = typed.partition("=")
    if not (name and other):
        raise ValueError("give two columns, such as zip=postcode")
    return name, other


def _role(typed: str) -> tuple[str, str]:
    role, equals, name = typed.partition("=")
    if not equals:
        raise ValueError("give ROLE=NAME, such as message=text")
    return role.lower(), name


LOG = (
    Option("--no-outcomes", "outcomes", "do not separate failures from successes", sets=False),
    Option(
        "--field", "fields", "the message, level, time or outcome field", "ROLE=NAME", _role, dict
    ),
    Option("--mask", "masks", "treat matching text as a variable", "REGEX", collect=list),
    Option("--delimiters", "delimiters", "extra word delimiters", "CHARS"),
)
RECORDS = (
    Option("--column-weight", "weights", "the weight of a column", "NAME=W", _column_weight, dict),
)
HAMMING = (
    Option("--missing", "missing", "skip positions that are empty or equal VALUE", collect=list),
)
NAME = (
    Option(
        "--legal-form", "legal_forms", "add a legal form, SHORT or SHORT=LONG", "FORM", str, list
    ),
    Option("--consensus", "consensus", "use consensus spellings as patterns", sets=True),
)
ENTITY = (
    Option("--same", "same", "rows that differ in this column never merge", "NAME", str, list),
    Option(
        "--distinct",
        "distinct",
        "rows that agree in this column never merge; 'file' is a row's input file",
        "NAME",
        collect=list,
    ),
    Option(
        "--same-column",
        "same_column",
        "these columns of different files hold the same thing",
        "NAME=NAME",
        _column_pair,
        list,
    ),
)
PRECOMPUTED = (
    Option("--absent", "absent", "the distance of any pair that is not listed", "D", float),
    Option(
        "--similarity",
        "similarity",
        "the values are similarities, and identical items score TOP, such as 100",
        "TOP",
        float,
    ),
    Option(
        "--repeated",
        "repeated",
        "which value to use for a pair that is listed with several",
        "nearest|farthest|mean",
    ),
)

#: The options of the built-in metrics, by the metrics that have them.
BUILT_IN_OPTIONS = {
    "log": LOG,
    "gower or hamming": RECORDS,
    "hamming": HAMMING,
    "name": NAME,
    "entity": ENTITY,
    "precomputed": PRECOMPUTED,
}

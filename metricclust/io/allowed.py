"""A list of known domains, such as Tranco's, whose names are left out."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError, show
from metricclust._core.texts import expression
from metricclust._core.wording import argument
from metricclust.formats.table import formats
from metricclust.io.source import Source
from metricclust.io.text import text_blocks
from metricclust.metrics.capabilities import HostNames, required, with_defaults
from metricclust.metrics.protocol import Metric

_FIELDS = re.compile(r"[^\s,;\"']+")
# Comments, and the rules of an ad blocker for parts of a page or of an address.
_NO_DOMAIN = expression(r"^\s*(?:[!|@]|\[Adblock|/)|^[^\s#]*#[@?$%]?#")
_WITH_PATH = expression(r"^[@|]+[^/$]*/[^\s$^|]")
_LETTER = re.compile(r"[^\W\d]")


@attrs.frozen
class Allowed:
    """The entries as they were given. They are read once, however many jobs use them."""

    entries: list[str] = attrs.field(repr=False)

    def forms(self, metric: Metric) -> frozenset[Any]:
        required(metric, HostNames, argument("allow"))
        return frozenset(metric.fold(self.entries))


def allowed(given: Any) -> Allowed | None:
    """From a path, or from a collection of domains."""
    if given is None or isinstance(given, Allowed):
        return given
    if isinstance(given, str | os.PathLike):
        source = Source(os.fspath(given))
        if not (entries := list(_entries(source))):
            raise source.error("the list has no domains")
        return Allowed(entries)
    if not isinstance(given, Iterable):
        raise InputError(f"allow is a file or a collection of domains, not {show(given)}")
    return Allowed(list(map(str, given)))


def _entries(source: Source) -> Iterator[str]:
    """The names in each rule of a list or, of any other line, the first field that looks like a
    domain, or else its only field."""
    marked = source.head().startswith((b"\xff\xfe", b"\xfe\xff"))
    for block in text_blocks(source, "utf-16" if marked else "utf-8"):
        for entry in formats("names"):
            rows = entry.fits(block)
            rows = rows[~block.only(rows).matches(_WITH_PATH)]
            yield from " ".join(entry.field(block.only(rows), "name")).replace("*.", "").split()
            block = block.only(np.setdiff1d(np.arange(len(block)), rows))
        for line in block.only(np.flatnonzero(~block.matches(_NO_DOMAIN))):
            fields = _FIELDS.findall(line.partition("#")[0].lstrip("\ufeff"))
            if len(fields) > 1:
                fields = [field for field in fields if "." in field and _LETTER.search(field)]
            yield from (field.lstrip(".") for field in fields[:1])


def are_known(items: Sequence[Any], known: frozenset[Any], metric: Metric) -> list[bool]:
    def is_known(item: Any) -> bool:
        try:
            return not known.isdisjoint(with_defaults(metric, HostNames).domains_of(item))
        except ItemError:  # It is refused later, with its line.
            return False

    found = {item: is_known(item) for item in set(items)}
    return list(map(found.__getitem__, items))

"""Who asked for which name, when, and with what answer."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.columns import find, no_column
from metricclust._core.credentials import Credentials, Redactor
from metricclust._core.errors import InputError
from metricclust._core.items import as_items
from metricclust._core.texts import Coded
from metricclust.distributed.partitions import is_partitioned
from metricclust.distributed.runtime import Runtime
from metricclust.engine.distinct import apply
from metricclust.io.files import Files
from metricclust.metrics.dns import DNS
from metricclust.metrics.dns.oddities import Query
from metricclust.rows.groups import GroupBy, Groups
from metricclust.rows.inputs import Input
from metricclust.rows.protocol import Rows

#: What tables usually call each column, the likeliest first.
_USUAL = {
    "query": ("query", "qname", "query_name", "rrname", "domain", "name", "hostname", "host"),
    "client": ("client", "id.orig_h", "client_ip", "src_ip", "source_ip", "srcaddr", "src"),
    "rcode": ("rcode_name", "rcode", "response_code", "reply_code"),
    "time": ("time", "ts", "timestamp", "@timestamp"),
}
_NO_SUCH_NAME = frozenset({"NXDOMAIN", "3", "3.0", "NAME ERROR"})


class Asked(NamedTuple):
    """The rows in which one client asked for one name and got one kind of answer."""

    client: str
    query: Query
    rows: int
    #: Seconds since 1970, or NaN.
    first: float
    last: float


class QueryLog(NamedTuple):
    asked: list[Asked]
    rows: Rows
    has_clients: bool
    has_codes: bool


def read(given: Any, clients: Any, rcodes: Any, times: Any, dns: DNS, runtime: Runtime) -> QueryLog:
    """For files and frames, `clients`, `rcodes` and `times` name columns."""
    other = {"client": clients, "rcode": rcodes, "time": times}
    if isinstance(given, Files):
        given, columns = _with_columns(given, other, dns)
    else:
        given, other = _of_frame(given, other) if hasattr(given, "columns") else (given, other)
        if any(isinstance(each, str) for each in other.values()):
            raise InputError("a list has no columns: give a client, code or time for each name")
        columns = {role: role for role in ("client", "rcode") if other[role] is not None}
    with runtime.rows(as_items(given) if is_partitioned(given) else given, None, dns) as rows:
        if not rows.input:
            rows = rows.with_context({role: other[role] for role in columns}, other["time"])
        apply(dns.fold, rows.items)
    names = Coded.distinct(rows.items)
    queries = list(map(dns.query, names.values))
    found = _grouped(rows, names.codes, columns.get("client"), columns.get("rcode"))
    facts = (each.tolist() for each in (found.owners, found.counts, found.first, found.last))
    senders = Redactor(Credentials())(list(found.values))
    asked = [
        Asked(client, queries[at // 2]._replace(missing=True) if at % 2 else queries[at // 2], *own)
        for client, at, *own in zip(senders, *facts, strict=True)
    ]
    return QueryLog(asked, rows, "client" in columns, "rcode" in columns)


def _with_columns(files: Files, named: dict[str, Any], dns: DNS) -> tuple[Files, dict[str, str]]:
    """The files with the columns that a hunt reads, and those of its clients and its codes."""
    if not all(isinstance(name, str | None) for name in named.values()):
        raise InputError("for files, clients, rcodes and times are the names of columns")
    files, options = copy.copy(files), attrs.evolve(files.options, allow=None)
    files.options, files.spools_cells = options, False
    if (first := next(Input(files, dns).chunks(None), None)) is None:
        return files, {}
    for name in (name for name in named.values() if name and not first.has(name)):
        raise no_column(first.table, name, first.names())
    columns = {r: named.get(r) or next(filter(first.has, own), None) for r, own in _USUAL.items()}
    if not (options.columns or options.ignore) and len(first.fields()) > 1:
        options = attrs.evolve(options, columns=columns["query"])
    if named["time"] or not (options.time_column or first.clock):
        options = attrs.evolve(options, time_column=columns["time"])
    found = {role: name for role in ("client", "rcode") if (name := columns[role])}
    files.options, files.ranked_by = options, tuple(found.values())
    return files, found


def _of_frame(frame: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    names = [name for name in frame.columns if isinstance(name, str)]

    def column(role: str, wanted: Any = None) -> Any:
        if not isinstance(wanted, str | None):
            return wanted
        choices: Iterable[str] = [wanted] if wanted else _USUAL[role]
        found = next(filter(None, (find(name, names) for name in choices)), None)
        if found is None and (wanted or role == "query"):
            raise no_column("the frame", wanted or role, names)
        return None if found is None else frame[found]

    return column("query"), {role: column(role, wanted) for role, wanted in given.items()}


def _grouped(rows: Rows, name_of: np.ndarray, client: str | None, rcode: str | None) -> Groups:
    """By client. The owner is twice the number of the name, plus one if there is no such name."""
    groups = GroupBy()
    for batch in rows.batches():
        owners = 2 * name_of[batch.examples].astype(np.int64)
        if rcode:
            codes = batch.shown[rcode]
            missing = [code.upper() in _NO_SUCH_NAME for code in codes.values]
            owners += np.array(missing, bool)[codes.codes]
        clients = batch.shown[client] if client else Coded([""], np.zeros(len(owners), np.int64))
        groups.add(Groups.of(owners, clients, batch.weights, batch.seconds))
    return groups.result()

"""What a list says first of each cluster. Of a log event that is its message and its exception."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from metricclust._core.text import safe
from metricclust.metrics.capabilities import display
from metricclust.metrics.protocol import Metric
from metricclust.report.facts import Cluster, gist
from metricclust.report.slots import first_line
from metricclust.report.terminal.layout import Listing

_VALUE = re.compile(r"(?:<\*>|[^\W_]*\d[^\W_]*)(?:[-.:_/](?:<\*>|[^\W_]*\d[^\W_]*))*")
_TRACEBACK = "Traceback (most recent call last):"


class Headed(NamedTuple):
    """The part of a `Cluster` that its heading needs."""

    id: int
    size: int
    pattern: str
    heading: str
    representative: str


class Headings:
    """For the clusters of one list. It leaves out the fields of the header that they all share."""

    def __init__(self, clusters: Sequence[Cluster | Headed], metric: Metric) -> None:
        self.metric, self._display = metric, display(metric)
        self._fields = {
            each.id: self._display.split_header(each.pattern, each.representative)[0]
            for each in clusters
        }
        shapes = [set(map(_shape, fields)) for fields in self._fields.values() if fields]
        self._shared = set.intersection(*shapes) if shapes else set()

    def lines(self, listing: Listing, cluster: Cluster | Headed) -> list[Text]:
        if self.metric.takes != "event":
            return listing.pattern(cluster.heading, self.metric)
        event, exception = cluster.representative, self._display.exception(cluster.representative)
        text = first_line(self.metric, cluster.heading, event)
        if not exception and cluster.heading.removeprefix(text).strip("<*> "):
            text = cluster.heading  # Its further lines say something.
        elif cluster.size == 1:  # A lone event's values are what a reader wants.
            text = event.partition("\n")[0]
        message = self._display.brief(self._display.split_header(text, event)[1])
        if exception and message.removesuffix("<*>").strip() == _TRACEBACK:
            message, exception = exception, ""
        lines = listing.pattern(self._with_source(cluster, message, listing.room))
        if exception and exception not in " ".join(line.plain.strip() for line in lines):
            lines.append(Text(f"↳ {safe(exception)}"))
            lines[-1].truncate(listing.room, overflow="ellipsis")
        return lines

    def example(self, cluster: Cluster | Headed) -> str:
        return gist(self.metric, cluster.representative.partition("\n")[0])

    def _with_source(self, cluster: Cluster | Headed, message: str, room: int) -> str:
        """The message never gives way to its header. A logger's name outlasts a [thread]."""
        fields = [field for field in self._fields[cluster.id] if _shape(field) not in self._shared]
        source = ([field for field in fields if field[0] != "["] or fields)[-1:]
        if len(whole := " ".join([*fields, message])) <= room:
            return whole
        shorter = " ".join([*source, message])
        return shorter if len(shorter) <= room * 7 // 4 else message


def _shape(field: str) -> str:
    return _VALUE.sub("0", field)

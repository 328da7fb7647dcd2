"""Log lines, grouped by the statement that wrote them.

    event --masking--> form --headers, messages--> words --variables--> key

`events` and `fields` are light, for readers and reports; `Log` is loaded on first use.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metricclust.metrics.log.metric import Log

__all__ = ["Log"]


def __getattr__(name: str) -> Any:
    if name != "Log":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from metricclust.metrics.log.metric import Log

    return Log

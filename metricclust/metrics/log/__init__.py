"""Log lines, grouped by the statement that wrote them.

    lines --formats, events--> event --masking--> form --records, fields, outcomes--> reading
          --headers, messages--> words --variables--> key

Only masking sees every event; the later layers see each distinct form once. `events` is light, so
`Log` is loaded on first use.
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

"""The bins of an activity, in words."""

from metricclust.io.activity import DAY, HOUR, MINUTE


def span(seconds: int) -> str:
    """A bin's width in words: `second`, `15 minutes`."""
    units = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
    name, unit = next(pair for pair in units.items() if seconds >= pair[1])
    return name if seconds == unit else f"{seconds // unit:,} {name}s"

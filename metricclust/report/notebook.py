"""A summary for a notebook: plain HTML with no script, in the notebook's own colours."""

from __future__ import annotations

from html import escape

from metricclust._core.text import clip, number, plural, safe
from metricclust.metrics.capabilities import display
from metricclust.report import overview
from metricclust.report.facts import Cluster, Facts, unit

_TOP = 10
_LEFT = 'style="text-align:left"'
_TEXT = 'style="font-family:monospace;white-space:pre-wrap;overflow-wrap:anywhere"'


def render(facts: Facts) -> str:
    facts = facts.redacted
    ids = facts.ranked("size")
    counts, caveats = overview.nearby(facts)
    above = [overview.settings(facts), *overview.notes(facts)]
    below = [
        *([f"{plural(len(ids) - _TOP, 'more cluster')} not shown."] if len(ids) > _TOP else []),
        "Clusters by height: " + ", ".join(f"{n:,} at {number(h)}" for h, n in counts) + ".",
        *filter(None, [caveats]),
        *overview.hints(facts),
    ]
    last = "severity" if facts.has_severity else "examples"
    rows = "".join(_row(cluster, facts) for cluster in facts.describe(ids[:_TOP], 4))
    # The classes keep MathJax from typesetting whatever stands between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{overview.totals(facts)}</b><br>{'<br>'.join(map(_plain, above))}</p>"
        f"<table><thead><tr><th>cluster</th><th>{unit(facts.metric)}s</th><th>distinct</th>"
        f"<th {_LEFT}>pattern</th><th {_LEFT}>{last}</th>"
        f"</tr></thead><tbody>{rows}</tbody></table>"
        f"<p>{'<br>'.join(map(_plain, below))}</p></div>"
    )


def _row(cluster: Cluster, facts: Facts) -> str:
    pattern = _plain(clip(display(facts.metric).brief(cluster.name or cluster.heading), 240))
    examples = " · ".join(_plain(clip(text, 60)) for text, _ in cluster.members)
    last = cluster.severity or "" if facts.has_severity else examples
    return (
        f"<tr><td>{cluster.id}</td><td>{cluster.size:,}</td><td>{cluster.distinct:,}</td>"
        f"<td {_LEFT}><span {_TEXT}>{pattern}</span></td><td {_LEFT}>{last}</td></tr>"
    )


def _plain(text: str) -> str:
    return escape(safe(text))

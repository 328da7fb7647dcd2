"""The page of a hunt: a table that needs no script."""

from collections.abc import Sequence
from html import escape

from metricclust._core.text import safe
from metricclust.report.findings import Finding, headline
from metricclust.report.html import document

_MOST_NAMES = 1000
_STYLE = """
tr + tr { border-top: 1px solid var(--rule); }
td { white-space: nowrap; }
td:first-of-type { min-width: 20em; white-space: normal; overflow-wrap: anywhere; }
"""
_BODY = """<main class="card scroll">
<table>
<tr><th>Kind</th><th>Pattern and reason</th><th>Clients</th><th>Seen</th><th>Rows</th></tr>
{rows}
</table>
</main>"""


def render(findings: Sequence[Finding], title: str, notes: Sequence[str]) -> str:
    head = [("totals", headline(findings)), ("aside", ". ".join(notes) + ".")]
    return document(title, head, _BODY.format(rows="\n".join(map(_row, findings))), _STYLE)


def _text(text: str) -> str:
    return escape(safe(text))


def _row(found: Finding) -> str:
    what = f"<code>{_text(found.pattern)}</code><p>{_text(found.reason)}</p>"
    if examples := found.examples():
        names = "<br>".join(map(_text, found.names[:_MOST_NAMES]))
        more = len(found.names) - _MOST_NAMES
        names += f"<br>and {more:,} more" * (more > 0)
        such = f"Names: {len(found.names):,}, such as {_text(examples[0])}"
        what += f'<details><summary class="aside">{such}</summary><code>{names}</code></details>'
    cells = what, "<br>".join(map(_text, found.clients)), found.period, f"{found.queries:,}"
    return f"<tr><th>{found.kind}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"

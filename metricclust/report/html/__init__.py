"""The HTML report: one file that holds its data, style and script, and may load nothing."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import groupby
from typing import Any

from metricclust._core.items import without_collections
from metricclust._core.text import safe
from metricclust.io.mapping import MappingTable
from metricclust.report import overview
from metricclust.report.comparison import Compared
from metricclust.report.facts import Facts
from metricclust.report.html import changes, data
from metricclust.report.html.packing import gzipped_json

#: They become one script, in this order, so each may use the names of those before it.
SCRIPTS = (
    "dom",
    "data",
    "state",
    "rows",
    "export",
    "search",
    "selection",
    "charts",
    "timeline",
    "members",
    "changes",
    "details",
    "select",
    "list",
    "domains",
    "compare",
    "decisions",
    "review",
    "tabs",
)

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · metricclust</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>{title}</h1>
{head}
</header>
{body}
</body>
</html>
"""
_BODY = """<nav aria-label="Views"></nav>
<main>
<div id="searching" role="search" hidden>
<input id="search" type="search" aria-label="Search" autocomplete="off" spellcheck="false">
<span id="found" role="status"></span>
<span id="downloads" class="group"></span>
</div>
<div id="panel"><p class="aside">The clusters appear here once the page's script has run.</p></div>
</main>
<p id="toast" role="status"></p>
<script id="data" type="application/gzip">{data}</script>
<script type="module">{script}</script>"""


@without_collections()
def render(
    facts: Facts, title: str = "Clusters", sort: str = "size", mapping: MappingTable | None = None
) -> str:
    """The page of a clustering. With a `mapping`, it has a tab in which to review that."""
    facts = facts.redacted
    content = data.gather(facts, sort, mapping)  # First, as the head counts what it redacts.
    head = [
        ("totals", overview.totals(facts)),
        ("aside", ". ".join([overview.settings(facts), *overview.notes(facts)]) + "."),
        *(("hint", hint) for hint in overview.hints(facts)),
    ]
    return _page(title, head, content)


def render_changes(
    compared: Compared, facts: Facts, first_after: int, title: str, of_model: bool
) -> str:
    """The page of a comparison, whose earlier side may be a model. The `facts` are of both sides,
    and AFTER has their items from `first_after` on."""
    totals, *notes = changes.head(compared)
    head = [("totals", totals), *(("aside", f"{note}.") for note in notes)]
    return _page(title, head, data.gather_changes(compared, facts.redacted, first_after, of_model))


def _page(title: str, head: list[tuple[str, str]], content: dict[str, Any]) -> str:
    script = "".join(_source(f"{name}.js") for name in SCRIPTS)
    content |= {name: _shortened(content[name]) for name in ("clusters", "members")}
    content["rows"]["columns"] = _shortened(content["rows"]["columns"])
    packed = b64encode(gzipped_json(content)).decode()
    allowed = f"; script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    return document(title, head, _BODY.format(data=packed, script=script), policy=allowed)


def document(
    title: str, head: list[tuple[str, str]], body: str, style: str = "", policy: str = ""
) -> str:
    """A page around some HTML. The `style` and the `policy` add to those of every page."""
    style = _source("page.css") + style
    return _PAGE.format(
        policy=f"default-src 'none'; style-src {_hash(style)}{policy}",
        title=escape(safe(title)),
        style=style,
        head="\n".join(f'<p class="{kind}">{escape(safe(text))}</p>' for kind, text in head),
        body=body,
    )


def _shortened(columns: dict[str, Any]) -> dict[str, Any]:
    """Each list without the repeats of its last value, which the script adds again. Most clusters
    of a large result have one row, so this halves the time that it takes to open."""
    shortened = dict(columns)
    for name, column in columns.items():
        if isinstance(column, list) and column and name not in ("size", "text"):
            repeats = len(list(next(groupby(reversed(column)))[1]))
            shortened[name] = column[: len(column) - repeats + 1]
    return shortened


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"

"""The HTML report: one file that holds its data, style and script, and may load nothing."""

from __future__ import annotations

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

from metricclust._core.text import safe
from metricclust.report import overview, page_data
from metricclust.report.triage import Triage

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
<nav></nav>
<main><noscript>The clusters and charts need JavaScript.</noscript></main>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def render(triage: Triage, title: str = "Clusters", sort: str = "size") -> str:
    """The whole page."""
    style, script = _source("page.css"), _source("charts.js") + _source("page.js")
    head = [
        ("totals", overview.totals(triage)),
        ("aside", ". ".join([overview.settings(triage), *overview.notes(triage)]) + "."),
        *(("hint", hint) for hint in overview.hints(triage)),
    ]
    data = json.dumps(
        page_data.gather(triage, sort), ensure_ascii=False, allow_nan=False, separators=(",", ":")
    )
    return _PAGE.format(
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
        title=escape(safe(title)),
        style=style,
        head="\n".join(f'<p class="{kind}">{escape(safe(text))}</p>' for kind, text in head),
        # With no "<" in it, no text can end the element that holds the data.
        data=data.replace("<", "\\u003c"),
        script=script,
    )


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

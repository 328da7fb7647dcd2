"""Adapt the pages of docs/, which are written to be read as plain files, to the built site."""

import posixpath
import re
from typing import Any

_LINK = re.compile(r"\[([^\]]+)\]\((\.\./[^)\s]+)\)")
_MARKER = re.compile(r"^<!-- .* -->$", re.MULTILINE)


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Keep only the text of links to source files, which the site lacks, and drop the benchmarks'
    markers, which Python-Markdown would take for rows of their tables."""

    def within_site(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page.file.src_uri), link[2]))
        return link[1] if target.startswith("..") else link[0]

    return _MARKER.sub("", _LINK.sub(within_site, markdown))

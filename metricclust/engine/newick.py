"""A forest as Newick text."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def newick(children: np.ndarray, heights: np.ndarray, names: Sequence[Any]) -> str:
    """One tree a line. `children` has the two nodes of each merge, in SciPy's numbering."""
    n = len(names)
    roots = np.setdiff1d(np.arange(n + len(children)), children)
    level, below = [0.0] * n + heights.tolist(), children.tolist()
    text: list[str] = []
    todo: list[int | str] = [part for root in roots.tolist() for part in (";\n", root)]
    while todo:  # No recursion: a tree can be as deep as it has leaves.
        node = todo.pop()
        if isinstance(node, str):
            text.append(node)
        elif node < n:
            text.append(_quote(names[node]))
        else:
            a, b = below[node - n]
            up_a, up_b = level[node] - level[a], level[node] - level[b]
            todo += [f":{up_b:.10g})", b, f":{up_a:.10g},", a, "("]
    return "".join(text)


def _quote(name: Any) -> str:
    text = str(name)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    # Readers differ in which marks end a bare name, so only those that all accept stay bare.
    plain = text and all(c.isalnum() or c in ".-" for c in text)
    return text if plain else "'" + text.replace("'", "''") + "'"

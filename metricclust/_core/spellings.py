"""Spellings as plain data, which the metrics, the views and the mapping's file share."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


def commonest_first(counts: Mapping[str, int]) -> list[str]:
    """Spellings by falling count. On a tie, one in mixed case comes first."""
    return sorted(counts, key=lambda text: (-counts[text], text.isupper() or text.islower(), text))


def equal_but_for_case(counts: Mapping[str, int]) -> Iterable[list[str]]:
    """Lists of spellings that differ only in case, spacing and a final full stop or comma."""
    alike: dict[str, list[str]] = {}
    for text in commonest_first(counts):
        alike.setdefault(" ".join(text.casefold().split()).rstrip(".,"), []).append(text)
    return alike.values()


class Suggestion(NamedTuple):
    """A rewrite that is not sure."""

    canonical: str
    #: The rows that have the variant.
    count: int  # type: ignore[assignment]
    distance: float
    reason: str


class Spellings(dict[str, str]):
    """Variant -> canonical. It remembers what was decided for it, and so knows its own edits."""

    def __init__(self, rows: Any = ()) -> None:
        super().__init__(rows)
        #: The canonicals that no person chose.
        self.automatic: dict[str, str] = {}
        #: By variant, the commonest first.
        self.suggestions: dict[str, Suggestion] = {}
        #: The rows that have each variant.
        self.counts: dict[str, int] = {}
        #: The file that it was read from, and each variant's line there.
        self.source = ""
        self.lines: dict[str, int] = {}

    def edited(self) -> dict[str, str]:
        return {name: to for name, to in self.items() if self.automatic.get(name) != to}

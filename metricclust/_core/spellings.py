"""A mapping of spellings as plain data, which both the views and the mapping's file use."""

from typing import Any, NamedTuple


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

    def edited(self) -> dict[str, str]:
        return {name: to for name, to in self.items() if self.automatic.get(name) != to}

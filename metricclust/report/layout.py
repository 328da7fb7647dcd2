"""Fitting users' text into the lines of a terminal."""

import io
import re
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from metricclust.report import diff
from metricclust.report.text import brief, clip, safe

NARROWEST = 60
_LONGEST_COMPARED = 2000
_LONGEST_VALUE = 48
_WILDCARD = re.compile(r"<\*>")


def render(parts: Iterable[RenderableType], width: int = 100, color: bool = False) -> str:
    file = io.StringIO()
    console = Console(
        file=file,
        width=max(width, NARROWEST),
        height=25,
        color_system="standard" if color else None,
        force_terminal=color,
        force_jupyter=False,
        legacy_windows=False,
        no_color=False,
        markup=False,
        emoji=False,
        highlight=False,
    )
    for part in parts:
        console.print(part)
    return "\n".join(line.rstrip(" ") for line in file.getvalue().splitlines())


class Listing:
    """A table of figures whose last column, of text, takes the room that they leave."""

    def __init__(self, heads: Sequence[str], rows: Sequence[Sequence[Text]], width: int) -> None:
        self._rows = rows
        self._table = Table(box=None, pad_edge=False, header_style="bold", padding=(0, 1))
        self.room = max(width, NARROWEST)
        for at, head in enumerate(heads[:-1]):
            wide = max([len(head), *(row[at].cell_len for row in rows)])
            self._table.add_column(head, width=wide, justify="left" if head == "level" else "right")
            self.room -= wide + 2
        self._table.add_column(heads[-1], max_width=self.room, overflow="fold")

    def filled(self, cells: Iterable[Iterable[Text]]) -> Table:
        """The table, with these lines of text beside each row of figures."""
        for row, lines in zip(self._rows, cells, strict=True):
            self._table.add_row(*row, Text("\n").join(lines))
        return self._table


def pattern(text: str, limit: int, is_log: bool) -> Text:
    shown = Text(clip(safe(clip(brief(text) if is_log else text, 2 * limit)), limit))
    shown.highlight_regex(_WILDCARD, "cyan")
    return shown


def counted(
    label: str, pairs: Sequence[tuple[str, int]], total: int, room: int, gap: str = ", "
) -> Text:
    """`label a ×7, b ×2, +3 more`: as many of the pairs as fit. `total` is how many there are."""
    line = Text(label)
    for shown, (value, count) in enumerate(pairs):
        times = f" ×{count:,}" if count > 1 else ""
        rest = f"{gap}+{total - shown - 1:,} more" if total > shown + 1 else ""
        limit = _LONGEST_VALUE if shown else max(room - len(label + times + rest), 12)
        text = clip(safe(clip(value, limit)), limit) or "(empty)"
        piece = Text(f"{gap if shown else ''}{text}{times}")
        if shown and line.cell_len + piece.cell_len + len(rest) > room:
            return line.append(f"{gap}+{total - shown:,} more")
        line.append_text(piece)
    return line.append(f"{gap}+{total - len(pairs):,} more" if total > len(pairs) else "")


def variant(text: str, usual: str, room: int, is_log: bool) -> Text:
    """The stretch of `text` around where it first differs from `usual`, with the changes marked."""
    ours, theirs = (
        safe((brief(each) if is_log else each)[:_LONGEST_COMPARED]) for each in (text, usual)
    )
    pieces = diff.marked(ours, theirs, "log" if is_log else "character")
    line = Text.assemble(*((piece, "bold yellow" * (at % 2)) for at, piece in enumerate(pieces)))
    start = max(min(len(pieces[0]) - room // 3, len(line) - room + 1), 0)
    if start > 1:
        line = Text("…") + line[start:]
    line.truncate(room, overflow="ellipsis")
    return line

"""Fitting users' text into the lines of a terminal."""

import copy
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate

from rich.cells import chop_cells
from rich.console import Console
from rich.text import Text

from metricclust._core.text import clip, clip_words, safe
from metricclust.metrics.capabilities import display
from metricclust.metrics.protocol import Metric
from metricclust.report import alignment

_NARROWEST, _LEAST_ROOM = 60, 24
_LONGEST_COMPARED = 2000
_LONGEST_VALUE = 48
#: A pattern gets as many lines as this many characters need, and at least two.
_PATTERN_LENGTH = 120
_GAP = "  "
_PLAIN = Metric()

Line = Text | str


def _console(width: int, color: bool = False) -> Console:
    """A console that writes to a string, whatever the environment says of the real one."""
    return Console(
        file=io.StringIO(),
        width=width,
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


def render(lines: Iterable[Line], width: int = 100, color: bool = False) -> str:
    console = _console(max(width, _NARROWEST), color)
    with console.capture() as captured:
        console.print(*lines, sep="\n")
    return "\n".join(line.rstrip(" ") for line in captured.get().splitlines())


class Listing:
    """A table of figures whose last column, of text, takes the room that they leave."""

    def __init__(self, heads: Sequence[str], figures: Sequence[Sequence[Text]], width: int) -> None:
        rows = [[Text(head, "bold") for head in heads[:-1]], *figures]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        self._lefts = [
            Text(_GAP).join(
                Text.assemble(" " * (wide - len(cell)), cell)
                for cell, wide in zip(row, widths, strict=True)
            )
            for row in rows
        ]
        self._last = heads[-1]
        self._margin = len(self._lefts[0])
        self.room = max(max(width, _NARROWEST) - self._margin - len(_GAP), _LEAST_ROOM)
        self._console, self._indent = _console(self.room), _GAP

    def indented(self, more: int) -> "Listing":
        """The same listing, with its asides further in."""
        inner = copy.copy(self)
        inner.room, inner._indent = self.room - more, self._indent + " " * more
        return inner

    def filled(self, cells: Iterable[Iterable[Text]]) -> Iterator[Text]:
        """The table's lines, with these lines of text beside each row of figures."""
        yield Text.assemble(self._lefts[0], _GAP, (self._last, "bold"))
        for figures, cell in zip(self._lefts[1:], cells, strict=True):
            for at, line in enumerate(list(cell) or [Text()]):
                yield Text.assemble(" " * self._margin if at else figures, _GAP, line)

    def pattern(self, text: str, metric: Metric = _PLAIN) -> list[Text]:
        """A pattern on a few lines. It loses its header before its middle goes."""
        n_lines = max(-(-_PATTERN_LENGTH // self.room), 2)
        limit = n_lines * self.room
        whole = display(metric).brief(text)
        shorter = display(metric).message(whole)
        attempts = [whole] if len(whole) <= limit else []
        for attempt in attempts + [clip_words(shorter, length) for length in range(limit, 0, -4)]:
            shown = Text(safe(attempt))
            shown.highlight_regex(r"<\*>", "cyan")
            if len(lines := self._wrap(shown, self.room)) <= n_lines:
                break
        return lines

    def aside(self, text: Text) -> list[Text]:
        """Dim lines that are indented under a pattern."""
        lines = self._wrap(text, self.room - 2)
        return [Text.assemble(self._indent, line, style="dim") for line in lines]

    def counted(
        self, label: str, pairs: Sequence[tuple[str, int]], total: int, n_lines: int = 1
    ) -> list[Text]:
        """`label a ×7, b ×2, +3 more`: as many as fit of `total` values, as an aside."""
        room, label = self.room - 2, clip(safe(label), self.room // 2)
        gap = " | " if any("," in value for value, _ in pairs) else ", "
        lines = [Text(label)]
        for shown, (value, count) in enumerate(pairs):
            times = f" ×{count:,}" if count > 1 or pairs[0][1] > 1 else ""
            rest = f"{gap}+{total - shown - 1:,} more" if total > shown + 1 else ""
            limit = max(room - len(times + rest + label * (not shown)), 12)
            limit = min(limit, _LONGEST_VALUE) if shown else limit
            piece = Text((clip(safe(clip(value, limit)), limit) or "(empty)") + times)
            if not shown or lines[-1].cell_len + len(gap + rest) + piece.cell_len <= room:
                lines[-1] += Text(gap * bool(shown)) + piece
            elif len(lines) < n_lines:
                lines[-1] += gap.rstrip()
                lines.append(piece)
            else:
                pairs = pairs[:shown]
                break
        lines[-1] += f"{gap}+{total - len(pairs):,} more" if total > len(pairs) else ""
        return [wrapped for line in lines for wrapped in self.aside(line)]

    def _wrap(self, text: Text, room: int) -> list[Text]:
        """Break between words, unless one is so long that this would waste most of a line."""
        if max(map(len, text.plain.split(" "))) <= room * 2 // 3:
            return list(text.wrap(self._console, room, overflow="fold"))
        return list(text.divide(list(accumulate(map(len, chop_cells(text.plain, room)[:-1])))))


def excerpt(text: str, other: str, room: int, by: str, informative: Collection[str] = ()) -> Text:
    """One line of `text`, from about where it first differs from `other`, with changes marked."""
    ours, theirs = (safe(each[:_LONGEST_COMPARED]) for each in (text, other))
    pieces = alignment.marked(ours, theirs, by, informative)
    line = Text.assemble(*((piece, "bold yellow" * (at % 2)) for at, piece in enumerate(pieces)))
    if len(line) > room:
        start = min(len(pieces[0]) - room // 4, len(line) - room + 1)
        if start > 1:
            word = ours.find(" ", start - 1, min(start + room // 2, len(pieces[0])))
            line = line[word + 1 if word >= 0 else start :]
            line = line if line.plain.startswith("…") else Text("…") + line
    line.truncate(room, overflow="ellipsis")
    return line

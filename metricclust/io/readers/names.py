"""Host names in a resolver's log of queries, in a hosts file, or in the rules of an ad blocker."""

from collections.abc import Iterable, Iterator
from functools import partial

import attrs
import numpy as np

from metricclust._core.columns import label
from metricclust._core.texts import Texts, concatenated, expression
from metricclust.formats import choosing
from metricclust.formats.opening import open_lines
from metricclust.formats.table import Format
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.columns import Lazy
from metricclust.io.options import Reading
from metricclust.io.readers.lines import Lines
from metricclust.io.source import Source
from metricclust.io.text import first_lines, text_blocks

_FIELDS = ("client", "query", "type", "rcode")
#: The answer to a query is looked for in so many lines after it.
_ANSWER_WITHIN = 1000


def format_of(source: Source, reading: Reading) -> Format | None:
    """None also if the user names a column that such a file lacks."""
    if not reading.format and not {*_FIELDS, LINE, "time", "name"}.issuperset(
        map(label, reading.named)
    ):
        return None
    lines = first_lines(source, reading.encoding, choosing.SAMPLE)
    return choosing.of_names(lines, reading.format)


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    entry, first = format_of(source, reading), 1
    assert entry is not None
    usual = reading.format and format_of(source, attrs.evolve(reading, format=None))
    if usual and usual.layer == "queries" and usual.name != entry.name:
        raise source.error(f"its lines are those of {usual.name}, not of {entry.name}")
    blocks = text_blocks(source, reading.encoding)
    for lines, n_own in _with_ahead(blocks, _ANSWER_WITHIN * bool(entry.answer)):
        numbers = np.arange(first, first := first + n_own)
        chunk = _queries if entry.layer == "queries" else _rules
        yield chunk(source.name, numbers, entry, lines)


def _with_ahead(blocks: Iterable[Texts], ahead: int) -> Iterator[tuple[Texts, int]]:
    """Lines, and how many of them are due. The rest come again. A pause makes all due."""
    held = Texts([])
    for block in blocks:
        held = concatenated([held, block])
        if (n_due := len(held) - ahead * bool(block)) > 0:
            yield held, n_due
            held = held[n_due:]
    if held:
        yield held, len(held)


def _queries(file: str, numbers: np.ndarray, entry: Format, all_lines: Texts) -> Chunk:
    lines, texts = all_lines[: len(numbers)], open_lines(all_lines).text
    rows = entry.fits(texts[: len(lines)])

    def cells(name: str) -> Texts:
        return lines.blank().put(rows, entry.field(texts.take(rows), name))

    makers = {name: partial(cells, name) for name in _FIELDS if entry.has(name)}
    if entry.answer:
        makers["rcode"] = partial(lambda: _answers(entry, texts, columns))
    columns = Lazy({LINE: partial(Texts.of, lines), **makers})
    hidden = Lazy({LINE: lambda: columns["query"], "time": lambda: lines})
    return Lines(file, numbers, columns, clock="time", cheap=True, hidden=hidden, adds_time=True)


def _answers(entry: Format, texts: Texts, columns: Lazy) -> Texts:
    """The response code in the first later line that answers each query. It stays empty if the
    same query is asked again before that."""
    queries, pattern = columns["query"], expression(entry.answer)
    if not len(rows := np.flatnonzero(texts.matches(pattern))):
        return queries.blank()
    found = texts.only(rows).groups(pattern)
    # Where the two may come in either order, the second groups have an underscore.
    name, code = (found[g].concat(found.get(f"{g}_", "")) for g in ("query", "rcode"))
    # An alias has the code of the line that ends its chain.
    ends = np.append(np.flatnonzero(~code.starts_with("<")), len(code) - 1)
    code = code.take(ends[ends[:-1].searchsorted(np.arange(len(code)))])
    code = code.changed(code.lengths() == 0, lambda some: some.concat("NOERROR"))

    stated = [part for part in ("client", "type") if part in found]
    keys = [queries.concat(*(columns[p] for p in stated)), name.concat(*(found[p] for p in stated))]
    places = concatenated(keys).coded().codes * (len(texts) + _ANSWER_WITHIN)
    asked, answered = (
        places[: len(queries)] + np.arange(len(queries)),
        places[len(queries) :] + rows,
    )
    order = np.argsort(answered)
    following = order[np.minimum(answered[order].searchsorted(asked), len(order) - 1)]
    gaps = answered[following] - asked
    own = (gaps > 0) & (gaps <= _ANSWER_WITHIN) & (queries.lengths() > 0)
    own &= ~code.starts_with("<")[following]
    if "type" not in stated:
        own &= ~_repeated(queries.concat(columns["client"], columns["type"]), gaps)
    return queries.blank().put(np.flatnonzero(own), code.take(following[own]))


def _repeated(texts: Texts, gaps: np.ndarray) -> np.ndarray:
    """Whether each text comes again within so many rows."""
    order = np.argsort(codes := texts.coded().codes, kind="stable")
    again = np.zeros(len(texts), bool)
    again[order[:-1]] = (np.diff(codes[order]) == 0) & (np.diff(order) < gaps[order[:-1]])
    return again


def _rules(file: str, numbers: np.ndarray, entry: Format, lines: Texts) -> Chunk:
    """A line with several names gives a row for each. A bare name is a rule too."""
    names = entry.field(lines, "name").replace("\t", " ")
    (bare,) = np.nonzero((names.lengths() == 0) & lines.matches(choosing.BARE_NAME))
    names = names.put(bare, lines.only(bare))
    names = names.changed(names.contains(" "), lambda some: ("\n".join(n.split()) for n in some))
    names, counts = names.lines()
    rows = np.repeat(np.arange(len(lines)), counts)
    columns = {LINE: lines.take(rows), "name": names}
    return Lines(file, numbers[rows], columns, cheap=True, hidden=Lazy({LINE: lambda: names}))

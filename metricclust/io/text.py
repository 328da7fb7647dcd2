"""Bytes to lines of text, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterator

from metricclust._core.errors import InputError
from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.io import columns
from metricclust.io import source as sources
from metricclust.io.source import Source

#: The most characters in a line. A record may hold much more than its item.
MAX_LINE = 16_000_000

_UTF16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_LINE_END = re.compile("\r?\n|\r")
_CONTROL = re.compile("\0+|[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY = re.compile("[\udc80-\udcff]")


def text_blocks(source: Source, encoding: str) -> Iterator[Texts]:
    """Plain lines, without their ends. An empty block means that a live pipe has paused.

    Stray bytes are kept. A lone carriage return ends a line only in a file of such ends.
    """
    count, rest, by_return = 0, b"", None
    for block in _as_utf8(source, encoding):
        if not block:
            yield Texts([])
            continue
        if by_return is not False:
            block, rest = rest + block, b""
            by_return = _ends_in_returns(block) if by_return is None else by_return
        if by_return:
            held = b"\r" * block.endswith(b"\r")  # A line feed may follow.
            block = block.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
        end = block.rfind(b"\n") + 1
        first = rest + block[: block.find(b"\n") if end else None]
        if len(first) > MAX_LINE and len(first.decode(errors="surrogateescape")) > MAX_LINE:
            raise _too_long(source, count + 1)
        if end:
            yield (lines := columns.of_lines(rest, memoryview(block)[:end]))
            count += len(lines)
        rest = block[end:] if end else first
    _refuse_damage(source, count + 1)
    if rest:
        yield columns.of_lines(rest + b"\n")


def _ends_in_returns(start: bytes) -> bool | None:
    """None if no line has ended yet."""
    if b"\n" not in start and start.find(b"\r", 0, -1) < 0:
        return None
    start = start[: sources.HEAD] if b"\n" in start[: sources.HEAD] else start
    return start.count(b"\r") - start.count(b"\r\n") > 2 * start.count(b"\n")


def first_lines(source: Source, encoding: str, most: int) -> Texts:
    """Some lines of the file's head, by which to tell its format."""
    head = source.head()
    *lines, last = _LINE_END.split(head.decode(encoding, "replace").removeprefix("\ufeff"))
    is_whole = last and (len(head) < sources.HEAD or not lines)
    return Texts([*lines, last][:most] if is_whole else lines[:most])


def line_blocks(source: Source, encoding: str, array: bool = False) -> Iterator[list[str]]:
    """The lines of a table. They must decode, and keep their ends, which may be part of a cell.

    With `array`, a first line that opens with a bracket has no limit: a long one comes in pieces.
    """
    count, rest, in_pieces = 0, "", False
    for block in filter(None, _decoded(source, encoding)):
        text = rest + block
        lines = io.StringIO(text, newline="").readlines()
        rest = "" if text.endswith("\n") else lines.pop()
        _refuse_strays(source, encoding, [] if text.isascii() else lines, count)
        if len(text) > MAX_LINE and len(lines[0] if lines else rest) > MAX_LINE:
            in_pieces = array and not count and (in_pieces or text.lstrip().startswith(("[", "{")))
            if not in_pieces:
                raise _too_long(source, count + 1)
            if not lines:
                yield [rest]
                rest = ""
        count += len(lines)
        if lines:
            yield lines
    _refuse_damage(source, count + 1)
    if rest:
        _refuse_strays(source, encoding, [rest], count)
        yield [rest]


def _too_long(source: Source, line: int) -> InputError:
    return source.error(f"the line is over {MAX_LINE:,} characters long", line)


def _refuse_damage(source: Source, line: int) -> None:
    if source.damage:
        raise source.error(source.damage, line)


def _refuse_strays(source: Source, encoding: str, lines: list[str], before: int) -> None:
    for number, line in enumerate(lines, before + 1):
        if not line.isascii() and _STRAY.search(line):
            raise _not_text(source, encoding, number)


def _bytes(source: Source, encoding: str, n_blocks: int = 1) -> Iterator[bytes]:
    """Blocks of the file, and an empty one each time that a live pipe pauses."""
    _refuse_binary(source, encoding)
    if source.live:
        yield from source.live.blocks()
        return
    with source.open() as file:
        size = n_blocks * source.block * (len("\n\n".encode(encoding)) - len("\n".encode(encoding)))
        yield from iter(lambda: file.read(size), b"")


def _as_utf8(source: Source, encoding: str) -> Iterator[bytes]:
    if encoding != "utf-8":
        yield from (text.encode(errors="surrogateescape") for text in _decoded(source, encoding))
        return
    mark = len(codecs.BOM_UTF8) * source.head().startswith(codecs.BOM_UTF8)
    for block in _bytes(source, encoding, sources.LINES):
        if len(block) > mark or not block:
            yield block[mark:]
        mark = max(mark - len(block), 0)


def _decoded(source: Source, encoding: str) -> Iterator[str]:
    codec, count = "utf-8-sig" if encoding == "utf-8" else encoding, 0
    decoder = codecs.getincrementaldecoder(codec)("surrogateescape")
    try:
        for block in _bytes(source, encoding):
            if (text := decoder.decode(block)) or not block:
                yield text
                count += text.count("\n")
        if not source.damage:
            yield from filter(None, [decoder.decode(b"", final=True)])
    except UnicodeError:
        raise _not_text(source, encoding, count + 1) from None


def _not_text(source: Source, encoding: str, line: int) -> InputError:
    examples = " or ".join(argument("encoding", name) for name in ("cp1252", "utf-16"))
    return source.error(f"this is not {encoding} text: name its encoding, as in {examples}", line)


def _refuse_binary(source: Source, encoding: str) -> None:
    if encoding == "utf-8" and source.head().startswith(_UTF16):
        raise source.error(f"this is not utf-8 text: it needs {argument('encoding', 'utf-16')}", 1)
    if is_binary(source.head(), encoding):
        raise source.error(f"this is a binary file, or text that needs {argument('encoding')}", 1)


def is_binary(head: bytes, encoding: str) -> bool:
    if encoding == "utf-8" and head.startswith(_UTF16):
        return False
    text = head[:8192].decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace")
    # Real logs hold the odd NUL or stray byte, and some part their fields with a control code.
    foreign = "\0" in text or len(_STRAY.findall(text)) > len(text) / 10
    return foreign and len(_CONTROL.findall(text)) > 1 + len(text) / 30

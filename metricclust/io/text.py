"""Bytes to lines of text, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import repeat

from metricclust._core.errors import InputError
from metricclust._core.wording import argument
from metricclust.io import source as sources
from metricclust.io.source import Source

#: The most characters in a line. A record may hold much more than its item.
MAX_LINE = 16_000_000

_CONTROL = re.compile("\0+|[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY = re.compile("[\udc80-\udcff]")


def line_blocks(
    source: Source, encoding: str, table: bool = False, array: bool = False
) -> Iterator[list[str]]:
    """The lines of a file. An empty list means that a live pipe has paused.

    A table must decode, and its lines keep their ends, which may be part of a quoted cell.
    Plain lines keep stray bytes, and a lone carriage return ends one only in a file of such ends.
    With `array`, a first line that opens a JSON array has no limit: a long one comes in pieces.
    """
    count, rest, end, in_pieces = 0, "", None, False
    try:
        for block in _decoded(source, encoding):
            if not block:
                yield []
                continue
            text = rest + block
            if table:
                lines = io.StringIO(text, newline="").readlines()
                rest = "" if text.endswith("\n") else lines.pop()
                _refuse_strays(source, encoding, [] if text.isascii() else lines, count)
            else:
                if end is None and ("\n" in text or "\r" in text):
                    lone = text.count("\r") - text.count("\r\n")
                    end = "\r" if lone > 2 * text.count("\n") else "\n"
                if end == "\r":
                    text = text.replace("\r\n", "\n").replace("\r", "\n")
                lines = text.split("\n")
                rest = lines.pop()
                if "\r" in text:  # Several times as quick as replacing both characters.
                    lines = list(map(str.removesuffix, lines, repeat("\r")))
            if len(text) > MAX_LINE and len(lines[0] if lines else rest) > MAX_LINE:
                in_pieces = array and not count and (in_pieces or text.lstrip().startswith("["))
                if not in_pieces:
                    raise source.error(f"the line is over {MAX_LINE:,} characters long", count + 1)
                if not lines:
                    yield [rest]
                    rest = ""
            count += len(lines)
            if lines:
                yield lines
    except UnicodeError:
        raise _not_text(source, encoding, count + 1) from None
    if source.damage:
        raise source.error(source.damage, count + 1)
    if rest:
        _refuse_strays(source, encoding, [rest] if table else [], count)
        yield [rest]


def _refuse_strays(source: Source, encoding: str, lines: list[str], before: int) -> None:
    for number, line in enumerate(lines, before + 1):
        if not line.isascii() and _STRAY.search(line):
            raise _not_text(source, encoding, number)


def _decoded(source: Source, encoding: str) -> Iterator[str]:
    """Blocks of text, and an empty one each time that a live pipe pauses."""
    codec, live = "utf-8-sig" if encoding == "utf-8" else encoding, source.live
    _refuse_binary(source, source.head()[:8192], codec)
    line_end = "\n\n".encode(codec)[len("\n".encode(codec)) :]  # Less any byte-order mark.
    with source.open() as file:
        stream = io.TextIOWrapper(file, codec, "surrogateescape", newline="\n")
        while live is None or live.wait(line_end, 4 * MAX_LINE):
            while block := stream.read(sources.BLOCK):
                while block.endswith("\r") and len(block) <= MAX_LINE and (more := stream.read(1)):
                    block += more  # A line's end is never cut in two.
                yield block
            if live is None:
                break
            if live.pauses():
                yield ""


def _not_text(source: Source, encoding: str, line: int) -> InputError:
    examples = " or ".join(argument("encoding", name) for name in ("cp1252", "utf-16"))
    return source.error(f"this is not {encoding} text: name its encoding, as in {examples}", line)


def _refuse_binary(source: Source, start: bytes, codec: str) -> None:
    if codec == "utf-8-sig" and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error(f"this is not utf-8 text: it needs {argument('encoding', 'utf-16')}", 1)
    if start[257:262] == b"ustar" and b"\0" in start:
        raise source.error("this is a tar archive: unpack it, and name its files")
    text = start.decode(codec, "replace" if codec != "utf-8-sig" else "surrogateescape")
    # Real logs hold the odd NUL or stray byte, and some part their fields with a control code.
    controls = len(_CONTROL.findall(text))
    foreign = "\0" in text or len(_STRAY.findall(text)) > len(text) / 10
    if foreign and controls > 1 + len(text) / 30:
        raise source.error(f"this is a binary file, or text that needs {argument('encoding')}", 1)

"""Bytes to lines of text, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from metricclust.io.source import Damaged, Source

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
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    decoder = codecs.getincrementaldecoder(codec)("strict" if table else "surrogateescape")
    newlines = io.IncrementalNewlineDecoder(decoder, translate=False)
    count, rest, end, in_pieces = 0, "", None, False
    try:
        for data in chain(source.blocks(), [None]):
            if data and not (count or rest or in_pieces):
                _refuse_binary(source, data[:8192], codec)
            text = rest + newlines.decode(data or b"", final=data is None)
            if table:
                lines = io.StringIO(text, newline="").readlines()
                rest = lines.pop() if lines and lines[-1][-1] not in "\r\n" else ""
            else:
                text = text.replace("\r\n", "\n") if "\r" in text else text
                if end is None and ("\n" in text or "\r" in text):
                    end = "\r" if text.count("\r") > 2 * text.count("\n") else "\n"
                lines = (text.replace("\r", "\n") if end == "\r" else text).split("\n")
                rest = lines.pop()
            if len(text) > MAX_LINE and len(lines[0] if lines else rest) > MAX_LINE:
                in_pieces = array and not count and (in_pieces or text.lstrip().startswith("["))
                if not in_pieces:
                    raise source.error(f"the line is over {MAX_LINE:,} characters long", count + 1)
                if not lines:
                    yield [rest]
                    rest = ""
            if data is None and rest:
                lines.append(rest)
            count += len(lines)
            if lines or data == b"":
                yield lines
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start]
            count += before.count(b"\n") or before.count(b"\r")
        advice = "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        raise source.error(f"this is not {encoding} text: {advice}", count + 1) from None
    except Damaged as error:
        raise source.error(error.reason, count + 1) from None


def _refuse_binary(source: Source, start: bytes, codec: str) -> None:
    if codec == "utf-8-sig" and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error("this is not utf-8 text: it needs --encoding utf-16", 1)
    if start[257:262] == b"ustar" and b"\0" in start:
        raise source.error("this is a tar archive: unpack it, and name its files")
    text = start.decode(codec, "replace" if codec != "utf-8-sig" else "surrogateescape")
    # Real logs hold the odd NUL or stray byte, and some part their fields with a control code.
    controls = len(_CONTROL.findall(text))
    foreign = "\0" in text or len(_STRAY.findall(text)) > len(text) / 10
    if foreign and controls > 1 + len(text) / 30:
        raise source.error("this is a binary file, or text that needs --encoding", 1)

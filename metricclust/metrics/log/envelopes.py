"""Envelopes: what a container runtime, kubectl, Compose or syslog puts around a program's lines."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import NamedTuple

from metricclust.metrics.log.levels import NAMES
from metricclust.metrics.log.vocabulary import FAILURES

# Raw, or escaped as JSON, Python, the shell, syslog or `cat -v` write it.
_COLOUR = re.compile(r"(?:\x1b|\\{1,2}(?:u001[bB]|x1[bB]|033|e)|#033|\^\[)\[[\d;]{0,24}[mK]")
_RFC3339 = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)"
_STAMP = re.compile(rf"{_RFC3339}(?: (stdout|stderr) ([FP])(?::\S*)?)?(?: |$)")
_POD = re.compile(r"\[(?:pod/)([^\s/\]]+)/([^\s\]]+)\](?: |$)")
_SERVICE = re.compile(r"([A-Za-z][\w.-]*?)(?:[-_]\d+ +|  +| )\|(?: |$)")
_SYSLOG = re.compile(
    rf"(?:<\d+>)?(?:[A-Z][a-z]{{2}} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)?|{_RFC3339}) "
    r"(\w+\[[a-z]+\.\d+\]|\S+ [^\s:\[]+(?:\[\d+\])?):(?: |$)"
)
_RFC5424 = re.compile(rf"<\d+>1 {_RFC3339} (\S+ \S+) \S+ \S+ (?:-|(?:\[[^\]]*+\])++)(?: |$)")
_SYSLOG_START = re.compile(r"<\d+>|[A-Z][a-z]{2} [ \d]\d \d|\d{4}-\d\d-\d\dT")
_ESCAPES = {"#012": "\n", "#011": "\t", "#015": ""}
_LOG = re.compile(r'[{,] ?"log": ?"')
_STREAM = re.compile(r'"stream": ?"(stdout|stderr)"')
_DOCKER_LINE = re.compile(
    r'\0\{"log":"((?:[^"\\\0]++|\\.)*+)","stream":"std(?:out|err)"[^\0\n]*+(?=\0)'
)

#: Found in the masked form of every line that `unwrap` would change.
SUSPECT = re.compile(
    r'\A(?:\[pod/|[\w.\x01-]+ +\||\x01 std(?:out|err) [FP])|"log":'
    r"|[\x1b\n]|#0\x01|\\(?:u001[bB]|[\x01e]\[)|\^\[\["
)


class Line(NamedTuple):
    """A line out of its envelope."""

    text: str
    #: Who wrote it. Lines of different sources may be interleaved. None if there is no envelope.
    source: tuple[str, ...] | None = None
    #: The part of the envelope that may as well be the program's own header.
    header: str = ""
    #: The next line of this source goes on where this one stops.
    partial: bool = False


def open_line(line: str) -> Line:
    text = uncoloured(line)
    if text.startswith("{"):
        return _docker(text) or Line(text)
    source: tuple[str, ...] = ()
    if pod := _POD.match(text):
        text, source = text[pod.end() :], pod.groups()
    elif "|" in text[:80] and (service := _SERVICE.match(text)) and _is_service(service):
        text, source = text[service.end() :], (service[0].rstrip("| "),)
    if text.startswith("{") and (docker := _docker(text)):
        return docker._replace(source=(*source, *(docker.source or ())))
    stamp = _STAMP.match(text)
    if stamp and stamp[1]:
        return Line(text[stamp.end() :], (*source, stamp[1]), partial=stamp[2] == "P")
    syslog = None if stamp and source else _SYSLOG.match(text) or _RFC5424.match(text)
    if syslog and _is_program(syslog[1]):
        message = text[syslog.end() :]
        message = f"\t{message[4:]}" if message.startswith("#011") else message
        return Line(message, (*source, syslog[1]), syslog[0])
    return Line(text[stamp.end() :], source, stamp[0]) if stamp else Line(text, source or None)


def _is_service(prefix: re.Match[str]) -> bool:
    """As against a first column that holds a level or an outcome."""
    name, padded = prefix[1], prefix[0] != f"{prefix[1]} | "
    return name.lower() not in NAMES and name.lower() not in FAILURES and (padded or name.islower())


def _is_program(host_and_tag: str) -> bool:
    """As against the first words of a message after a stamp, such as `Caused by`."""
    host = host_and_tag.partition(" ")[0]
    is_word = host.lower() in (*NAMES, "caused", "at") or (host[0].isupper() and host.isalpha())
    return host_and_tag.endswith("]") or not is_word


def _docker(line: str) -> Line | None:
    """Of Docker's JSON file. A line that is cut off is left as it is."""
    start, stream = _LOG.search(line), _STREAM.search(line)
    try:
        text = scanstring(line, start.end(), False)[0] if start and stream else None
    except ValueError:
        return None
    if text is None or stream is None:
        return None
    whole = text.endswith("\n")
    return Line(text.rstrip("\r\n") if whole else text, (stream[1], "docker"), "", not whole)


def uncoloured(text: str) -> str:
    maybe = "\x1b" in text or "\\" in text or "^" in text or _has(text, "#033")
    return _COLOUR.sub("", text) if maybe and "[" in text else text


def _has(text: str, escape: str) -> bool:
    return escape[0] in text and escape in text  # One character is far quicker to look for.


def unwrap_all(events: Sequence[str]) -> list[str]:
    """The same as `unwrap` for each, but much quicker for a batch of Docker's usual lines."""
    if not (events and events[0].startswith('{"log":')):
        return list(map(unwrap, events))
    found = _DOCKER_LINE.findall(joined := "\0" + "\0".join(events) + "\0")
    if len(found) == len(events) and joined.count("\0") == len(events) + 1:
        with suppress(ValueError):
            texts = json.loads('["' + '","'.join(found) + '"]')
            whole = "\0".join(texts)
            if "#01" not in whole and uncoloured(whole) == whole:
                return [text.rstrip("\r\n") if text.endswith("\n") else text for text in texts]
    return list(map(unwrap, events))


def unwrap(event: str) -> str:
    """The event as its program wrote it, without colours."""
    if "\n" not in event and "#01" not in event:  # The same, for the usual lone line.
        text, _, header, _ = open_line(event)
        return header + text
    first = open_line(event.partition("\n")[0])
    if first.source is None:  # Then neither have the lines that go with it.
        return _unescaped(uncoloured(event))
    lines = [first, *map(open_line, event.split("\n")[1:])]
    # Where no line is whole, the program's line ends were never in the file.
    joins = not all(line.partial for line in lines)
    pieces = [lines[0].header]
    for line in lines:
        own = line.header if line.source != lines[0].source else ""
        pieces += own, line.text, "" if line.partial and joins else "\n"
    return _unescaped("".join(pieces).removesuffix("\n"))


def _unescaped(text: str) -> str:
    if _has(text, "#01") and _SYSLOG_START.match(text):
        for escape, character in _ESCAPES.items():
            text = text.replace(escape, character)
    return text


def labels(event: str) -> dict[str, str]:
    """What the envelope says of the event's source, as fields."""
    line = uncoloured(event.partition("\n")[0])
    source, found = open_line(line).source or (), {}
    if _POD.match(line):
        found = {"pod": source[0], "container": source[1]}
    elif source and _SERVICE.match(line):
        found = {"service": source[0]}
    elif source and " " in source[0]:
        host, _, program = source[0].partition(" ")
        found = {"host": host, "program": program.partition("[")[0]}
    streams = [name for name in source if name in ("stdout", "stderr")]
    return found | {"stream": streams[0]} if streams else found

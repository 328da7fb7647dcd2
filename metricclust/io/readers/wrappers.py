"""Batches of a log's records: an array inside an object, as CloudTrail and OTLP write them."""

import re
from typing import Any

# An object that comes to a list of objects after any number of plain members.
_OPENING = re.compile(
    r'\{\s*(?:"[^"\n]+"\s*:\s*(?:"[^"\n]*"|[\w.+-]+|\[[^\[\]{}]*\])\s*,\s*)*+'
    r'"(?P<key>[^"\n]+)"\s*:\s*\[\s*\{(?P<first>.{0,4000})',
    re.DOTALL,
)
_OF_AN_EVENT = r"@?time(?:stamp)?|@?t|ts|(?:\w+[a-z])?(?-i:Time)(?:Generated)?|\w+_time|msg|message"
_EVENT_KEY = re.compile(_OF_AN_EVENT, re.IGNORECASE)
_HAS_EVENT_KEY = re.compile(rf'"(?:{_OF_AN_EVENT})"\s*:', re.IGNORECASE)
_KEY = re.compile(r'"([^"\n]+)"\s*:')
_OTLP = ("resourceLogs", "scopeLogs", "logRecords")
#: An object with such a key is an event itself, whatever lists it holds.
_OWN = re.compile(rf"{_OF_AN_EVENT}|level|severity|lvl|event", re.IGNORECASE)


def opens(start: str) -> bool:
    """Whether a file seems to start with a batch."""
    found = _OPENING.match(start)
    if found and any(map(_OWN.fullmatch, _KEY.findall(start, 0, found.start("key")))):
        return False
    return bool(found and (found["key"] == _OTLP[0] or _HAS_EVENT_KEY.search(found["first"])))


def records_in(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Each record of a batch, with what the batch says of them all; any other object as it is."""
    if _OTLP[0] in value:
        return _singly(value, _OTLP)
    lists = [key for key, inner in value.items() if _are_objects(inner)]
    if len(lists) != 1 or any(map(_OWN.fullmatch, value)):
        return [value]
    records, shared = value[lists[0]], {key: v for key, v in value.items() if key != lists[0]}
    if not any(map(_EVENT_KEY.fullmatch, records[0])):
        return [value]
    return [
        record | {f"batch_{key}" if key in record else key: v for key, v in shared.items()}
        for record in records
    ]


def _singly(value: dict[str, Any], path: tuple[str, ...]) -> list[dict[str, Any]]:
    """Batches of one record each."""
    if not path or not _are_objects(value.get(path[0])):
        return [value]
    return [
        value | {path[0]: [one]} for inner in value[path[0]] for one in _singly(inner, path[1:])
    ]


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is dict for each in value)

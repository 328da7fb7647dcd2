"""From a message to its words, with a mask for each one that is a value by its place or shape."""

import re
from functools import lru_cache

from metricclust.metrics.log.events import EXCEPTION, FRAME, TRACEBACK
from metricclust.metrics.log.patterns import MASK

# Words beyond these are not compared: a statement shows itself early.
MAX_WORDS = 128
_MAX_EXCEPTION_WORDS = 8

_DELIMITERS = r"\s,;:=()\[\]{}<>|\"\\，；：（）【】、。"
_QUOTES_AND_STOPS = ".'!?`*#"
_THROWN = ("Exception", "Error")
_CONSTANTS = frozenset({"true", "false", "null", "nil", "undefined"})
# Within a sentence, "none" is a word like any other.
_NONE = re.compile(r"\b(?:None|NONE|none(?! [a-z]))\b(?![-.(=]\w)")
_UNITS = re.compile(
    r"(?<=\x01) (?:[KMGTP]i?B|kB|B|bytes?|[mnµu]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?)"
    r"\b(?![=/])"
)
# One word, or a short name in single quotes. Longer quotations tend to be messages.
_QUOTED = re.compile(
    r"""(?<![\w"'])\\?(?:["'`][^\s"'`]++["'`]|(?<=.)'[^\s"'`]++(?: [^\s"'`]++){1,3}+')(?!\w)"""
)
# Structured loggers quote the message, even of one word, and put its fields after it.
_QUOTED_MESSAGE = re.compile(r'\s*+"([A-Za-z]++)"(?= [\w.]++=)')
# The second half of `image:latest`, where a value follows and so no sentence has begun.
_QUALIFIER = re.compile(r":(?<=[\w\x01]:)[a-z]++(?<!ed)(?<!ing)(?= <?\x01)")
_LIST = re.compile(r"\[[\w\x01.-]++(?:, ?[\w\x01.-]++)++\]")
_LEADER = re.compile(r"\.\.+")
# Chinese and Japanese put no space between a value and its words.
_UNSPACED = re.compile(r"(?<=[\u3040-\u9fff])\x01|\x01(?=[\u3040-\u9fff])")
_DOTTED = re.compile(r"\w[.@/]\w")
_LETTER = re.compile(r"[^\W_]")

_RECORD = re.compile(r"[\s\x01\]:|-]*+(?:\{[\s\x01]*+[\"']|[\w.@]++=)")
# The fields that say what a record is about, best first.
_SUBJECTS = (
    "msg",
    "message",
    "@mt",
    "@m",
    "event",
    "log",
    "text",
    "action",
    "operation",
    "op",
    "type",
)
_SUBJECT = re.compile(
    rf"""(?<![\w.-])({"|".join(_SUBJECTS)})(?:["']\s*:\s*|=)"""
    r"""(?:"((?:[^"\\]|\\.)++)|'([^']++)|([\w.-]++)(?!\S))""",
    re.IGNORECASE,
)
# A web server's Common Log Format, in which all but the method is a value.
_ACCESS = re.compile(r'\x01\] "([A-Z]+) [^\s"]++ HTTP/\x01" \x01')
_JSON_KEY = re.compile(r"""["']([^"'\\]{1,80})["']\s*:""")
_TRACE_FIELD = re.compile(r"""\b(?:exception|stack_?trace|stack)(?:"\s*:\s*|=)\"""", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r?\n\s*")
_FLUSH_LINE = re.compile(r"\n(\S[^\r\n]*)")
_AFTER_FRAMES = re.compile(r"\n [^\n]*+\n(\S[^\r\n]*)")


def unterminated(event: str) -> str:
    """The event without the line endings after it."""
    return event.rstrip("\r\n") if event.endswith("\n") else event


def gist(event: str) -> str:
    """The lines that decide: the header, the first exception and the last.

    A line break in the result stands for itself and for any lines that are left out.
    """
    event = unterminated(event)
    header, _, rest = event.partition("\n")
    if not rest:
        return header
    if header.strip() in ("", "{", "["):  # JSON that is spread over lines has no header.
        return _LINE_BREAK.sub(MASK, event)
    flush = _FLUSH_LINE.findall(event)
    thrown = [line for line in flush if EXCEPTION.match(line)]
    if TRACEBACK in event:  # Python's exceptions may have any name.
        thrown = _AFTER_FRAMES.findall(event, event.index(TRACEBACK))
    header = header.rstrip("\r")
    second = rest.partition("\n")[0]
    if header.endswith((":", "]")) and second[:1] == " " and not FRAME.match(second):
        header += MASK + second.strip()  # The header only announces the message.
    return "\n".join([header, *thrown[:1], *thrown[1:][-1:], ""])


def exceptions(lines: list[str], delimiters: str) -> tuple[list[str], list[str]]:
    """The class names in the lines that `gist` kept, and the first words of the last one."""
    names, said = [], ""
    for line in filter(None, lines):
        found = EXCEPTION.match(line.replace(MASK, "0"))
        start, end = found.span("name") if found else (0, len(line.partition(":")[0]))
        names.append(line[start:end])
        said = line[end:]
    return names, words(said, delimiters)[:_MAX_EXCEPTION_WORDS] if said else []


def subject(message: str) -> tuple[str, list[str]]:
    """What a record (JSON, key=value, a web request) is about, and the exception that it holds.

    Any other message is its own subject.
    """
    if request := _ACCESS.search(message):
        return request[1], []
    if quoted := _QUOTED_MESSAGE.match(message):
        return quoted[1] + message[quoted.end() :], []
    if not _RECORD.match(message):
        return message, []
    trace = _TRACE_FIELD.search(message)
    thrown = trace and EXCEPTION.match(message, trace.end())
    names = [thrown["name"]] if thrown else []
    fields = list(_SUBJECT.finditer(message))
    if fields:
        best = min(fields, key=lambda field: _SUBJECTS.index(field[1].lower()))
        return best[best.lastindex or 0].partition("\\n")[0], names
    keys = _JSON_KEY.findall(message) if "{" in message[:40].partition("=")[0] else None
    return " ".join(sorted({key.replace(".", "_") for key in keys})) if keys else message, names


def _word(delimiters: str) -> str:
    return f"[^{_DELIMITERS}{re.escape(delimiters)}]++"


@lru_cache(16)
def _splitter(delimiters: str) -> re.Pattern[str]:
    word = _word(delimiters)
    value = rf"\"[^\"]*+\"|'[^']*+'| *+{word}(?![=(])|"
    return re.compile(rf"({word})(?:( ?==?)(?:{value})|(?=(\()))?")


def words(message: str, delimiters: str) -> list[str]:
    """The words of a message. A run of values is one mask."""
    message = _LEADER.sub(" ", _UNITS.sub("", _QUOTED.sub(MASK, message)))
    if "one" in message or "ONE" in message:
        message = _NONE.sub(MASK, message)
    message = _QUALIFIER.sub(f":{MASK}", _LIST.sub(f"[{MASK}]", message))
    if not message.isascii():
        message = _UNSPACED.sub(f" {MASK} ", message)
    found = [MASK]  # A value that opens a message is dropped: it may as well be of the header.
    for word, assigned, called in _splitter(delimiters).findall(message):
        word = word.strip(_QUOTES_AND_STOPS)
        if not (assigned or called or MASK in word or _LETTER.search(word)):
            continue
        value = MASK in word or (not (assigned or called) and _is_value(word))
        if not value:
            found.append(word)
        if (value or assigned) and found[-1] != MASK:
            found.append(MASK)
    thrown = (at for at, word in enumerate(found) if "." in word and word.endswith(_THROWN))
    # What a quoted exception says is long, and would drown the statement's own words.
    end = min(next(thrown, MAX_WORDS) + _MAX_EXCEPTION_WORDS, MAX_WORDS)
    # With nothing but values, their shapes are all there is to go by.
    return found[1 : end + 1] or re.findall(r"[^\W_]+", message)[:MAX_WORDS]


def outline(message: str, kept: set[str], delimiters: str) -> str:
    """The message with a mask for each word that is not among `kept`."""

    def keep(word: re.Match[str]) -> str:
        bare = word[0].strip(_QUOTES_AND_STOPS)
        return word[0] if bare in kept or not _LETTER.search(bare) else MASK

    return re.sub(_word(delimiters), keep, message)


def _is_value(word: str) -> bool:
    """A truth value, or the name of a host, a file or a class; no exception or `Enum.MEMBER`."""
    if _DOTTED.search(word) is None:
        return word.lower() in _CONSTANTS
    last = word.rpartition(".")[2]
    return not last.endswith(_THROWN) and not (last.isupper() and len(last) > 3)

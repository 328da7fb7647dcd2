"""Outcomes: what in an event says how it went.

An outcome is a set of tags, and plain success has none. A tag is the class of a status, an exit
code that is not zero, a result that is false, an error that is there, or a word of failure.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from http import HTTPStatus
from string import ascii_lowercase, ascii_uppercase

from metricclust.metrics.log import vocabulary as known
from metricclust.metrics.log.records import Field


def _any(words: Iterable[str]) -> str:
    """An expression for the longest of these words. Nested by their first letters, it is quick."""
    rests: dict[str, list[str]] = {}
    for word in sorted(words, reverse=True):
        rests.setdefault(word[:1], []).append(word[1:])
    branches = [
        first and first.replace(" ", "[ _-]?") + _any(rest) for first, rest in rests.items()
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def _bare(word: str) -> str:
    return word if word.isalpha() else re.sub("[ _.-]", "", word)


_ERRORS = [f"{name} {part}".strip() for name in known.ERRORS for part in ("", *known.OF_ERRORS)]
_KEYS = {
    "status": known.STATUSES,
    "success": known.SUCCESSES,
    "exit": known.EXITS,
    "error": _ERRORS,
}
_KEY_KINDS = {_bare(name): kind for kind, names in _KEYS.items() for name in names}
_TAGS = {_bare(word): tag for word, tag in known.FAILURES.items()}

# These two are run on the text in lower case. The text itself then shows where words part.
_WORD = re.compile(_any(known.FAILURES))
_KEYED = re.compile(
    f"(?P<key>{_any(name for names in _KEYS.values() for name in names)})"
    r"""(?=(?:(?P<sure>\\?["']\s?:\s?| ?= ?)|: ?|(?: (?:is|was|of|with))? \(?(?=-?[\d\x01]))"""
    r"""(?P<quote>\\?["'])?(?P<value>n/a|-?[\w\x01]+|<nil>|\[\]|\{\}|[^\s"'\\,;}]?)(?P<signal>/[a-z])?)"""
)
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_FOREIGN = re.compile("|".join(known.FOREIGN_FAILURES))
_NAME_GOES_ON = re.compile(r"[a-z(/]|[A-Z_$-]\w|\.\w")
_CONSTANT_GOES_ON = re.compile(r"(?:_[A-Z]++){1,6}+(?![\w:\x01])")
_IS_KEY = re.compile(r"""(?:\\?["']\s?:\s?|=)\\?["']?(?:(true|yes)|([1-9\x01]))?""", re.IGNORECASE)
_VALUE_ENDS = re.compile(r"""\s*(?:$|[,;.)\]}|\\"'])|\s+[\w.-]+\s?[:=]""")
_DENIED = re.compile(r"\b(?:no|without|zero|not|on|if|any) $")
_ZERO = re.compile(r"(?<![\w.])0(?: (?P<counted>\w+))? $")
_PLURAL = re.compile(r"[a-z]{2}[^isu]s$")
# What stands before the number of a thing: `web-0`, `cuda:0`, `#0`, `Disk 0`.
_NUMBERED = re.compile(r"(?:[a-z][-:=]|#|(?<![\w.$-])(?P<noun>[a-z][a-z_]+) )$")
_NO_NOUN = re.compile(
    r"\w+(?:ed|ing)|with|and|but|of|in|for|after|found|got|saw|ran|has|have|had|is|are|was|were"
    r"|total|ok|pass|success|successful|done|complete|trace|debug|info|notice|warn"
)
_COUNTABLE = ("errors", "exceptions", "failures", "timeouts")
_LOWER_CAMEL = re.compile(r"(?<![\w.])[a-z]+(?:[A-Z][a-z]+)*$")
_AFTER_DOT = re.compile(r"\w\.$")
_SETTING = re.compile(r": ?[\d\x01]| (?:of|is|set|to|value|period|[\d\x01])")
_QUALIFIED = re.compile(rf"(?<![a-z]){_any(known.QUALIFIERS)}[_-]?$")
_OF_REPLY = re.compile(r"(?:response|status|http)[_.-]?$")
_PROCESS = re.compile(r"exit|\b(?:process|command|child|script)\b")
_METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"
_REQUEST = re.compile(rf"\b(?:{_METHOD})\b(?! (?:FROM|from) )|\bHTTP\b|<-- ")
_STATUS = re.compile(
    r"([1-5])(?:(?<![\w.\x01/-].)|(?<=[A-Z]{3}/.))\d\d"
    r"(?!\w|\.[\w\x01]| ?(?:[mµun]?s|bytes|[kKM]?B)\b)"
)
# A number belongs to the word, the key or the program before it.
_OWNED = re.compile(
    r"(?:(?<![^\s(])(?!(?:returned|got|gave|with|response)\b)[a-z_]{2,}(?: = |[ =])"
    r"|\w\[)$"
)
_MEDIA_TYPE = re.compile(r"\b(?:application|text|image|multipart)/\S+ $")
# Where nothing but a status stands: after a cache's verdict, or after the protocol.
_PLACE_OF_STATUS = re.compile(r"(?:[A-Z]_[A-Z]+/|\bHTTP/\S+ )$")
_SIZE = re.compile(r" [\d\x01]+(?: |$)")
_PHRASES = {str(status.value): status.phrase for status in HTTPStatus} | {"422": "Unprocessable"}
_ERROR_FIELD = re.compile(r"(?:^|\.)(?:err|errors?|exception|@x|stack_?trace|exc_\w+)(?:\.|$)")
# What to do about errors, as a mount option says it; and what a successful system call returned.
_NO_OUTCOME = re.compile(
    rf"""\berrors=(["']?){_any(known.POLICIES)}\1(?![\w-])|(?<=success=yes )exit=\S+"""
)
# In OpenTelemetry, 2 is an error. In gRPC it is one too, of an unknown kind.
_SPAN_STATUS = re.compile(r"(?:^|\.)status\.code$", re.IGNORECASE)
#: These part events, but are no failure.
_HARMLESS = frozenset({"3xx", "nonzero", "zero"})
#: These are the asker's fault, and so deserve only a warning.
MILD = frozenset({"4xx", "nxdomain"})
# A test runner's line about a test that has started, passed or been skipped.
_TEST_IS_FINE = re.compile(
    r"[✓✔√] |--- (?:PASS|SKIP): |=== (?:RUN|PAUSE|CONT|NAME) |\[ +OK +\] |\[ RUN +\] "
    r"|^[\W\d]*+(?:ok [\d\x01]+ |PASS:? |Passed \S+ \[)| \.\.\. (?:ok|ignored|skipped)\b"
    r"|\b(?:PASSED|SKIPPED|XFAIL)(?: \S+::|(?: \([^()]*\))? *(?:\[[^\[\]]*%\])?\s*$)"
)
_TEST_VERDICT = re.compile(
    r"(?<![\w\[])(?:FAIL|FAILED|FAILURE|ERROR)\b|[✗✘✕✖]|(?:^|[,:✓✔√]) ?[\d\x01]+ (?:fail|error)"
)
_TEST_NAME = re.compile(r"(?<![^\s.:/])test_[^\W_]++_[\w\x01]++(?:\[[^\s\]]*\])?")


@lru_cache(1 << 12)  # Many forms share a field.
def of_text(text: str) -> frozenset[str]:
    """Tests are named after the failures that they try, so only their verdicts count."""
    if not (tags := _tags(text)):
        return tags
    if _TEST_IS_FINE.search(text) and not _TEST_VERDICT.search(text):
        return frozenset()
    return _tags(_TEST_NAME.sub("test", text)) if "test_" in text else tags


def _tags(text: str) -> frozenset[str]:
    text = _NO_OUTCOME.sub("", text) if "errors=" in text or "exit=" in text else text
    lowered = text.lower() if text.isascii() else text.translate(_LOWER)
    tags, settled = set[str](), set[int]()
    for found in _KEYED.finditer(lowered):
        if _QUALIFIED.search(lowered, max(found.start() - 12, 0), found.start()):
            settled.add(found.end("key"))
        elif _starts_word(text, found.start()):
            says = list(_keyed(found, text))
            tags.update(filter(None, says))
            settled.update([found.end("key")] if says else [])
    for word in _WORD.finditer(lowered):
        if word.end() not in settled and _is_said(word, text):
            tags.add(_TAGS[_bare(word[0])])
    if not text.isascii() or "ehl" in text:
        tags.update("failed" for _ in _FOREIGN.findall(text))
    if not any(tag.endswith("xx") for tag in tags):
        tags.update(_request_status(text))
    return frozenset(tags - {"1xx", "2xx"})


def of_field(field: Field, stated: bool = False) -> frozenset[str]:
    """With `stated`, the user has named it as the outcome, so any value is one of its own."""
    key = "err" if is_error(field) else field.path.rpartition(".")[2]
    tags = of_text(f'{key}="{field.value}"')
    if field.value == "2" and _SPAN_STATUS.search(field.path):
        tags = frozenset({"error"})
    return tags | of_text(f'status="{field.value}"') | {f"={field.value}"} if stated else tags


def is_error(field: Field) -> bool:
    """Whether it holds an error or a part of one."""
    if field.name == "errors" and field.value in known.POLICIES:
        return False
    traced = field.name == "stack" and " " in field.value
    return traced or _ERROR_FIELD.search(field.path.lower()) is not None


def is_returned(field: Field, fields: Sequence[Field]) -> bool:
    """Whether it is what a system call returned, which auditd says was a success."""
    values = {other.name: other.value for other in fields} if field.name == "exit" else {}
    return "syscall" in values and values.get("success") == "yes"


def is_outcome(field: Field) -> bool:
    return field.name.endswith((*known.STATUSES, *known.ERRORS))


def failures(tags: frozenset[str]) -> list[str]:
    return sorted(tag for tag in tags - _HARMLESS if not tag.startswith("="))


def says_failure(line: str) -> bool:
    return bool(failures(of_text(line)))


def _starts_word(text: str, at: int) -> bool:
    """Also as `Error` does in `IOError`."""
    before = text[at - 1 : at] if at else ""
    if not (before.isascii() and before.isalpha()):
        return True
    return text[at].isupper() and (before.islower() or text[at + 1 : at + 2].islower())


def _keyed(found: re.Match[str], text: str) -> Iterator[str]:
    """The tags of a name and its value. An empty one says that the name is no word of failure."""
    key, value, end = _bare(found["key"]), found["value"], found.end("value")
    kind, sure = _KEY_KINDS[key], found["sure"]
    if found["quote"]:
        whole = text.startswith(('"', "'", "\\"), end)
    else:
        whole = bool(sure or _VALUE_ENDS.match(text, end))
    number = value.lstrip("-").replace("\x01", "1").isdigit() or value == "0x0"
    zero = number and not value.strip("0x")
    if kind == "error":
        if whole and (zero or (value in known.NOTHING and (value or sure))):
            yield ""
        elif sure:
            yield "error"
    elif kind == "success":
        untrue = value in ("false", "no") or (zero and key == "success" and sure)
        yield from ["false"] if whole and untrue else []
    elif not number:
        start = found.start("value")
        words = _WORD.finditer(found.string, start, end) if sure else ()
        said = [
            w[0]
            for w in words
            if _starts_word(text, w.start()) and not text[w.end() :][:1].islower()
        ]
        yield from (_TAGS[_bare(word)] for word in said)
        yield from ["false"] if whole and value in known.BAD and not said else []
    elif zero:  # In place of a status, it says that there was no answer.
        start = found.start()
        yield from ["zero"] if _OF_REPLY.search(found.string, max(start - 9, 0), start) else []
    elif kind == "exit" or found["signal"]:
        if not text.endswith(("|| ", "&& "), 0, found.start()):  # A part of a quoted command.
            yield "exit code"
    elif value not in _PHRASES and (whole or key in known.ANSWERS) and _is_of_process(found):
        yield "exit code"
    elif len(value) == 3 and value[0] in "12345" and (whole or key in known.ANSWERS):
        yield f"{value[0]}xx"
    elif key in ("status", "code", "result"):
        yield "nonzero"


def _is_of_process(found: re.Match[str]) -> bool:
    return _PROCESS.search(found.string, max(found.start() - 80, 0), found.end() + 80) is not None


def _is_said(word: re.Match[str], text: str) -> bool:
    """It is a word, is not denied as in "0 errors", and is no part of a name or of a setting."""
    start, end = word.span()
    if text[start:end].isupper() and (state := _CONSTANT_GOES_ON.match(text, end)):
        end = state.end()  # FAILED_PRECONDITION
    if not _starts_word(text, start) or _NAME_GOES_ON.match(text, end):
        return False
    if key := _IS_KEY.match(text, end):
        counted = word[0].endswith(("ed", "able", "timeouts", "invalid"))
        return bool(key[1] or (key[2] and counted))
    before = text[max(start - 40, 0) : start]
    lowered, nearby = before.lower(), max(len(before) - len("without "), 0)  # The longest denial.
    if _DENIED.search(lowered, nearby) or _counts_none(lowered, word[0]):
        return False
    if text[start].isupper() and _LOWER_CAMEL.search(before):
        return False
    if _AFTER_DOT.search(before[-2:]):  # org.shop.errors, but also charge.failed
        return text.startswith(("Error", "Exception"), start) or word[0].endswith("ed")
    if before.endswith(("/", "--")) and not text.startswith(("Error", "Exception"), start):
        return False
    return not (_bare(word[0]) in ("timeout", "timeouts", "backoff") and _SETTING.match(text, end))


def _counts_none(before: str, word: str) -> bool:
    """A zero counts the failures in "0 tests failed", but is a name in "Task 0 failed"."""
    if "0" not in before or (zero := _ZERO.search(before)) is None:
        return False
    if word in _COUNTABLE or _PLURAL.search(zero["counted"] or ""):
        return True
    if (numbered := _NUMBERED.search(before, 0, zero.start())) is None:
        return True
    noun = numbered["noun"] or ""
    return bool(_NO_NOUN.fullmatch(noun) or _PLURAL.search(noun))


def _request_status(text: str) -> list[str]:
    """The class of a bare status, in a line about a request or before its phrase."""
    requested, found = None, list[tuple[int, int, str]]()
    for status in _STATUS.finditer(text):
        phrase, start = _PHRASES.get(status[0]), status.start()
        before = text, max(start - 60, 0), start
        if phrase and text.startswith(phrase, status.end() + 1):
            return [f"{status[1]}xx"]
        if requested is None:
            requested = _REQUEST.search(text) is not None
        if not requested or _OWNED.search(*before):
            continue
        # After a media type stands the size, unless another number follows.
        if not _MEDIA_TYPE.search(*before) or _SIZE.match(text, status.end()):
            found.append((not _PLACE_OF_STATUS.search(*before), start, f"{status[1]}xx"))
    return [min(found)[2]] if found else []

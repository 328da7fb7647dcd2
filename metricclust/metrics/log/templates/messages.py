"""From a message to its words, with a mask for each one that is a value by its place or shape."""

import re
from functools import lru_cache

from metricclust.metrics.log import outcomes, vocabulary
from metricclust.metrics.log.masking import pairs
from metricclust.metrics.log.patterns import MASK, UNIT

# Words beyond these are not compared: a statement shows itself early.
MAX_WORDS = 128
MAX_EXCEPTION_WORDS = 8

_DELIMITERS = r"\s,;:=()\[\]{}<>|\"\\，；：（）【】、。"
_QUOTES_AND_STOPS = ".'!?`*#"
_THROWN = ("Exception", "Error")
_CONSTANTS = frozenset({"true", "false", "null", "nil", "undefined"})
# Within a sentence, "none" is a word like any other.
_NONE = re.compile(r"\b(?:None|NONE|none(?! [a-z]))\b(?![-.(=]\w)")
_UNITS = re.compile(rf" (?<=\x01 )(?:{UNIT.pattern})\b(?![=/])")
# One word, or a short name in single quotes. Longer quotations tend to be messages.
_QUOTED = re.compile(
    r"""(?<![\w"'])\\?(?:["'`][^\s"'`]++["'`]|(?<=.)'[^\s"'`]++(?: [^\s"'`]++){1,3}+')(?!\w)"""
)
# Structured loggers quote the message, even of one word, and put its fields after it.
_QUOTED_MESSAGE = re.compile(r'\s*+"([A-Za-z]++)"(?= [\w.]++=)')
# The second half of `image:latest`, where a value follows and so no sentence has begun.
_QUALIFIER = re.compile(r":(?<=[\w\x01]:)[a-z]++(?<!ed)(?<!ing)(?= <?\x01)")
# A name of several words, which fills its field.
_LONG_NAME = re.compile(r"(?:(?<=[Nn]ame)|(?<=[Tt]itle)): [A-Z]\w*+(?: [A-Z]\w*+)++(?=[,;\])}]|$)")
_LIST = re.compile(r"\[[\w\x01.-]++(?:, ?[\w\x01.-]++)++\]")
_LEADER = re.compile(r"\.\.+")
# Chinese and Japanese put no space between a value and its words.
_UNSPACED = re.compile(r"(?<=[\u3040-\u9fff])\x01|\x01(?=[\u3040-\u9fff])")
_DOTTED = re.compile(r"\w[.@/]\w")
_LETTER = re.compile(r"[^\W_]")
# The numbers and the starts of paths that masking kept, in case they told an outcome.
_KEPT = re.compile(
    r"(?:\x01[-.:_/+,])?(?:(?<![^\s=:(\[{,|\"'])-)?(?<![\w\\])(?<!^<)(?:0x0+|\d+)(?!\w)(?:[-.:_/+,]\x01)?"
    r"|(?<![^\s=:(\[{,|\"'])/[^\s\"',;|()\[\]{}<>]*+"
)
# The words with digits that masking kept, so that a pattern can show them.
_TERM = re.compile(
    r"(?:\x01[-.:_/+,])?(?:(?<![A-Za-z\d\\])|(?<=\\[nrt]))"
    rf"(?:[a-z]{{2,3}}\d|{'|'.join(vocabulary.TERMS)})(?![a-z\d])(?:[-.:_/+,]\x01)?",
    re.IGNORECASE,
)
_MAY_BE_TERM = re.compile(r"\d(?<=[A-Za-z]\d)")
_MAY_BE_KEPT = re.compile(r"[\d/]")
_PATH_START = re.compile(r"(?:/(?:api|\x01)(?=/))*/[^/?]*")


def remasked(text: str) -> str:
    if not _MAY_BE_KEPT.search(text):
        return text
    return _KEPT.sub(MASK, without_terms(text))


def without_terms(text: str) -> str:
    return _TERM.sub(MASK, text) if _MAY_BE_TERM.search(text) else text


def sentence(message: str) -> str:
    """Without the quotes that structured loggers put around a message, even of one word."""
    quoted = _QUOTED_MESSAGE.match(message)
    return quoted[1] + message[quoted.end() :] if quoted else message


def path_start(path: str) -> str:
    """The shape of a path's start: its first folder, or the type of a file at the top."""
    if not (found := _PATH_START.match(path)):
        return "*"
    folder, _, name = without_terms(found[0]).rpartition("/")
    name = f"*.{name.rpartition('.')[2]}" if "." in name[1:] else name
    return f"{folder}/{name}".replace(MASK, "*")


def _word(delimiters: str) -> str:
    return f"[^{_DELIMITERS}{re.escape(delimiters)}]++"


@lru_cache(16)
def _splitter(delimiters: str) -> re.Pattern[str]:
    word = _word(delimiters)
    value = rf"\"[^\"]*+\"|'[^']*+'| *+{word}(?![=(])|"
    return re.compile(rf"({word})(?:( ?==?)(?:{value})|(?=(\()))?")


@lru_cache(1 << 15)  # Many forms share a message, and fitting and preparing each read it.
def words(message: str, delimiters: str) -> tuple[str, ...]:
    """The words of a message. A run of values is one mask."""
    if '"' in message or "'" in message or "`" in message:
        message = _QUOTED.sub(MASK, message)
    message = _LEADER.sub(" ", _UNITS.sub("", message))
    message = pairs.in_order(message)
    if "one" in message or "ONE" in message:
        message = _NONE.sub(MASK, message)
    message = _QUALIFIER.sub(f":{MASK}", _LIST.sub(f"[{MASK}]", message))
    if "e: " in message:
        message = _LONG_NAME.sub(f": {MASK}", message)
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
    named = found if "Exception" in message or "Error" in message else ()
    thrown = (at for at, word in enumerate(named) if "." in word and word.endswith(_THROWN))
    # What a quoted exception says is long, and would drown the statement's own words.
    end = min(next(thrown, MAX_WORDS) + MAX_EXCEPTION_WORDS, MAX_WORDS)
    # With nothing but values, their shapes are all there is to go by.
    return tuple(found[1 : end + 1] or re.findall(r"[^\W_]+", message)[:MAX_WORDS])


def outline(message: str, kept: set[str], delimiters: str) -> str:
    """The message with a mask for each word that is not among `kept`, and tells no outcome."""

    def keep(word: re.Match[str]) -> str:
        bare = word[0].strip(_QUOTES_AND_STOPS)
        informative = bare.isdigit() or outcomes.says_failure(bare)
        return word[0] if bare in kept or informative or not _LETTER.search(bare) else MASK

    return re.sub(_word(delimiters), keep, message)


def _is_value(word: str) -> bool:
    """A truth value, or the name of a host, a file or a class; no exception or `Enum.MEMBER`."""
    if _DOTTED.search(word) is None:
        return word.lower() in _CONSTANTS
    last = word.rpartition(".")[2]
    return not last.endswith(_THROWN) and not (last.isupper() and len(last) > 3)

"""Finding credentials in text, records and any plain data, and replacing them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.items import Row
from metricclust._core.text import as_text
from metricclust._core.texts import Texts, any_of, expression

#: One plain word, which no metric takes for a list, an address or a number.
MARKER = "REDACTED"

_NAMES = (
    r"pass(?:word|wd|phrase|code)|[_.-]pass|pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|signing|encryption|license|subscription)[_-]?key"
)
_HEADERS = "authori[sz]ation|cookie"
_QUOTE = r"""\\{0,3}["']"""
_ASSIGNED = rf"(?:{_QUOTE})?[ \t]?(?:=>|=|:)[ \t]{{0,2}}(?:\[?[bu]?{_QUOTE})?"
#: Each finds what stands before a credential.
_LABELS = (
    rf"(?i:(?:{_HEADERS}){_ASSIGNED}\[?(?:(?:basic|bearer|token|negotiate|ntlm|api-?key|bot) )?)",
    rf"(?i:(?:{_NAMES}){_ASSIGNED})",
    rf"(?i:--[a-z-]{{0,20}}(?:{_NAMES}) (?:{_QUOTE})?|<(?:{_NAMES})>)",
    r"(?i:[?&, ](?:x-amz-|x-goog-)?sig(?:nature)?=|\bbearer )",
    r"(?i:\b(?:password|identified by) ')",
    r"""(?:\bcurl\b.{0,200}? (?:-u|--user) ["']?[^\s:]{1,100}:)""",
)
#: In each, the last group is a credential by its looks.
_SHAPES = (
    r"""://[^\s/:@"]{0,200}:([^\s/"]{1,500})@""",
    r"\b(eyJ[\w-]{6,}\.[\w-]{2,}\.[\w-]*)",
    r"\b((?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}|github_pat_\w{30,})",
    r"\b((?:glpat-|xox[abeprs]-|[rs]k_(?:live|test)_|sk-proj-|sk-ant-)[\w-]{10,})",
    r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*([A-Za-z\d+/](?:[^-]|-[^-])*)",
)
# Where each line is an item, those of a private key come without its first.
_KEY_LINE = r"(?:^|\s)([A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?)\Z"
#: Quick tests, one of which each label passes in any case, and each shape but a URL's as it is.
_LABEL_HINTS = (
    *("pass", "pwd", "secret", "token", "credential", "key", "authori", "cookie", "sig=", "ture="),
    *("bearer", "identified", "curl"),
)
_SHAPE_HINTS = (
    *("eyJ", "AKIA", "ASIA", "AIza", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"),
    *("glpat-", "xox", "k_live", "k_test", "sk-proj-", "sk-ant-", "KEY"),
)
_ANY = expression(any_of((*_LABELS, *_SHAPES)))
_LABEL = expression("|".join(_LABELS))
_BARE = re.compile(r"""(?:(?![&;,][\w.-]+=|</|\\+["'nrt])[^\s"'])*""")
_QUOTED = {
    '"': re.compile(r'(?:[^"\\\n]|\\.)*'),
    "'": re.compile(r"(?:[^'\\\n]|\\.)*"),
    "\\": re.compile(r"""(?:(?!\\+["']).)*"""),
}
_WORD, _LETTERS = re.compile(r"[^\W_]{4,}"), re.compile(r"[^\W\d_]{4,}")
_COLUMN = re.compile(rf"(?:{_NAMES}|{_HEADERS})\Z", re.IGNORECASE)
#: These say something about a credential, or hide it already.
_NO_SECRET = re.compile(
    rf"[\W_]*|x{{3,}}|[\[<]?(?:{MARKER}\w*|filtered|hidden|masked)[\]>]?|null|nil|none|true|false"
    r"|yes|no|ok|undefined|empty|missing|invalid|expired|revoked|malformed|failed|denied|required"
    r"|error|password|token|authentication|basic|bearer",
    re.IGNORECASE,
)


def _expressions(given: Any) -> tuple[str, ...]:
    patterns = [given] if isinstance(given, str | re.Pattern) else list(given or ())
    return tuple(dict.fromkeys(_source(each) for each in patterns))


def _source(given: Any) -> str:
    try:
        compiled = re.compile(given)
        if compiled.match(""):
            raise re.error("it matches empty text")
    except (re.error, TypeError) as error:
        raise InputError(f"cannot redact by {show(given)}: {error}") from None
    flags = "".join(n for n in "aimsx" if compiled.flags & re.RegexFlag[n.upper()])
    return f"(?{flags})" * bool(flags and not isinstance(given, str)) + compiled.pattern


@attrs.frozen(slots=False)
class Credentials:
    """The usual ones, and whatever these regular expressions match."""

    patterns: tuple[str, ...] = attrs.field(default=(), converter=_expressions)

    @cached_property
    def _own(self) -> list[re.Pattern[str]]:
        return list(map(re.compile, self.patterns))

    def replaced(self, value: Any, by: Callable[[str], str], name: Any = "") -> Any:
        """The value, whose key or column is `name`, with a function of each credential in its
        place. Where there is none, it is the same object."""
        if _COLUMN.search(str(name)) and type(value) in (str, int):
            return value if _NO_SECRET.fullmatch(str(value)) else by(str(value))
        if isinstance(value, str):
            return self._in_text(value, by)
        if type(value) is bytes:
            text = self._in_text(old := value.decode("latin-1"), by)
            return value if text is old else text.encode("latin-1")
        if isinstance(value, Mapping):
            cells = {key: self.replaced(cell, by, key) for key, cell in value.items()}
            if all(cells[key] is cell for key, cell in value.items()):
                return value
            return type(value)(cells) if isinstance(value, dict) else cells
        if not isinstance(value, tuple | list | set | frozenset):
            return value
        names = value.columns if isinstance(value, Row) else getattr(value, "_fields", ())
        names = names or [name] * len(value)
        parts = [self.replaced(part, by, own) for part, own in zip(value, names, strict=True)]
        if all(new is old for new, old in zip(parts, value, strict=True)):
            return value
        return getattr(value, "_make", type(value))(parts)

    def suspects(self, items: Sequence[Any]) -> np.ndarray:
        """The positions of the items that may hold one. It is quick for text and for tables."""
        kinds = {str} if isinstance(items, Texts) else set(map(type, items))
        if kinds == {str}:
            return np.flatnonzero(self._may_hold(Texts.of(items)))
        if kinds <= {int, float, np.ndarray}:
            return np.arange(0)
        everyone = np.arange(len(items))
        names = (name for kind in kinds for name in getattr(kind, "columns", ()))
        if not all(issubclass(kind, Row) for kind in kinds) or any(map(_COLUMN.search, names)):
            return everyone
        try:
            cells = set(chain.from_iterable(items))
        except TypeError:  # Some are lists.
            return everyone
        if any(issubclass(kind, tuple | frozenset | bytes) for kind in set(map(type, cells))):
            return everyone
        texts = Texts([cell for cell in cells if isinstance(cell, str)])
        held = set(texts.take(np.flatnonzero(self._may_hold(texts))))
        return np.flatnonzero([not held.isdisjoint(item) for item in items] if held else [])

    def _may_hold(self, texts: Texts) -> np.ndarray:
        found, (spaced,) = texts.contains(*_SHAPE_HINTS).copy(), np.nonzero(texts.contains(*" =:<"))
        (mailed,) = np.nonzero(texts.contains("@"))
        found[mailed] |= texts.only(mailed).contains("://")
        found[spaced] |= texts.only(spaced).contains_any_case(*_LABEL_HINTS)
        found[found] = texts.only(np.flatnonzero(found)).matches(_ANY)
        (long,) = np.nonzero((lengths := texts.lengths()) >= 64)
        long = long[~texts.only(long).cut(lengths[long] - 64).contains(" ")]
        found[long] |= texts.only(long).matches(expression(_KEY_LINE))
        for pattern in self._own:
            found |= texts.matches(pattern)
        return found

    def _in_text(self, text: str, by: Callable[[str], str]) -> str:
        spans = [span for span in _spans(text) if not _NO_SECRET.fullmatch(text, *span)]
        spans += (found.span() for own in self._own for found in own.finditer(text) if found[0])
        markers = [found.span() for found in re.finditer(rf"{MARKER}(?:_[g-v]+)?", text)]
        merged: list[list[int]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(end, merged[-1][1])
            elif not any(first <= start and end <= last for first, last in markers):
                merged.append([start, end])
        pieces, done = list[str](), 0
        for start, end in merged:
            pieces += text[done:start], by(text[start:end])
            done = end
        return "".join([*pieces, text[done:]]) if pieces else text


def _spans(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while label := _LABEL.search(text, end):
        quote = re.search(r"""(\\?)["']\Z""", label[0])
        value = (_QUOTED[quote[0][0]] if quote else _BARE).match(text, start := label.end())
        end = start + len(value[0] if quote else value[0].rstrip(",;)]}"))  # type: ignore[index]
        is_folder = label[0].startswith("PWD=") and text.startswith("/", start)  # As sudo logs it.
        is_prose = label[0].lower() == "bearer " and end - start < 8
        if not (is_folder or is_prose) and (quote or not text.startswith(("{", "["), start)):
            yield start, end
        else:
            end = start
    for shape in _SHAPES:
        yield from (found.span(1) for found in expression(shape).finditer(text))
    line = expression(_KEY_LINE).search(text)
    if line and line[1] not in (line[1].lower(), line[1].upper()) and line[1].count("/") < 5:
        yield line.span(1)


@attrs.define
class Redactor:
    """Puts the marker in place of credentials, and keeps count of the different ones."""

    credentials: Credentials
    found: set[str] = attrs.Factory(set)

    def __call__(self, items: Any, name: str = "") -> Sequence[Any]:
        """The items, or the cells of the column `name`. Without a change, it is the same object."""
        rows = np.arange(len(items)) if _COLUMN.search(name) else self.credentials.suspects(items)
        replaced = partial(self.credentials.replaced, by=self._marker, name=name)
        if isinstance(items, Texts):
            distinct = items.only(rows).coded()
            return items.put(rows, distinct.mapped(replaced))
        changed = {
            row: new for row in rows.tolist() if (new := replaced(items[row])) is not items[row]
        }
        return [changed.get(row, item) for row, item in enumerate(items)] if changed else items

    def _marker(self, credential: str) -> str:
        self.found.add(credential)
        return MARKER

    def scrubber(self, public: Sequence[Any]) -> Callable[[Any], Any]:
        """For plain data that was derived from items, where a credential may have lost its label.
        The function also replaces the words of those found, unless the `public` items have them."""
        exposed = _words(self.found) | set(map(str.casefold, self.found))
        if exposed:
            exposed -= _words([*map(as_text, public), *getattr(public[0], "columns", ())])

        def hidden(word: re.Match[str]) -> str:
            return MARKER if word[0].casefold() in exposed else word[0]

        def scrub(value: Any) -> Any:
            if isinstance(value, str):
                text = self.credentials.replaced(value, lambda _: MARKER)
                text = MARKER if text.casefold() in exposed else text
                return _LETTERS.sub(hidden, _WORD.sub(hidden, text))
            if isinstance(value, dict):
                return {scrub(key): scrub(each) for key, each in value.items()}
            is_collection = type(value) in (list, tuple, set, frozenset)
            return type(value)(map(scrub, value)) if is_collection else value

        return scrub


def _words(texts: Iterable[str]) -> set[str]:
    text = "\n".join(texts).casefold()
    return {*_WORD.findall(text), *_LETTERS.findall(text)}

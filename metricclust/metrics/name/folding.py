"""What never matters in a name: case, accents, punctuation, and how its legal form is written."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from metricclust._core.spellings import cased_units
from metricclust.metrics.name.legal_forms import LEGAL_FORMS

# Latin letters that Unicode does not decompose into a base and an accent.
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("'`’ʼ", "")
    | dict.fromkeys("‐‑‒–—−", "-")
    | {"&": " and "}
)
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_NOTHING, _RAISED = re.compile("[´™®©]"), re.compile("(?<=[0-9])[⁰¹²³⁴-⁹¼-¾⅐-⅞]")
_ESCAPE = re.compile(r"&(?:amp\b;?|#?\w+;)", re.IGNORECASE)
# Kana, Han and Hangul, which are written without spaces, or with them at will.
_WIDE = "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_NUMBER = r"(?:(?<![^\s(])-)?(?:(?<!\S)\.)?\d+(?:[.,:/⁄-]\d+)*"
# The dash of `A-` or `A (-)` is a sign, and so are the hash of `C#` and the stars of `Hotel ***`.
# Those of `A-Team`, `#5` and `* Acme` are not.
_SIGN = (
    r"(?:(?<=(?<![^\s(])[a-z])[-#*]|(?<=(?<![^\s(])[a-z]{2})-|(?<=\()-(?=\))|(?<=\d)\*)"
    r"(?![^\s,)])|\*(?=\*+$)|(?<=\*)\*$"
)
_TOKEN = re.compile(rf"{_NUMBER}|[{_WIDE}]|{_SIGN}|[^\s\d{_WIDE}!-/:-@\[-`{{-~]+|[+%<=>$]")
_WORD = re.compile(rf"[{_WIDE}]|[^\s{_WIDE}!-/:-@\[-`{{-~]+")
# Numbers, signs, Roman numerals (of one letter only at the end), Chinese ordinals, Jr. and Sr.
_FIGURE = re.compile(
    r"(?<!\S)(?:\S*\d\S*|[-+#*%<=>$€£¥±≤≥]|(?=[ivx](?:[ivx]|$))x{0,3}(?:ix|iv|v?i{0,3})"
    r"|第(?: [一二三四五六七八九十百])+|(?<= )[js]r$)(?!\S)"
)
# Three zeros may be thousands, and 1.2.0 is a version.
_ZERO_FRACTION = re.compile(r"(?<![\d.])(\d+)\.00?(?!\.?\d)")
GENERATIONS = {"jr": "jr", "jnr": "jr", "junior": "jr", "sr": "sr", "snr": "sr", "senior": "sr"}
_BETWEEN_INITIALS = re.compile(r"(?<=\b[a-z]) (?=[a-z]\b)")
_SURNAME_FIRST = re.compile(r"([^\W\d]+), ?([^\W\d]+(?: [^\W\d]\.?)?)")
# After a number, quotes are feet and inches, unless they close a quotation.
_FEET = re.compile(r"(?<=\d)['’′](?![^\W\dxX]|\d{3}|['’′])")
_INCHES = re.compile(r"""(?<=\d)(?:["”″]|['’′]{2})""")
_QUOTATION = re.compile(r"""(?<![^\s(])["“„'‘]""")
_SHORT_FORM = 3
# Short forms that are also written in front.
_LEADING = frozenset({"nv", "bv", "oy", "sarl"})


class Folded(NamedTuple):
    """Two names are equal once folded if these are equal."""

    #: Joined by spaces, without the legal forms.
    words: str
    #: The numbers and signs among the words, in order.
    figures: tuple[str, ...]
    forms: tuple[str, ...]
    #: What the case of its units says.
    units: tuple[str, ...]


def plain(text: str) -> str:
    """In lower case and without accents. Of punctuation and spacing, only that of ASCII is left."""
    if "&" in text:
        text = _ESCAPE.sub(lambda escape: html.unescape(escape[0].lower()), text)
    if text.isascii() and text.isprintable():
        return text.lower().replace("'", "").replace("`", "").replace("&", " and ")
    text = (
        unicodedata.normalize("NFKD", _RAISED.sub(r" \g<0>", _NOTHING.sub("", text)))
        .casefold()
        .translate(_LETTERS)
    )
    return "".join(map(_plain_character, unicodedata.normalize("NFC", _ACCENTS.sub("", text))))


@lru_cache(maxsize=1 << 16)
def _plain_character(char: str) -> str:
    category = unicodedata.category(char)
    if category == "Cf":
        return ""
    # Marks stay, as they are the vowels of many scripts. A stray byte may have been a letter.
    if category[0] in "LMN" or category == "Cs" or "!" <= char <= "~" or char == "⁄":
        return char
    return f" {char} " if category[0] == "S" else " "


def words(text: str) -> list[str]:
    """The runs of letters and digits in a plain text. A wide character is a word of its own."""
    return _WORD.findall(text)


def whole_numbers(text: str) -> str:
    """With `1999` for `1999.0`, as a spreadsheet or a frame may have written it."""
    return _ZERO_FRACTION.sub(r"\1", text) if ".0" in text else text


def _with_lengths(name: str) -> str:
    marked = _INCHES.sub(" in ", _FEET.sub(" ft ", name))
    return name if marked == name or _QUOTATION.search(name) else marked


def _tokens(text: str) -> list[str]:
    return _BETWEEN_INITIALS.sub("", " ".join(_TOKEN.findall(text))).split()


class Folder:
    """Folds names. `own_forms` are further legal forms, each as `SHORT` or `SHORT=written out`."""

    def __init__(self, own_forms: tuple[str, ...] = ()) -> None:
        self._forms: dict[tuple[str, ...], str] = {}
        for line in (*LEGAL_FORMS, *own_forms):
            spellings = [tuple(_tokens(plain(each))) for each in line.split("=")]
            form = self._forms.get(spellings[0], "".join(spellings[0]))
            self._forms |= dict.fromkeys(filter(None, spellings), form)
        self._leading = _LEADING | {
            "".join(_tokens(plain(line.partition("=")[0]))) for line in own_forms
        }
        self._longest = max(map(len, self._forms))
        self._firsts, self._lasts = ({form[at] for form in self._forms} for at in (0, -1))

    def __call__(self, name: str) -> Folded:
        text = whole_numbers(plain(_with_lengths(name)))
        tokens, forms = self._without_forms(_tokens(text))
        if not forms and (person := _SURNAME_FIRST.fullmatch(text)):
            tokens = _tokens(f"{person[2]} {person[1]}")
        if len(tokens) > 1:
            tokens[-1] = GENERATIONS.get(tokens[-1], tokens[-1])
        joined = " ".join(tokens or name.casefold().split()) or "\0"
        return Folded(joined, tuple(_FIGURE.findall(joined)), forms, cased_units(name))

    def _without_forms(self, tokens: list[str]) -> tuple[list[str], tuple[str, ...]]:
        """A legal form stands at an end of the name, and is never all of it."""
        forms = set()
        while size := self._form_size(tokens, at_end=True):
            forms.add(self._forms[tuple(tokens[-size:])])
            tokens = tokens[:-size]
            if len(tokens) > 1 and tokens[-1] == "and":  # As in `GmbH & Co. KG`.
                tokens.pop()
        if size := self._form_size(tokens, at_end=False):
            spelled, form = "".join(tokens[:size]), self._forms[tuple(tokens[:size])]
            # In front, `AG` is more often initials, and `Company` a word of the name.
            ordinary = spelled.isascii() and (size == 1 or len(spelled) <= _SHORT_FORM)
            if not ordinary or form in self._leading:
                forms.add(form)
                tokens = tokens[size:]
        return tokens, tuple(sorted(forms))

    def _form_size(self, tokens: list[str], at_end: bool) -> int:
        if tokens and (tokens[-1] in self._lasts if at_end else tokens[0] in self._firsts):
            for size in range(min(self._longest, len(tokens) - 1), 0, -1):
                if tuple(tokens[-size:] if at_end else tokens[:size]) in self._forms:
                    return size
        return 0

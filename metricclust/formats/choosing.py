"""Which formats a file is in, by its first lines."""

from collections import Counter

import numpy as np

from metricclust._core.texts import Texts, expression
from metricclust.formats import values
from metricclust.formats.opening import open_lines
from metricclust.formats.table import Format, formats, named

#: So many lines tell.
SAMPLE = 1000
#: A file is said to be in the formats that so many percent of them are in.
COMMON = 20
_FLUSH = expression(r"^\S")
_COMMENT = expression(r"^\s*(?:[#!;]|\[Adblock|\Z)")
# A name, an address, a URL, or a mail header's `Name <address>`.
_HOST = expression(
    r'^\s*(?:[^\s,;{"]+[,;]?|"[^\s",]+"|\S*[/?]\S*|.*[<\[(]\S*[@/]\S*[>\])].*|\S+@\S+ \(.*)\s*\Z'
)
_WORD = expression(r"\s([\w-]+)\s")
BARE_NAME = expression(r"^\s*[\w*][\w*-]*(?:\.[\w-]+)+\.?\s*\Z")
_JSON = expression(r'^\s*\{\s*"')


def of_log(lines: Texts) -> dict[str, int]:
    """The percentage of the lines in each format that has any, from the outside in."""
    opened, rows = open_lines(lines), dict[str, set[int]]()
    for entry, own, _ in opened.found:
        rows.setdefault(entry.name, set()).update(own.tolist())
    (free,) = np.nonzero(~opened.flags(opened.within("program")))
    for entry in formats("request", "record"):
        own = free[values.fitting(entry, opened.message.only(free))]
        rows.setdefault(entry.name, set()).update(own.tolist())
        free = np.setdiff1d(free, own)
    rows["json"] = set(free[opened.message.only(free).matches(_JSON)].tolist())
    if any(each.format.block for each in opened.found):
        rows |= {each.format.name: set(range(len(lines))) for each in opened.found}
    total = max(int(lines.matches(_FLUSH).sum()), 1)  # An indented line is a part of another.
    return {name: 100 * len(own) // total for name, own in rows.items() if name and own}


def of_names(lines: Texts, asked: str | None) -> Format | None:
    """The log of queries or the list of names that the lines are, if they are one."""
    if not asked and (are_comments(lines) | lines.matches(BARE_NAME)).all():
        return None
    entries = named(asked, "queries", "names") if asked else formats("queries", "names")
    text, n_hosts = open_lines(lines).text, int(are_hosts(lines).sum())
    votes = Counter[Format]()
    for entry in entries:
        n_fitting = len(rows := entry.fits(text))
        if entry.name == "hosts" and not asked and _share_a_word(text.only(rows)):
            continue
        # Where both are logged, a reply only repeats its query.
        if n_fitting and not any(other.name == entry.name for other in votes):
            votes[entry] = n_fitting
    for entry, n_fitting in votes.most_common(1):
        if asked or entry.layer == "queries" or entry.name == "adblock" or n_fitting > n_hosts:
            return entry
    # A resolver may have much to say before its first query.
    hinted = (
        e for e in entries if asked or (e.hints and 2 * lines.contains(*e.hints).sum() > len(lines))
    )
    return next(hinted, None) if asked or 2 * n_hosts < len(lines) else None


def _share_a_word(lines: Texts) -> bool:
    """In `10.0.0.1 asked example.com`, the word that most lines have is no alias of a host."""
    words = Counter(word for line in lines for word in set(_WORD.findall(line.partition("#")[0])))
    return any(n > max(len(lines) // 2, 1) for word, n in words.items() if word != "localhost")


def are_hosts(lines: Texts) -> np.ndarray:
    return lines.matches(_HOST) & ~lines.matches(_JSON) & ~are_comments(lines)


def are_comments(lines: Texts) -> np.ndarray:
    """Or blank."""
    return lines.matches(_COMMENT)

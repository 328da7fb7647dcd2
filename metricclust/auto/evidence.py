"""What is known of some items, and the metric that follows from it."""

from collections.abc import Sequence

import attrs
import numpy as np

from metricclust._core.keys import key_hashes
from metricclust._core.texts import Texts, expression
from metricclust.formats import choosing, values
from metricclust.formats.opening import open_lines, uncoloured
from metricclust.formats.table import formats
from metricclust.times.layouts import LATE_EPOCH, STAMP

_SAMPLE = 500
_LONGEST = 2000
#: Where the items are of several kinds, the first here counts.
KINDS = {
    "log": ("log", "the input is a log"),
    "queries": ("dns", "the input is a log of DNS queries"),
    "table": ("gower", "the items are the rows of a table"),
    "sets": ("jaccard", "the items are sets"),
    "sequences": ("normalized-edit", "the items are sequences"),
    "sparse": ("cosine", "the items are sparse vectors"),
    "numbers": ("euclidean", "the items are numbers"),
}
HOSTS = "dns", "most items are host names or URLs"

_URL = expression(r"^\s*(?i:[a-z]{2,10})(?:://|\[://\]|\[:\]//)\S+\s*\Z")
_ADDRESS = expression(r"^\s*(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-fA-F:]*::[\da-fA-F:]*)\s*\Z")
_NAME = expression(
    r"^\s*(?:[^\s./@,;:\\\[]+(?:\.|\[\.\]))+([^\s./@,;:\d][^\s./@,;:]*)\.?(?:[:/]\S*)?\s*\Z"
)
_PRIVATE = {"local", "localdomain", "lan", "internal", "corp", "home", "test", "example", "invalid"}
_LEVEL = expression(
    r"^.{0,60}\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE)\b.*[a-z]"
    r"|^(?:\[(?i:debug|info|warn|warning|error)\]|\[ *\d+\.\d{6}\]) |\b(?:level|lvl)=\S.* \w+="
    r"|\bmsg=\""
)
_JSON = expression(r'^\s*\{\s*"')
_MESSAGE = expression(r'"(?i:msg|message|short_message|@mt?|log|event|textPayload)"\s*:\s*"')
_CONTEXT = expression(r'"(?i:@?time(?:stamp)?|@?t|ts|asctime|level(?:name)?|lvl|severity)"\s*:')
_WORDS = expression(r"[A-Za-z]{2}.*[\s|].*[A-Za-z]{2}")


@attrs.define
class Observed:
    #: Those of `KINDS`, and these of files: "json" has records, "lines" other lines, and "cells"
    #: anything else; "words" are not all numbers, and "named" is called a log.
    kinds: set[str] = attrs.Factory(set)
    #: The distinct texts with the least hashes, which no order of the rows can change.
    _sample: dict[int, str] = attrs.Factory(dict)

    def add(self, texts: Sequence[str]) -> None:
        hashes = key_hashes(listed := texts.tolist() if isinstance(texts, Texts) else texts)
        bound = max(self._sample) if len(self._sample) == _SAMPLE else np.iinfo(np.uint64).max
        (rows,) = np.nonzero(hashes <= bound)
        least = rows[np.unique(hashes[rows], return_index=True)[1][:_SAMPLE]]
        self._keep({int(hashes[at]): listed[at][:_LONGEST] for at in least.tolist()})

    def absorb(self, other: "Observed") -> None:
        self.kinds |= other.kinds
        self._keep(other._sample)

    def _keep(self, more: dict[int, str]) -> None:
        self._sample = dict(sorted((self._sample | more).items())[:_SAMPLE])

    def verdict(self, in_units: bool) -> tuple[str, str]:
        """A metric's name, and why."""
        texts = Texts([text for text in self._sample.values() if text.strip()])
        known = next((KINDS[kind] for kind in KINDS if kind in self.kinds), None)
        # One file may be a list of numbers, and another hold words too.
        if known and not (known is KINDS["numbers"] and "words" in self.kinds):
            return known
        if in_units and "json" not in self.kinds:
            return "normalized-edit", "a distance was given without a metric"
        return self._of_text(texts)

    def _of_text(self, texts: Texts) -> tuple[str, str]:
        # An indented line is a part of another.
        flush = texts.only(np.flatnonzero(texts.matches(expression(r"^\S"))))
        said = texts.only(np.flatnonzero(~choosing.are_comments(texts)))
        if self.kinds & {"lines", "json"} and _are_queries(flush):
            return KINDS["queries"]
        if 3 * _are_events(flush).sum() > len(flush):
            return "log", "the lines have stamps or levels"
        if self.kinds & {"lines", "json"} and 2 * texts.matches(_JSON).sum() > len(texts):
            return KINDS["table"]
        rules = choosing.of_names(texts, None) if "lines" in self.kinds else None
        if rules and rules.layer == "names" and 2 * len(rules.fits(said)) > len(said):
            return "dns", "the input is a list of rules for hosts"
        if 3 * _n_hosts(said) > 2 * len(said):
            return HOSTS
        if "named" in self.kinds:
            return "log", "the file is called a log"
        return "normalized-edit", "the items are text"


def _are_queries(lines: Texts) -> bool:
    texts, asked, answered = open_lines(lines).text, set[int](), set[int]()
    for entry in formats("queries"):
        asked.update(entry.fits(texts).tolist())
        if entry.answer:
            answered.update(np.flatnonzero(texts.matches(expression(entry.answer))).tolist())
    return bool(asked) and 3 * len(asked | answered) > len(lines)


def _are_events(lines: Texts) -> np.ndarray:
    opened, starts = open_lines(lines := uncoloured(lines)), lines.cut(0, 120)
    known = opened.flags(
        each for each in opened.found if each.format.sure and each.format.layer != "prefix"
    )
    known |= opened.flags(opened.within("prefix")) & lines.matches(_WORDS)
    stamped = starts.matches(STAMP) | starts.cut(0, 20).matches(LATE_EPOCH)
    plain = (stamped & lines.matches(_WORDS)) | lines.matches(_LEVEL)
    records = lines.matches(_MESSAGE) & lines.matches(_CONTEXT)
    for entry in formats("record"):
        records[values.fitting(entry, lines)] = True
    return known | np.where(lines.matches(_JSON), records, plain)


def _n_hosts(texts: Texts) -> int:
    found = texts.matches(_URL) | texts.matches(_ADDRESS)
    endings = [ending.lower() for ending in texts.extract(_NAME, 1)]
    if any(endings):  # Else the list of suffixes need not be loaded.
        from publicsuffixlist import PublicSuffixList

        suffixes = PublicSuffixList(accept_unknown=False)
        found |= [bool(e) and (e in _PRIVATE or suffixes.is_public(e)) for e in endings]
    return int(found.sum())

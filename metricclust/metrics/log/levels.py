"""Levels: their numbers, and where one stands in the header of a line."""

import re

from metricclust.formats.levels import LETTERS, NAMES

#: Under a name that says nothing, only these words are taken for a level.
USUAL = frozenset({"debug", "info", "notice", "warn", "warning", "error", "fatal", "critical"})

# Scales of numbers: the least number of each level.
SYSLOG = {0: "FATAL", 3: "ERROR", 4: "WARN", 5: "NOTICE", 6: "INFO", 7: "DEBUG"}
PINO = {0: "TRACE", 20: "DEBUG", 30: "INFO", 40: "WARN", 50: "ERROR", 60: "FATAL"}
PYTHON = {1: "TRACE", 10: "DEBUG", 20: "INFO", 30: "WARN", 40: "ERROR", 50: "FATAL"}
OPENTELEMETRY = {1: "TRACE", 5: "DEBUG", 9: "INFO", 13: "WARN", 17: "ERROR", 21: "FATAL"}
GOOGLE = {100: "DEBUG", 200: "INFO", 300: "NOTICE", 400: "WARN", 500: "ERROR", 600: "FATAL"}
MONOLOG = {100: "DEBUG", 200: "INFO", 250: "NOTICE", 300: "WARN", 400: "ERROR", 500: "FATAL"}

# How far into a line a header can reach.
_HEAD = 200
_RECORD = re.compile(r'\{\s*["\']|(?<!\S)(?:msg|message)=')
_PRIORITY = re.compile(r"<(\d{1,3})>")
# The one-letter levels of glog, logcat (two layouts) and Ruby's Logger.
_LETTER = re.compile(
    r"(?:0 )?([IWEF])(?:\d+ \d|, \[\d)"
    r"|(?:\d[\d:.-]* +){3,6}([VDIWEF]) |(?:\d[\d:.-]* +){0,2}([VDIWEF])/\w"
)
_WORD = re.compile(r"[A-Za-z](?<![A-Za-z_/=$-].)[A-Za-z]{2,12}+(?![A-Za-z_/=$]|[.-][A-Za-z])")
_LEVEL_WORDS = {
    form: name for word, name in NAMES.items() for form in (word.upper(), word.title(), word)
}
_FACILITY = re.compile(r"\b(?:kern|user|mail|daemon|auth|authpriv|syslog|cron|local\d)\.$")
_PROSE = re.compile(r"(?:^| )(?:[A-Za-z]+ [a-z]+ [A-Za-z]+|[A-Z][a-z]+ [a-z]+) ")


def on_scale(number: int, scale: dict[int, str]) -> str | None:
    return scale.get(max((least for least in scale if least <= number), default=-1))


def find_severity(line: str) -> tuple[str | None, int]:
    """The level in the header of a line, and where it ends (0 if it is no part of the header).

    A word in the message is no level.
    """
    if letter := _LETTER.match(line):
        group = letter.lastindex or 0
        return LETTERS[letter[group]], letter.end(group)
    for word in _WORD.finditer(line, 0, _HEAD):
        postgres = word[0] == "LOG" and line.startswith(":  ", word.end())
        if not (name := "INFO" if postgres else _LEVEL_WORDS.get(word[0])):
            continue
        if _PROSE.search(line, 0, word.start()) or _RECORD.search(line, 0, word.start()):
            break
        if _stands_as_level(line, word):
            return name, word.end()
    return find_priority(line), 0


def find_priority(header: str) -> str | None:
    """The level in syslog's `<34>`."""
    priority = _PRIORITY.match(header)
    return on_scale(int(priority[1]) % 8, SYSLOG) if priority else None


def _stands_as_level(line: str, word: re.Match[str]) -> bool:
    before, after = line[: word.start()], line[word.end() : word.end() + 2]
    if word[0].isupper():
        return not before.endswith(('"', "'"))
    if before.endswith("."):  # "daemon.warn", but not "example.info".
        return _FACILITY.search(before) is not None
    if "=" in before:
        return False
    if after.lstrip(" ").startswith(("]", ">", "|", "\t")) or after == "  ":
        return True
    if after.startswith(":"):  # "sshd[7]: error: ...", but not "read error: ...".
        return not before.rstrip(" ")[-1:].isalpha() or before.endswith("Z ")
    # Straight after the stamp, where a capital would rather start a sentence.
    follows_stamp = before[:1].isdigit() and not any(map(str.islower, before))
    return follows_stamp and (word[0].islower() or not after[1:].islower())

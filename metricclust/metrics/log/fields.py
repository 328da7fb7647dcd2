"""The severity of a log event, read from its first line."""

import re

_SPELLINGS = {
    "TRACE": "trace trc trce verbose vrb finest finer",
    "DEBUG": "debug dbg dbug debu fine",
    "INFO": "info inf information informational",
    "NOTICE": "notice",
    "WARN": "warn warning wrn",
    "ERROR": "error err erro eror severe fail",
    "FATAL": "fatal ftl fata critical crit alert emerg emergency panic",
}
_NAMES = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_LETTERS = {"V": "TRACE", "D": "DEBUG", "I": "INFO", "W": "WARN", "E": "ERROR", "F": "FATAL"}
_SYSLOG = ("FATAL", "FATAL", "FATAL", "ERROR", "WARN", "NOTICE", "INFO", "DEBUG")
_TENS = ("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL")  # Bunyan's and Pino's 10 to 60.

# How far into a line a header can reach.
_HEAD = 200
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RECORD = re.compile(r'\s*\{|[\w.@]+=|.{0,100}?\{"')
_LEVEL_FIELD = re.compile(
    r"""(?<![\w-])(?:(?:log_?)?level(?:_?name)?|lvl|severity(?:_?text)?|@l|(?<=")s)"""
    r"""(?:["']\s*:\s*|=)["']?(\w+)""",
    re.IGNORECASE,
)
_PRIORITY = re.compile(r"<(\d{1,3})>")
# The one-letter levels of glog, logcat (two layouts) and Ruby's Logger.
_LETTER = re.compile(
    r"([IWEF])(?:\d+ \d|, \[\d)|(?:\d[\d:.-]* +){3,5}([VDIWEF]) |(?:\d[\d:.-]* +){0,2}([VDIWEF])/\w"
)
_LEVEL_WORD = re.compile(
    r"(?<![A-Za-z_/=$-])(?:{})(?![A-Za-z_/=$]|[.-][A-Za-z])".format(
        "|".join(form for word in _NAMES for form in (word.upper(), word.title(), word))
    )
)
_FACILITY = re.compile(r"\b(?:kern|user|mail|daemon|auth|authpriv|syslog|cron|local\d)\.$")
_PROSE = re.compile(r"(?:^| )(?:[A-Za-z]+ [a-z]+ [A-Za-z]+|[A-Z][a-z]+ [a-z]+) ")


def severity(text: str) -> str | None:
    """The event's level as one of `SEVERITIES`, or None. A word in the message is no level."""
    line = _first_line(text)
    return find_severity(_COLOUR.sub("", line) if "\x1b" in line else line)[0]


def find_severity(line: str) -> tuple[str | None, int]:
    """The level of one line, and where it ends if it is a part of a header (otherwise 0)."""
    record = _RECORD.match(line)
    if record and record.end() < 30 and (name := _level_field(line)):
        return name, 0
    if letter := _LETTER.match(line):
        group = letter.lastindex or 0
        return _LETTERS[letter[group]], letter.end(group)
    for word in _LEVEL_WORD.finditer(line, 0, _HEAD):
        if _PROSE.search(line, 0, word.start()):
            break
        if _stands_as_level(line, word):
            return _NAMES[word[0].lower()], word.end()
    if priority := _PRIORITY.match(line):
        return _SYSLOG[int(priority[1]) % 8], 0
    return (_level_field(line) if record or "level=" in line else None), 0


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


def _level_field(line: str) -> str | None:
    for field in _LEVEL_FIELD.finditer(line):
        value = field[1]
        if name := _NAMES.get(value.lower()) or _LETTERS.get(value):
            return name
        if value in ("10", "20", "30", "40", "50", "60") and '"level":' + value in line:
            return _TENS[int(value[0]) - 1]
    return None


def _first_line(text: str) -> str:
    end = text.find("\n")
    return text if end < 0 else text[:end]

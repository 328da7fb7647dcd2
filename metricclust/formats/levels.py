"""How logs spell their levels."""

_SPELLINGS = {
    "TRACE": "trace trc trce verbose vrb finest finer",
    "DEBUG": "debug dbg dbug debu fine",
    "INFO": "info inf information informational",
    "NOTICE": "notice",
    "WARN": "warn warning wrn",
    "ERROR": "error err erro eror severe fail",
    "FATAL": "fatal ftl fata critical crit alert emerg emergency panic dpanic",
}
NAMES = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
LETTERS = {"V": "TRACE", "D": "DEBUG", "I": "INFO", "W": "WARN", "E": "ERROR", "F": "FATAL"}


def level_of(word: str) -> str:
    """The level that a word or a letter stands for; empty if it is none."""
    return NAMES.get(word.strip().lower()) or LETTERS.get(word, "")

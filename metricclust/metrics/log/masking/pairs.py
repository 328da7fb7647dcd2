"""A map prints its pairs in any order, so they are compared in the order of their keys."""

import re

_KEY = r"[A-Za-z][\w./-]*+"
_VALUE = r"""(?:"[^"]*+"|(?:[^\s,;()\[\]{}]|[(\[{][^()\[\]{}]*+[)\]}])*+)"""
_PAIR = rf"{_KEY}(?:=>?|: ?){_VALUE}"
_ASSIGNMENT = rf"{_KEY}={_VALUE}"
# In a sentence a colon may mean anything, so such pairs count only where they fill a bracket.
_RUN = re.compile(
    rf"(?<=[\[{{(]) ?{_PAIR}(?:(?:[,;] ?| ){_PAIR})++(?= ?[\]}})])"
    rf"|(?<![^\s(\[{{]){_ASSIGNMENT}(?:(?:[,;] ?| ){_ASSIGNMENT})++"
)
_ONE = re.compile(rf"({_KEY})(?:=>?|: ?){_VALUE}")


def in_order(message: str) -> str:
    return _RUN.sub(_sorted, message) if "=" in message or ":" in message else message


def _sorted(run: re.Match[str]) -> str:
    return " ".join(pair[0] for pair in sorted(_ONE.finditer(run[0]), key=lambda pair: pair[1]))

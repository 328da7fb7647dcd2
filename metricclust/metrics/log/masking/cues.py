"""The words by which masking knows a value that must stay: a level, an outcome or a path's start.

A cue matches the end of a word in any case, so `status` also finds `httpStatus`. Keeping too much
only costs some more forms, as the later layers decide what a value means.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.jit import helper, unsigned
from metricclust.formats.table import formats
from metricclust.metrics.log import fields, levels, vocabulary
from metricclust.metrics.log.masking.characters import CLASSES

#: What a cue says. Keep any short number after it, or a status or zero after it, or a zero on
#: either side of it; the string that it names, a string that holds it, or the start of the path
#: after it, or the whole value after it. Or look at the word before it.
NUMBER, STATUS, COUNTED, NAME, WORD, PATH, WHOLE, FILLER = (1 << bit for bit in range(8))


class Cues(NamedTuple):
    """Cues in order of their last two letters, and where those of each pair of letters start."""

    starts: np.ndarray
    codes: np.ndarray
    masks: np.ndarray
    meanings: np.ndarray
    keeps_whole: bool
    #: `CLASSES`, for the loop over all bytes.
    classes: np.ndarray

    def as_lists(self) -> Any:
        """For interpreted kernels, in which NumPy's integers are several times slower."""
        return Cues(*(np.asarray(field).tolist() for field in self))


@lru_cache(16)
def table(named: tuple[tuple[str, str], ...]) -> Cues:
    """The cues, with the roles and fields that the user has `named`."""
    keys = {role: path.rpartition(".")[2] for role, path in named}
    keys = {role: f'"{key}' if len(key) == 1 else key for role, key in keys.items()}
    own = list(keys.values())
    of_levels = ["level", "levelno", "lvl", "severity", "priority", "tynumber", "y_number"]
    exits, errors, failures = (
        [word.rpartition(" ")[2] for word in some]
        for some in (vocabulary.EXITS, vocabulary.ERRORS, vocabulary.FAILURES)
    )
    roles: tuple[str, ...] = (
        *fields.MESSAGES,
        *fields.LEVELS,
        *fields.SUBJECTS,
        *fields.METHODS,
        *fields.PATHS,
    )
    paths = (path for entry in formats("record") for path in entry.roles.get("message", ()))
    roles += tuple(path.rpartition(".")[2] for path in paths)
    words = {
        NUMBER: [*own, *of_levels, "intvalue", *(name for name in exits if name != "value")],
        STATUS: [*vocabulary.STATUSES, "value"],
        COUNTED: [*failures, *vocabulary.COUNTS, "success"],
        NAME: [*own, *of_levels, *exits, *errors, *vocabulary.STATUSES, *vocabulary.SUCCESSES]
        + [f'"{name}' if len(name) == 1 else name for name in roles]
        + ["template", "l_name", "t_name", "y_text", "key", "stack", "@x"],
        WORD: [*levels.USUAL, *failures],
        PATH: ["get", "post", "put", "patch", "delete", "head", "options", *fields.PATHS],
        WHOLE: [keys["outcome"]] if "outcome" in keys else [],
        FILLER: [" is", " was", " of", " with"],
    }
    meanings: dict[bytes, int] = {}
    for meaning, some in words.items():
        for word in some:
            ending = bytes(byte | 32 for byte in word.encode()[-8:])
            meanings[ending] = meanings.get(ending, 0) | meaning
    cues = sorted((_bucket(cue), cue) for cue in meanings)
    return Cues(
        np.searchsorted([bucket for bucket, _ in cues], np.arange(1025)),
        np.array([int.from_bytes(cue) for _, cue in cues], np.uint64),
        np.array([256 ** len(cue) - 1 for _, cue in cues], np.uint64),
        np.array([meanings[cue] for _, cue in cues], np.int64),
        "outcome" in keys,
        CLASSES,
    )


def _bucket(cue: bytes) -> int:
    return (cue[-2] & 31) << 5 | cue[-1] & 31


@helper
def meaning(text: np.ndarray, end: int, cues: Cues) -> int:
    """What the cues say that end just before `end`."""
    bucket, found = (text[end - 2] & 31) << 5 | text[end - 1] & 31, 0
    if cues.starts[bucket] < cues.starts[bucket + 1]:
        code = unsigned(0)
        for at in range(end - 8, end):
            code = code << unsigned(8) | unsigned(text[at] | 32)
        for at in range(cues.starts[bucket], cues.starts[bucket + 1]):
            found |= cues.meanings[at] if code & cues.masks[at] == cues.codes[at] else 0
    return found

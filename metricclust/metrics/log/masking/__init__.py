"""Masking what is a value by its looks alone, in one compiled pass over many lines."""

from collections import defaultdict

import numpy as np

from metricclust._core.jit import helper, interpreted, is_ready, kernel, spared, unsigned
from metricclust._core.texts import Coded, Texts
from metricclust.metrics.log.masking import kept_values
from metricclust.metrics.log.masking.characters import (
    ALPHANUMERIC,
    CAPITAL,
    CLASSES,
    DIGIT,
    ENDS_PATH,
    HEX,
    JOINS,
    OPENS,
    OTHER_LETTER,
    SPECIAL,
    VOWEL,
)
from metricclust.metrics.log.masking.cues import PATH, WHOLE, Cues, meaning
from metricclust.metrics.log.patterns import MASK
from metricclust.times.layouts import MONTHS, WEEKDAYS

_MASK = ord(MASK)
# Loops look this far to either side of a byte, so a batch has as many zero bytes at each end.
_MARGIN = 8
# So many letters and then so many digits are no random id: a space was left out.
_LONG_NAME, _LONG_NUMBER = 12, 6

_CALENDAR = np.array([int.from_bytes(name.encode()) for name in MONTHS + WEEKDAYS])
# These look like the random end of a name, but are words.
_VOWELLESS = np.array(
    [
        int.from_bytes(word)
        for word in b"https httpd smtps smtpd tftpd sshfs tmpfs btrfs pgsql mssql xhtml".split()
    ]
)
_LEAST_SUFFIX = 5

#: By the cues, the form of each line. It holds no more than is worth interpreting.
_interpreted: dict[tuple[bytes, bytes], dict[str, str]] = defaultdict(dict)


def masked(lines: Texts, cues: Cues) -> Coded:
    """Each line's form, which has `MASK` for its numbers, ids, dates and paths, but for the
    `kept_values`."""
    if not len(lines):
        return Coded([], np.empty(0, np.int64))
    if not is_ready(_mask_lines):
        # A job meets a line several times, so the interpreter's work is remembered.
        known, distinct = _interpreted[cues.codes.tobytes(), cues.meanings.tobytes()], lines.coded()
        new = Texts([line for line in distinct.values if line not in known])
        if spared(_mask_lines, 5e-7 * new.lengths().sum(), 4):
            known |= zip(new, _masked(new, cues, compiled=False) if new else (), strict=True)
            return Coded.distinct(map(known.__getitem__, distinct.values)).take(distinct.codes)
        _interpreted.clear()
    return _masked(lines, cues, compiled=True)


def _masked(lines: Texts, cues: Cues, compiled: bool) -> Coded:
    margin = ["\0" * (_MARGIN - 1)]
    text = np.frombuffer(lines.like(margin).extended([lines, margin]).packed("\0"), np.uint8)
    out = np.empty(len(text) + 8 * len(lines) + 16, np.uint8)
    words = out[: len(out) // 8 * 8].view(np.uint64)
    slots = np.full(2 << len(lines).bit_length(), -1, np.int32)
    if compiled:
        which, end = _mask_lines(len(lines), slots, cues, text, out, words)
    else:  # Python's own integers come out of a memoryview, and do not wrap around at a byte.
        views = text.data, out.data, words.data
        with np.errstate(over="ignore"):
            which, end = interpreted(_mask_lines)(len(lines), slots, cues.as_lists(), *views)
    if len(which) != len(lines):  # Some line holds the separator.
        return _masked(lines.replace("\0", MASK), cues, compiled)
    packed = out[_MARGIN:end].tobytes().decode("utf-8", "surrogatepass")
    return Coded([form[1:] for form in filter(None, packed.split("\0"))], which)


@kernel
def _mask_lines(
    rows: int, slots: np.ndarray, cues: Cues, text: np.ndarray, out: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, int]:
    """Write the distinct forms to `out`, and give each line's number among them.

    A form is a space, its text, and zeros up to a multiple of 8 bytes, so that it can be hashed
    and compared through `words`, which is the same memory. `slots` is an empty hash table.
    If `text` has more lines than `rows`, no numbers come back.
    """
    which = np.empty(rows, np.int64)
    starts = np.empty(rows, np.int64)
    at, start, count = _MARGIN, _MARGIN, 0
    words[0] = 0
    for row in range(rows):
        out[start] = 32
        at, end = _mask_line(text, at, out, start + 1, cues)
        for pad in range(8):
            out[end + pad] = 0
        first, last = start // 8, end // 8 + 1
        code = np.uint64(0)
        for word in range(first, last):
            code = (code ^ words[word] ^ (code >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(code >> np.uint64(32)) & (len(slots) - 1)
        while slots[slot] >= 0 and not _same(words, starts[slots[slot]], first, last - first):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], starts[count] = count, first
            count, start = count + 1, 8 * last
        which[row] = slots[slot]
    return which[: rows if at == len(text) - _MARGIN + 1 else 0], start


@helper
def _same(words: np.ndarray, a: int, b: int, length: int) -> bool:
    same = 0
    while same < length and words[a + same] == words[b + same]:
        same += 1
    return same == length


@helper
def _mask_line(text: np.ndarray, at: int, out: np.ndarray, to: int, cues: Cues) -> tuple[int, int]:
    """Mask the line at `at` into `out` at `to`. Gives the next line's start and this form's end."""
    line, path_end, segment, classes = at, 0, 0, cues.classes
    while True:
        byte = text[unsigned(at)]
        flags = classes[byte]
        if flags & ALPHANUMERIC:
            start, written, seen = at, to, flags
            while flags & ALPHANUMERIC:
                seen |= flags
                out[unsigned(to)] = byte
                at, to = at + 1, to + 1
                byte = text[unsigned(at)]
                flags = classes[byte]
            if seen & DIGIT:
                kept = _kept(text, line, start, at, out[written - 2] == _MASK, cues)
                if kept < at - start:
                    to = _put_mask(out, written + kept)
            elif _may_be_value(seen, at - start) and _is_value(text, start, at, seen):
                to = _put_mask(out, written)
            if cues.keeps_whole and meaning(text, at, cues) & WHOLE:
                for _ in range(kept_values.value_end(text, at) - at):
                    out[to] = byte
                    at, to, byte = at + 1, to + 1, text[at + 1]
                flags = classes[byte]
        if flags & SPECIAL:
            if byte == 0:
                return at + 1, to
            end = 0  # If set, a mask stands for all that comes after this byte, up to there.
            if byte == 34:  # A quote.
                end = kept_values.idle_string_end(text, line, at, cues)
            elif at < path_end:  # Of a request's path, only the start is kept.
                end = 0 if byte == 47 and kept_values.is_prefix(text, segment, at) else path_end
                segment = at + 1
            elif byte != 63:  # "?"
                path_end, segment = _path_end(text, at), at + 1
                said = kept_values.said_before(text, line, at, cues) if byte == 47 else 0
                if path_end > at and not said & PATH:
                    at, to = path_end, _put_mask(out, to)
                    continue
                last = at + _escape_length(text, at) - 1
                while at < last:
                    out[to] = byte
                    at, to, byte = at + 1, to + 1, text[at + 1]
            if end > at + 1:
                out[to], out[to + 1] = byte, _MASK
                at, to = end, to + 2
                continue
        out[unsigned(to)] = byte
        at, to = at + 1, to + 1


@helper
def _put_mask(out: np.ndarray, to: int) -> int:
    """One mask stands for a sign and its number, and for all the parts of a date or an address."""
    last, before = out[to - 1], out[to - 2]
    if last == _MASK:
        return to
    if before == _MASK and CLASSES[last] & JOINS:
        return to - 1
    if last == 45 and CLASSES[before] & OPENS:  # "-"
        to -= 1
    out[to] = _MASK
    return to + 1


@helper
def _kept(text: np.ndarray, line: int, start: int, end: int, after_mask: bool, cues: Cues) -> int:
    """How much to keep of a word with digits: a level, a broken byte, a long name, a term, or a
    number that tells an outcome."""
    length, before = end - start, text[start - 1]
    if length >= _LONG_NAME + _LONG_NUMBER:  # reloadSettings1514044800
        name = start
        while name < end and not CLASSES[text[name]] & DIGIT:
            name += 1
        number = name
        while CLASSES[text[number]] & DIGIT:
            number += 1
        if number == end and name - start >= _LONG_NAME and end - name >= _LONG_NUMBER:
            return name - start
    if start == line or (after_mask and before == 32 and text[start - 2] == 90):  # glog: E0102
        letter = text[start] in (69, 70, 73, 87)
        if letter and length in (5, 9) and text[end] == 32:
            return 1
    if before == 60:  # syslog: <34>
        return length if start == line + 1 and length <= 3 and text[end] == 62 else 0
    if before == 92:  # \xf7
        return 3 if length >= 3 and text[start] == 120 and text[start + 1] >= 56 else 0
    if after_mask and CLASSES[before] & JOINS:
        return 0
    if not CLASSES[text[start]] & DIGIT:
        return length if length <= 8 and kept_values.is_term(text, start, end, cues) else 0
    return length if kept_values.is_kept_number(text, line, start, end, cues) else 0


@helper
def _may_be_value(seen: int, length: int) -> bool:
    """A quick test that spares most words the next one, which costs a reference count."""
    if length >= _LEAST_SUFFIX and not seen & (VOWEL | CAPITAL):
        return True
    if seen & OTHER_LETTER:
        return seen & CAPITAL != 0 and (length == 3 or length >= 12)
    return length > 1


@helper
def _is_value(text: np.ndarray, start: int, end: int, seen: int) -> bool:
    """Whether a word without digits is hexadecimal, a month, a weekday or random letters."""
    length = end - start
    if length >= _LEAST_SUFFIX and not seen & (VOWEL | CAPITAL) and _is_suffix(text, start, end):
        return True
    if length == 3 and seen & CAPITAL:
        code = np.int64(text[start]) << 16 | np.int64(text[start + 1]) << 8 | text[start + 2]
        found = False
        for name in _CALENDAR:
            found |= name == code
        return found
    if not seen & OTHER_LETTER:
        if length in (2, 4):  # A group of a MAC address or a UUID.
            return _is_group(text, start - 1, -1, length) or _is_group(text, end, 1, length)
        return length >= 7
    if length < 12 or not seen & CAPITAL:
        return False
    capitals = vowels = 0
    for at in range(start, end):
        flags = CLASSES[text[unsigned(at)]]
        capitals += flags & CAPITAL != 0
        vowels += flags & VOWEL != 0
    return 3 * capitals > length and 4 * capitals < 3 * length and 4 * vowels < length


@helper
def _is_suffix(text: np.ndarray, start: int, end: int) -> bool:
    """Whether these consonants are the random end of a name, as Kubernetes gives its pods."""
    found = text[start - 1] in (45, 95) and CLASSES[text[start - 2]] & ALPHANUMERIC != 0  # - _
    code = np.int64(0)
    for at in range(start, end):
        found &= text[at] != 121  # "y" is a vowel here.
        code = (code << 8 | np.int64(text[at])) & 0xFFFFFFFFFFFF
    for word in _VOWELLESS:
        found &= word != code
    return found


@helper
def _is_group(text: np.ndarray, at: int, step: int, length: int) -> bool:
    """Whether a separator at `at` has as many hexadecimal digits on its other side."""
    if text[at] != 58 and not (text[at] == 45 and length == 4):  # ":" or "-"
        return False
    same = 0
    while same < length and CLASSES[text[at + step * (same + 1)]] & HEX:
        same += 1
    return same == length


@helper
def _path_end(text: np.ndarray, at: int) -> int:
    """The end of the absolute path, or the URL less its scheme, that starts here; or `at`."""
    slash, before = text[at], text[at - 1]
    if slash == 92:  # Only C:\ starts a path with backslashes.
        drive = CLASSES[text[at - 2]] & ALPHANUMERIC
        if before != 58 or not drive or CLASSES[text[at - 3]] & ALPHANUMERIC:
            return at
    elif not CLASSES[before] & OPENS:
        return at
    end = at + 1
    while not CLASSES[text[end]] & ENDS_PATH and (text[end] != 92 or slash == 92):
        end += 1
    while end > at + 1 and text[end - 1] in (46, 58):  # The sentence's "." or ":"
        end -= 1
    return end


@helper
def _escape_length(text: np.ndarray, at: int) -> int:
    """Of an escape of JSON that starts here, which must not be taken for a part of a word."""
    after = text[at + 1]
    if text[at] != 92:
        return 1
    if after == 117:  # \u00e9
        digits = 0
        while digits < 4 and CLASSES[text[at + 2 + digits]] & HEX:
            digits += 1
        return 6 if digits == 4 else 1
    return 2 if after in (34, 92, 110, 114, 116) else 1  # \" \\ \n \r \t

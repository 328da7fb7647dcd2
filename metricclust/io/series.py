"""`Texts` on Polars. Each operation gives what the plain one does, without Python for each row."""

import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from metricclust._core.text import clean
from metricclust._core.texts import Coded, Pattern, Texts, first_rows

# Polars holds only valid UTF-8, so the surrogates that stand for stray bytes move to the last
# private code points. One of those that is really there gets `_ESCAPE` before it.
_SHIFT, _ESCAPE = 0x10F800 - 0xD800, "\U0010f7ff"
_TO_HIDE = re.compile("[\ud800-\udfff\U0010f7ff-\U0010ffff]")
_HIDDEN = re.compile("\U0010f7ff.|[\U0010f800-\U0010ffff]")
_LAST_PLANE = b"\xf4"

#: So few rows are quicker in a list.
FEW_ROWS = 32
_SPACES = "".join(filter(str.isspace, map(chr, range(128))))
# What the two engines read differently, or only Python reads. It errs towards Python.
_FOREIGN = re.compile(r"\(\?(?![:is)]|P<)|\\[^dDwWsSbAZnrtx\W]|\\[<>]|\[\[|&&|--|~~|[*+?}]\+|\{,")
_ASCII = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[0-9A-Za-z_]",
    r"\W": "[^0-9A-Za-z_]",
    r"\s": r"[\t-\r ]",
    r"\S": r"[^\t-\r ]",
    r"\b": r"(?-u:\b)",
    r"\Z": r"\z",
}
_IN_PYTHON = "[\n\x1c-\x1f]"  # For `$`, and for `\s` without `re.ASCII`.


def _hidden(found: re.Match[str]) -> str:
    return chr(ord(found[0]) + _SHIFT) if found[0] < _ESCAPE else _ESCAPE + found[0]


def _restored(found: re.Match[str]) -> str:
    return found[0][1:] or chr(ord(found[0]) - _SHIFT)


@lru_cache(512)
def _for_polars(pattern: Pattern) -> str | None:
    """The expression in Rust's syntax; None if it is a user's that might mean something else."""
    source = re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), pattern.pattern)
    if pattern.flags & re.ASCII:
        return source
    if pattern.flags == re.UNICODE and not _FOREIGN.search(pattern.pattern):
        with suppress(pl.exceptions.PolarsError):
            pl.Series([""]).str.contains(source)
            return source
    return None


class SeriesTexts(Texts):
    def __init__(self, series: pl.Series) -> None:
        self.series = series

    @staticmethod
    def of(values: Iterable[str]) -> "SeriesTexts":
        if isinstance(values, SeriesTexts):
            return values
        values = values if isinstance(values, list) else list(values)
        whole = "".join(values)
        if not whole.isascii() and _TO_HIDE.search(whole):
            values = [_TO_HIDE.sub(_hidden, text) for text in values]
        return SeriesTexts(pl.Series(values, dtype=pl.String))

    @staticmethod
    def of_bytes(*parts: bytes | memoryview) -> "SeriesTexts":
        """The lines of UTF-8, without their ends. Stray bytes are kept."""
        data = b"".join([b"\n", *parts])  # Else Polars might take the first line for an archive.
        if _LAST_PLANE not in data:
            with suppress(pl.exceptions.PolarsError):
                return SeriesTexts(pl.read_lines(data).to_series().rechunk()[1:])
        text = _TO_HIDE.sub(_hidden, data.decode(errors="surrogateescape"))
        return SeriesTexts(pl.read_lines(text.encode()).to_series()[1:])

    def like(self, values: Iterable[str]) -> "SeriesTexts":
        return SeriesTexts.of(values)

    def table(self, columns: Sequence[Texts], separator: str) -> bytes | memoryview:
        frame = pl.DataFrame({str(at): self.like(each).series for at, each in enumerate(columns)})
        frame.write_csv(
            file := io.BytesIO(), include_header=False, separator=separator, quote_style="never"
        )
        if _LAST_PLANE in (data := file.getvalue()):
            return super().table(columns, separator)
        return data

    def of_numbers(self, numbers: np.ndarray) -> Texts:
        if numbers.dtype.kind != "M":
            return SeriesTexts(pl.Series(numbers).cast(pl.String))
        fraction = "%.6f" * (numbers.dtype == "M8[us]")
        times = pl.Series(numbers.astype("M8[us]")).dt.to_string(f"%Y-%m-%dT%H:%M:%S{fraction}")
        return SeriesTexts(times.fill_null("NaT"))

    def of_lines(self, data: bytes) -> Texts:
        return SeriesTexts.of_bytes(data)

    @cached_property
    def _values(self) -> list[str]:  # type: ignore[override]
        values = self.series.to_list()
        for at in np.flatnonzero(~self.is_ascii()).tolist():
            values[at] = _HIDDEN.sub(_restored, values[at])
        return values

    def __reduce__(self) -> tuple[Any, ...]:
        return SeriesTexts, (self.series,)

    def has_strays(self) -> np.ndarray:
        found = ~self.is_ascii()
        suspects = self.series.filter(pl.Series(found))
        found[found] = suspects.str.contains("[\U0010f7ff-\U0010ffff]").to_numpy()
        return found

    def __len__(self) -> int:
        return len(self.series)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return SeriesTexts(self.series[at])
        text = self.series.item(int(at))
        return text if text.isascii() else _HIDDEN.sub(_restored, text)

    def take(self, rows: np.ndarray) -> Texts:
        found = SeriesTexts(self.series.gather(pl.Series(rows.astype(np.uint32))))
        return found if len(rows) > FEW_ROWS else Texts(found.tolist())

    def put(self, rows: np.ndarray, values: Iterable[str]) -> Texts:
        if len(rows) in (0, len(self)):
            return super().put(rows, values)
        return SeriesTexts(self.series.clone().scatter(rows, self.like(values).series))

    def blank(self) -> Texts:
        return SeriesTexts(pl.repeat("", len(self), eager=True))

    def extended(self, others: Iterable[Iterable[str]]) -> Texts:
        return SeriesTexts(
            pl.concat([self.series, *(self.like(o).series for o in others)], rechunk=True)
        )

    def lengths(self) -> np.ndarray:
        return self._lengths

    @cached_property
    def _lengths(self) -> np.ndarray:
        return self.series.str.len_chars().to_numpy().astype(np.int64)

    def is_ascii(self) -> np.ndarray:
        return self.lengths() == self.series.str.len_bytes().to_numpy()

    def starts_with(self, literal: str) -> np.ndarray:
        return self.series.str.starts_with(literal).to_numpy()

    def is_in(self, values: Iterable[str]) -> np.ndarray:
        return self.series.is_in(self.like(values).series.implode()).to_numpy()

    def contains(self, *literals: str) -> np.ndarray:
        return self.series.str.contains("|".join(map(pl.escape_regex, literals))).to_numpy()

    def contains_any_case(self, *literals: str) -> np.ndarray:
        source = "|".join(map(pl.escape_regex, literals))
        return self.series.str.contains(f"(?i-u:{source})").to_numpy().copy()

    def matches(self, pattern: Pattern) -> np.ndarray:
        if (source := self._rust(pattern)) is None:
            return super().matches(pattern)
        return self.series.str.contains(source).to_numpy()

    def _rust(self, pattern: Pattern) -> str | None:
        own = pattern.flags & re.ASCII
        alike = own or (self.is_ascii().all() and not self.series.str.contains(_IN_PYTHON).any())
        return _for_polars(pattern) if alike else None

    def extract(self, pattern: Pattern, group: int | str = 0) -> Texts:
        if (source := self._rust(pattern)) is None:
            return self.like(super().extract(pattern, group))
        number = pattern.groupindex[group] if isinstance(group, str) else group
        return SeriesTexts(self.series.str.extract(source, number).fill_null(""))

    def groups(self, pattern: Pattern) -> dict[str, Texts]:
        if (source := self._rust(pattern)) is None:
            return {name: self.like(found) for name, found in super().groups(pattern).items()}
        found = self.series.str.extract_groups(source).struct
        return {name: SeriesTexts(found.field(name).fill_null("")) for name in pattern.groupindex}

    def extract_all(self, pattern: Pattern, separator: str) -> Texts:
        found = self.series.str.extract_all(_for_polars(pattern) or "")
        return SeriesTexts(found.list.join(separator))

    def without(self, pattern: Pattern, count: int = 1, mask: str = "") -> Texts:
        replace = self.series.str.replace if count else self.series.str.replace_all
        return SeriesTexts(replace(_for_polars(pattern) or "", mask))

    def escaped(self) -> Texts:
        records = self.series.to_frame("a").to_struct().struct.json_encode()
        return SeriesTexts(records.str.slice(len('{"a":')).str.strip_suffix("}"))

    def replace(self, old: str, new: str) -> Texts:
        return SeriesTexts(self.series.str.replace_all(old, new, literal=True))

    def cut(self, starts: np.ndarray | int, stops: np.ndarray | int | None = None) -> Texts:
        lengths = None if stops is None else np.maximum(stops - starts, 0)
        ends = (pl.lit(pl.Series(e) if isinstance(e, np.ndarray) else e) for e in (starts, lengths))
        return SeriesTexts(self.series.str.slice(*ends))

    def partition(self, separators: Texts | str) -> tuple[Texts, np.ndarray, Texts]:
        by = separators if isinstance(separators, str) else self.like(separators).series
        before, after = self.series.str.splitn(by, 2).struct.unnest()
        return SeriesTexts(before), after.is_not_null().to_numpy(), SeriesTexts(after.fill_null(""))

    def without_prefix(self, prefixes: Texts) -> Texts:
        return SeriesTexts(self.series.str.strip_prefix(self.like(prefixes).series))

    def without_suffix(self, suffixes: Texts) -> Texts:
        return SeriesTexts(self.series.str.strip_suffix(self.like(suffixes).series))

    def split(self, separator: str, n: int) -> list[Texts]:
        return list(map(SeriesTexts, self.series.str.splitn(separator, n).struct.unnest()))

    def count_of(self, literal: str) -> np.ndarray:
        return self.series.str.count_matches(literal, literal=True).to_numpy().astype(np.int64)

    def concat(self, *parts: Texts | str) -> Texts:
        others = (pl.lit(p if isinstance(p, str) else self.like(p).series) for p in parts)
        return SeriesTexts(pl.select(pl.concat_str(pl.lit(self.series), *others)).to_series())

    def rstrip(self, characters: str) -> Texts:
        return SeriesTexts(self.series.str.strip_chars_end(characters))

    def cleaned(self) -> Texts:
        padded = self.series.str.contains(r"^[\t-\r\x1c- ]") | self.series.str.contains(
            r"[\t-\r\x1c- ]$"
        )
        found = SeriesTexts(self.series.str.strip_chars(_SPACES)) if padded.any() else self
        odd = self.contains("\r", "\0") | ~self.is_ascii()
        return found.changed(odd, lambda some: map(clean, some))

    def unescaped(self) -> Texts:
        def decoded(some: Texts) -> Texts:
            with suppress(pl.exceptions.PolarsError):  # Half a surrogate pair, or a control code.
                if not some.contains("\\ud", "\\uD").any():
                    quoted = '"' + self.like(some).series + '"'
                    return SeriesTexts(quoted.str.json_decode(pl.String))
            return Texts.unescaped(some)

        return self.changed(self.contains("\\"), decoded)

    def coded(self) -> Coded:
        codes = self.series.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
        rows, places = first_rows(codes)
        return Coded(self.take(rows), places)

    def least(self, codes: np.ndarray) -> list[str]:
        frame = pl.DataFrame({"code": codes, "text": self.series})
        return SeriesTexts(frame.group_by("code").min().sort("code")["text"]).tolist()

    def joined(self, starts: np.ndarray, separator: str) -> Texts:
        runs = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self)))
        frame = pl.DataFrame({"run": runs, "text": self.series}).set_sorted("run")
        lists = frame.group_by("run", maintain_order=True).agg("text")["text"]
        return SeriesTexts(lists.list.join(separator))

    def lines(self) -> tuple[Texts, np.ndarray]:
        lists = self.series.str.split("\n")
        return SeriesTexts(lists.explode()), lists.list.len().to_numpy().astype(np.int64)

    def packed(self, separator: str) -> bytes:
        data: bytes = self.series.str.join(separator).cast(pl.Binary).item()
        return super().packed(separator) if _LAST_PLANE in data else data

"""The files in a folder or in a tar file. Those that are not text are left out, and named."""

import glob
import io
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from metricclust._core.errors import InputError
from metricclust._core.text import clip
from metricclust._core.wording import note
from metricclust.io import archives, readers
from metricclust.io.source import Source
from metricclust.io.text import is_binary

T = TypeVar("T")
_MOST_NAMED = 20


def listed(name: str, encoding: str) -> list[str]:
    """A folder's files with those of its subfolders, in order of name; those that match a
    pattern with `*`; or else the name itself."""
    if "*" in name and not os.path.lexists(name) and (matches := sorted(glob.glob(name))):
        return [path for match in matches for path in listed(match, encoding)]
    if not os.path.isdir(name):
        return [name]
    found, skipped, seen = [], list[str](), {_identity(Path(name))}
    for path in _walk(Path(name), skipped, seen):
        if _is_readable(Source(path), encoding):
            found.append(path)
        else:
            skipped.append(f"{path} (binary)")
    return _told(name, found, skipped)


def _walk(folder: Path, skipped: list[str], seen: set[tuple[int, int]]) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            skipped.append(f"{path} (hidden)")
        elif not (path.is_dir() or path.is_file()):
            skipped.append(f"{path} (no file)")
        elif (identity := _identity(path)) not in seen:
            seen.add(identity)  # Links may lead to one file twice, or in a circle.
            yield from _walk(path, skipped, seen) if path.is_dir() else [str(path)]


def _identity(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_dev, status.st_ino


def _is_readable(source: Source, encoding: str) -> bool:
    try:
        head, suffix = source.head(), source.suffix()
    except InputError:
        with open(source.path, "rb") as file:
            if file.read(len(archives.ZIP)) == archives.ZIP:  # Of several files, as a model is.
                return False
        raise
    if archives.is_tar(head) or readers.EXTENSIONS.get(suffix) in ("parquet", "xlsx", "npy"):
        return True
    # Such as wtmp and lastlog. A log that was cut while it was open has text after its zeros.
    zeros = head.decode(encoding, "replace").count("\0")
    return not is_binary(head, encoding) and (4 * zeros <= 3 * len(head) or b"\n" in head[-2000:])


def is_tar(path: str) -> bool:
    return archives.is_tar(Source(path).head())


def members(source: Source, encoding: str) -> list[Source]:
    """Copies of the files in a tar file; or else the source itself."""
    if source.live or not archives.is_tar(source.head()):
        return [source]
    folder, found, skipped = tempfile.TemporaryDirectory(), list[Source](), list[str]()
    try:
        with source.open() as file, tarfile.open(fileobj=file, mode="r|", ignore_zeros=True) as tar:
            for at, member in enumerate(each for each in tar if not each.isdir()):
                name = f"{source.name}/{member.name.removeprefix('./')}"
                hidden = any(p.startswith(".") and p != ".." for p in Path(member.name).parts)
                if hidden or not member.isfile():
                    skipped.append(f"{name} ({'hidden' if hidden else 'no file'})")
                    continue
                # Under a number, since its own name might lead out of the folder.
                with open(path := os.path.join(folder.name, str(at)), "wb") as copy:
                    shutil.copyfileobj(tar.extractfile(member) or io.BytesIO(), copy)
                if _is_readable(own := Source(path, name, owner=folder), encoding):
                    found += members(own, encoding)
                else:
                    skipped.append(f"{name} (binary)")
    except tarfile.TarError as error:
        raise source.error(f"the archive is truncated or damaged ({error})") from None
    if source.damage:
        raise source.error(source.damage)
    return _told(source.name, sorted(found, key=lambda each: each.name.split("/")), skipped)


def _told(name: str, found: list[T], skipped: list[str]) -> list[T]:
    if skipped:
        more = f", and {len(skipped) - _MOST_NAMED:,} more" * (len(skipped) > _MOST_NAMED)
        note(f"skipped {', '.join(clip(each, 200) for each in skipped[:_MOST_NAMED])}{more}")
    if not found:
        raise InputError(f"{name} holds no file that can be read")
    return found

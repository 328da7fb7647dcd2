"""A model as one file of plain data: a zip file that is laid out as the manual says.

Nothing in a file is run or imported: a user's metric is named only to notice another.
"""

import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from operator import is_not, ne
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from metricclust._core import plain
from metricclust._core.credentials import MARKER, Credentials
from metricclust._core.errors import InputError, ModelError
from metricclust._core.files import atomic
from metricclust._core.items import row_type
from metricclust._core.packed import PackedTexts, appended, compacted, rearranged, take
from metricclust.engine.distinct import Examples
from metricclust.engine.exact.merges import MERGE
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.model import Leaders, Model
from metricclust.engine.model.decisions import FREE, STAYS, Decisions, Pin
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.redaction import Redaction
from metricclust.engine.model.silhouettes import Judgement
from metricclust.engine.settings import Cut, linkage_argument, radius_argument
from metricclust.io.schema import Schema
from metricclust.metrics.capabilities import SavedColumns, with_defaults
from metricclust.metrics.protocol import Metric, is_built_in
from metricclust.storage import members, metric_state, migrations
from metricclust.storage.members import Members
from metricclust.storage.migrations import FORMAT
from metricclust.times.periods import Period

_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, EOFError, OSError, RuntimeError)

Saved = tuple[Model, Schema | None, Period | None]


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Hold this around load, update and save, and other processes wait their turn.

    Examples:
        >>> from metricclust.storage import locked
        >>> mc.cluster(["color"], "edit", height=1).save("words.model")
        >>> with locked("words.model"):
        ...     mc.load("words.model").update(["shade"]).save("words.model")
    """
    from filelock import FileLock

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True):
        yield


def save(
    model: Model, schema: Schema | None, period: Period | None, path: str | os.PathLike[str]
) -> None:
    require_replaceable(path)
    model = model.redacted()
    leaders, tree, metric = model.leaders, model.dendrogram, model.leaders.metric
    examples, credentials = leaders.examples(), leaders.redaction.credentials
    if metric.takes in ("record", "labels") and metric.left_out:
        examples = [_blanked(example, metric.left_out) for example in examples]
    if schema:
        schema = attrs.evolve(schema, where=credentials.replaced(schema.where, lambda _: MARKER))
    keys = compacted(leaders.keys) if is_built_in(metric) else leaders.keys
    both_text = members.are_texts(examples) and members.are_texts(keys)
    differs = np.fromiter(map(ne if both_text else is_not, examples, leaders.keys), bool)
    derived = leaders.space.derived() if isinstance(keys, PackedTexts) else ()
    header = {
        "format": FORMAT,
        "metric": metric_state.describe(metric),
        "linkage": tree.linkage,
        "radius": leaders.radius,
        "weighted": leaders.weighted,
        "canonical": leaders.canonical,
        "nearest": leaders.nearest,
        "cut": attrs.asdict(model.cut),
        "height": model.height,
        "tree_height": tree.height,
        "scale": attrs.asdict(tree.scale),
        "next_id": model.next_id,
        "n_distances": model.n_distances,
        "arrival": True,
        "pivots": None,
        "derived": len(derived),
        "period": period and attrs.asdict(period),
        "redact": {"patterns": credentials.patterns, "tag": leaders.redaction.tag},
        "spreads": None if model.spreads is None else model.spreads.tolist(),
        "silhouette": (it := model.judgement) and [it.mean, it.sampled, list(it.scores.items())],
    }
    merges = structured_to_unstructured(tree.merges)
    arrays = {"counts.npy": leaders.counts, "labels.npy": model.labels, "merges.npy": merges}
    arrays |= {"arrival.npy": leaders.arrival, "examples.npy": np.flatnonzero(differs)}
    if model.decisions:
        made = model.decisions.over(model.labels)
        header["decisions"] = {"pins": list(map(list, made.pins)), "names": list(made.names)}
        arrays["decisions.npy"] = np.stack([made.groups, made.computed, made.origins])
    if leaders.pivots is not None:
        pivots, table, share = leaders.pivots
        header["pivots"] = {"leaders": pivots.tolist(), "share": share}
        arrays["pivots.npy"] = table.astype(float)
    read = None if schema is None else attrs.asdict(schema, recurse=False)
    origin = {"schema": read, "metric": metric_state.identify(metric)}
    own = take(examples, arrays["examples.npy"])
    contents = {
        "model.json": members.document(plain.to_json(header)),
        "input.json": members.document(plain.to_json(origin)),
        **members.column("keys", metric, keys),
        **members.column("examples", metric, own, not is_built_in(metric)),
    }
    for at, column in enumerate(derived):
        contents |= members.column(f"derived-{at}", metric, column)
    with (
        atomic(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, content in contents.items():
            archive.writestr(name, content)
        for name, array in arrays.items():
            archive.writestr(name, members.array(array))


def _blanked(record: Any, columns: tuple[str, ...]) -> Any:
    """Without the cells of these columns, which count for nothing."""
    if isinstance(record, Mapping):
        return {name: None if str(name) in columns else cell for name, cell in record.items()}
    if not isinstance(record, tuple | list | np.ndarray):
        return record
    names = getattr(record, "columns", None) or getattr(record, "_fields", range(len(record)))
    cells = (None if str(name) in columns else c for name, c in zip(names, record, strict=True))
    return tuple(cells) if isinstance(names, range) else row_type(tuple(names))(cells)


def require_replaceable(path: str | os.PathLike[str]) -> None:
    """A model is never written over a file that holds anything else."""
    if os.path.isfile(path) and os.path.getsize(path):
        with open(path, "rb") as file:
            start = file.read(40)  # A zip file opens with its first member, even if it is cut off.
        if not (start[30:] == b"model.json" or (start[:2] == b"PK" and is_model(os.fspath(path)))):
            raise InputError(f"{os.fspath(path)} is no model, and saving one would destroy it")


def is_model(path: str) -> bool:
    """Whether a file is meant as a model, and not as rows."""
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        return path.endswith(".model")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"model.json", "counts.npy"} <= set(archive.namelist())
    return path.endswith(".model")


def load(path: str | os.PathLike[str], metric: Metric | None) -> Saved:
    with open(path, "rb") as file:
        try:
            with ThreadPoolExecutor(2) as unpacking:
                return _read(Members(file, unpacking), metric)
        except ModelError as error:
            raise ModelError(f"{os.fspath(path)}: {error}") from error.__cause__
        except (zipfile.BadZipFile, zlib.error, *_MALFORMED) as error:
            raise ModelError(
                f"{os.fspath(path)} is damaged, or is no metricclust model ({error})"
            ) from error


def _read(file: Members, given: Metric | None) -> Saved:
    document = file.document("model.json")
    if document["format"] not in range(1, FORMAT + 1):
        raise ModelError(
            f"the model has format {document['format']!r}, and this release reads up to {FORMAT}; "
            "upgrade metricclust"
        )
    header = migrations.current_header(plain.from_json(document))
    read = migrations.current_input(
        header["format"], lambda name: plain.from_json(file.document(name))
    )
    metric = metric_state.rebuild(header["metric"], read["metric"], given)
    keys = file.column("keys", metric)
    examples = Examples.given(_examples(file, header["format"], metric, keys))
    counts, labels, merges = (file.array(f"{name}.npy") for name in ("counts", "labels", "merges"))
    merges = unstructured_to_structured(merges, MERGE, copy=True)
    pivots = None
    if held := header["pivots"]:
        pivots = (
            np.array(held["leaders"], np.int32),
            file.array("pivots.npy", np.float64),
            float(held["share"]),
        )
    radius = radius_argument(header["radius"])
    arrival = file.array("arrival.npy") if header["arrival"] else np.arange(len(keys))
    redact = header["redact"]
    redaction = Redaction(Credentials(redact["patterns"]), redact["tag"])
    manner = radius, header["weighted"], header["canonical"]
    named: dict[str, Any] = {
        "arrival": arrival,
        "redaction": redaction,
        "nearest": bool(header["nearest"]),
    }
    leaders = Leaders(metric, keys, counts, examples, *manner, pivots, **named)
    linkage = linkage_argument(header["linkage"])
    scale = Scale(**header["scale"])
    tree = Dendrogram(merges, counts, scale, header["tree_height"], linkage, examples)
    cut, height = Cut(**header["cut"]), float(header["height"])
    model = Model(leaders, tree, cut, height, labels, header["next_id"], header["n_distances"])
    if made := header["decisions"]:
        pins = tuple(Pin(str(a), str(b), bool(c), int(d)) for a, b, c, d in made["pins"])
        groups, computed, origins = file.array("decisions.npy").reshape(3, len(keys))
        decisions = Decisions(pins, tuple(map(str, made["names"])), groups, computed, origins)
        model = attrs.evolve(model, decisions=decisions)
    if (spreads := header["spreads"]) is not None:
        n_ids = model.undecided.next_id
        spreads = np.array(spreads[:n_ids], float).reshape(n_ids)
        model = attrs.evolve(model, spreads=spreads)
    if header["silhouette"] is not None:
        mean, sampled, scores = header["silhouette"]
        scores = {int(k): float(score) for k, score in scores}
        judgement = Judgement(mean and float(mean), sampled and int(sampled), scores)
        model = attrs.evolve(model, judgement=judgement)
    _check(model)
    if migrations.is_outdated(header["metric"]):
        model = migrations.migrated(model, header["metric"])
    elif derived := [file.column(f"derived-{at}", metric) for at in range(header["derived"])]:
        if set(map(len, derived)) != {len(keys)}:
            raise ValueError("its parts do not fit together")
        built = with_defaults(metric, SavedColumns).restored_space(keys, derived)
        model = attrs.evolve(model, leaders=attrs.evolve(leaders, built=built))
    period = header["period"]
    return model, read["schema"] and Schema(**read["schema"]), period and Period(**period)


def _examples(file: Members, format: int, metric: Metric, keys: Sequence[Any]) -> Sequence[Any]:
    """A file has only those that are not their leader's key."""
    own = file.column("examples", metric)
    rows = migrations.example_rows(format, own, file.array)
    if len(rows) != len(own) or (np.diff(rows, prepend=-1, append=len(keys)) <= 0).any():
        raise ValueError("its parts do not fit together")
    order = np.arange(len(keys))
    order[rows] = len(keys) + np.arange(len(own))
    return rearranged(appended(keys, own), order) if len(own) else keys


def _check(model: Model) -> None:
    """Kernels trust their indices, so a file's must be in range."""
    leaders, merges = model.leaders, model.dendrogram.merges
    n, lower, upper = len(leaders.keys), merges["lower"], merges["upper"]
    sound: Any = (
        leaders.counts.shape == model.labels.shape == (n,) == (len(leaders.examples.items),)
        and np.array_equal(np.sort(leaders.arrival), np.arange(n))
        and merges.ndim == 1
        and (leaders.counts > 0).all()
        and ((model.labels >= -1) & (model.labels < model.next_id)).all()
        and ((lower >= 0) & (lower < upper) & (upper < n)).all()
        and ((merges["lower_weight"] > 0) & (merges["upper_weight"] > 0)).all()
    )
    if leaders.pivots is not None:
        pivots, table, _ = leaders.pivots
        sound = sound and table.shape == (n, len(pivots)) and 0 <= pivots.min() <= pivots.max() < n
    if made := model.decisions:
        ranges = (
            (made.groups, FREE, len(made.names)),
            (made.computed, -1, n + model.next_id),
            (made.origins, -1, n),
        )
        sound = sound and all(((low <= of) & (of < high)).all() for of, low, high in ranges)
        sound = sound and all(STAYS <= pin.group < len(made.names) for pin in made.pins)
    if not sound:
        raise ValueError("its parts do not fit together")

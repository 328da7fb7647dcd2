"""Numba functions, fingerprints, embeddings and allele profiles, against the usual tools.

METRICCLUST_DATA=... python -m benchmarks.distances [compiled|fingerprints|cosine|profiles]...

It writes its tables into docs/performance.md and docs/quality.md. Each side runs warm, in a process
of its own.
"""

import math
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

import metricclust as mc
from benchmarks import measure, pages, peers
from datasets import public

EARTH_KM, HEIGHT_KM = 6371.0, 10
TANIMOTO = 0.65
_TILE = 2048


@numba.njit
def kilometres(a: Any, b: Any) -> float:
    lat_a, lat_b = math.radians(a[0]), math.radians(b[0])
    north, east = lat_b - lat_a, math.radians(b[1] - a[1])
    h = math.sin(north / 2) ** 2 + math.cos(lat_a) * math.cos(lat_b) * math.sin(east / 2) ** 2
    return 2 * EARTH_KM * math.asin(math.sqrt(min(h, 1.0)))


def cities(limit: int | None = None) -> np.ndarray:
    return np.array(public.table("cities", limit), float)


def places(points: np.ndarray, triangle: bool, compiled: bool = True, **options: Any) -> Any:
    function = kilometres if compiled else lambda a, b: kilometres(a, b)
    return mc.cluster(points, mc.metric(function, triangle=triangle), height=HEIGHT_KM, **options)


def ball_tree(points: np.ndarray) -> Any:
    from sklearn.neighbors import BallTree

    angles = np.radians(points)
    return BallTree(angles, metric="haversine").query_radius(angles, HEIGHT_KM / EARTH_KM)


def morgan(smiles: list[str], as_array: bool) -> Any:
    from rdkit import Chem
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    maker = GetMorganGenerator(radius=2, fpSize=2048)
    molecules = map(Chem.MolFromSmiles, smiles)
    if as_array:
        return np.array(list(map(maker.GetFingerprintAsNumPy, molecules)))
    return list(map(maker.GetFingerprint, molecules))


def zinc(as_array: bool = True) -> Any:
    return morgan(public.lines("zinc"), as_array)


def bulk_similarity(fingerprints: list[Any]) -> np.ndarray:
    from rdkit.DataStructs import BulkTanimotoSimilarity

    n, at = len(fingerprints), 0
    condensed = np.empty(n * (n - 1) // 2)
    for row, one in enumerate(fingerprints[:-1], 1):
        distances = BulkTanimotoSimilarity(one, fingerprints[row:], returnDistance=True)
        condensed[at : (at := at + n - row)] = distances
    return peers._link(condensed, TANIMOTO)


def fpsim2() -> float:
    """Seconds for the search alone: its database is built and loaded beforehand."""
    os.environ["TQDM_DISABLE"] = "1"
    from FPSim2 import FPSim2Engine
    from FPSim2.io import create_db_file

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "zinc.h5"))
        molecules = [[smiles, at] for at, smiles in enumerate(public.lines("zinc"), 1)]
        create_db_file(molecules, path, "smiles", "Morgan", {"radius": 2, "fpSize": 2048})
        search = partial(FPSim2Engine(path).symmetric_distance_matrix, 1 - TANIMOTO)
        return measure.timed(partial(search, n_workers=2))[1]


def embeddings(n: int = 100_000, width: int = 256) -> np.ndarray:
    """Seeded vectors, about ten around each centre, at a distance of about 0.2 from each other."""
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((n // 10, width), np.float32)[rng.integers(0, n // 10, n)]
    vectors += rng.standard_normal((n, width), np.float32) / 2
    return vectors


def blocked_product(vectors: np.ndarray) -> None:
    """Each pair once, in single precision, into one buffer. Nothing looks at the products."""
    out = np.empty((_TILE, _TILE), np.float32)
    for row in range(0, len(vectors), _TILE):
        for col in range(row, len(vectors), _TILE):
            down, across = vectors[row : row + _TILE], vectors[col : col + _TILE]
            np.matmul(down, across.T, out=out[: len(down), : len(across)])


def _side(load: Callable[[], Any], tool: peers.Tool) -> tuple[float, float]:
    return measure.isolated(peers.run, load, tool)


def _write(name: str, sides: dict[str, tuple[float, float]]) -> None:
    rows = [[way, measure.seconds(took), f"{peak:.2f}"] for way, (took, peak) in sides.items()]
    pages.write("performance.md", name, pages.table(["", "seconds", "peak GB"], rows))


def compiled() -> None:
    few, every_pair = partial(cities, 4000), partial(places, triangle=False)
    sides = {
        "all 234,908 places, with `triangle=True`": _side(cities, partial(places, triangle=True)),
        "the same, by scikit-learn's `BallTree`, pairs only": _side(cities, ball_tree),
        "4,000 places, every pair, compiled": _side(few, every_pair),
        "the same, called from Python": _side(few, partial(every_pair, compiled=False)),
    }
    _write("compiled", sides)


def fingerprints() -> None:
    sides = {
        "`jaccard`, height 0.65": _side(zinc, partial(peers.ours, "jaccard", height=TANIMOTO)),
        "RDKit's bulk similarity + fastcluster": _side(partial(zinc, False), bulk_similarity),
        "FPSim2, pairs only": measure.isolated(fpsim2),
        "`hamming`, height 40": _side(zinc, partial(peers.ours, "hamming", height=40)),
    }
    _write("fingerprints", sides)


def cosine() -> None:
    sides = {
        "`cosine`, height 0.3": _side(embeddings, partial(peers.ours, "cosine", height=0.3)),
        "one blocked product of all pairs, in float32": _side(embeddings, blocked_product),
    }
    _write("cosine", sides)


def profiles() -> None:
    from sklearn.metrics import adjusted_rand_score

    files = mc.read(public.path("listeria_alleles"), id="sample")
    theirs = {row["sample"]: row for row in public.table("listeria_partitions")}
    samples = [row["sample"] for row in public.table("listeria_alleles")]
    rows = []
    for name, missing in {"`Hamming(missing=0)`": 0, "`hamming`": None}.items():
        tree = mc.cluster(files, mc.metrics.Hamming(missing=missing), height=15, linkage="single")
        scores = (
            adjusted_rand_score([theirs[s][f"at_{h}"] for s in samples], tree.cut(h).labels)
            for h in (4, 7, 15)
        )
        rows.append([name, *(f"{score:.3f}" for score in scores)])
    pages.write("quality.md", "profiles", pages.table(["", "at 4", "at 7", "at 15"], rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (compiled, fingerprints, cosine, profiles)}
    for name in sys.argv[1:] or parts:
        parts[name]()

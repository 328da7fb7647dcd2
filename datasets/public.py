"""The public data sets, by short name.

They are read from the folder in METRICCLUST_DATA, or from `datasets/downloads` where that is not
set. A UCI set that is not there is downloaded; the others must be put there (see `FILES`).
"""

import csv
import gzip
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from datasets import uci
from metricclust._core.items import Row, row_type

LOG_SYSTEMS = (
    "Android",
    "Apache",
    "BGL",
    "Hadoop",
    "HealthApp",
    "Linux",
    "OpenStack",
    "Proxifier",
)

#: Logs of running services, each with its file in `ops` and its publisher.
SERVICE_LOGS = {
    "access": ("access.log.gz", "elastic/examples"),
    "agent_logfmt": ("agent_logfmt.log.gz", "grafana/loki"),
    "cloudsql": ("cloudsql.jsonl.gz", "pgBadger's fixtures"),
    "cnpg": ("cnpg.jsonl.gz", "pgBadger's fixtures"),
    "journald": ("journald.log.gz", "grafana/loki"),
    **{f"kafka_{hour}h": (f"kafka_{hour}h.log.gz", "elastic/examples") for hour in (18, 20, 22)},
}

_LOGHUB = "Loghub, github.com/logpai/loghub"
#: Short name -> (place in the folder, who publishes it).
FILES = {
    "tranco_1m": ("dns/tranco_1m.txt.gz", "the Tranco list of 2025-01-15, in MISP's warning lists"),
    "umbrella_20k": ("dns/umbrella_20k.txt.gz", "Cisco Umbrella's hosts, in MISP's warning lists"),
    "phishing": ("dns/phishing.txt.gz", "blocklistproject/Lists"),
    "video_hosts": ("dns/video_hosts.txt.gz", "blocklistproject/Lists"),
    "lookalikes": ("dns/lookalikes.txt.gz", "MetaMask's eth-phishing-detect 1.2.0"),
    "dga_families": ("dns/dga_families.csv", "baderj/domain_generation_algorithms"),
    "tunnels": ("dns/tunnels.csv.gz", "netrack/learn"),
    "zeek_dns": ("dns/zeek_dns.log.gz", "brimdata/zed-sample-data"),
    **{system: (f"logs/{system}.log", _LOGHUB) for system in LOG_SYSTEMS},
    **{f"{system}.labels": (f"logs/{system}.labels.csv", _LOGHUB) for system in LOG_SYSTEMS},
    "Hadoop_full": ("logs/Hadoop_full.log.gz", _LOGHUB),
    **{name: (f"ops/{file}", publisher) for name, (file, publisher) in SERVICE_LOGS.items()},
    "build_errors": ("builds/errors.csv", "CiDiff, github.com/labri-progress/cidiff"),
    "pendigits": ("uci/pendigits.csv", "UCI"),
    "letter": ("uci/letter.csv", "UCI"),
    "shuttle": ("uci/shuttle.csv", "UCI"),
    "mushroom": ("uci/mushroom.csv", "UCI"),
    "votes": ("uci/votes.csv", "UCI"),
    "kdd99": ("uci/kdd99.csv.gz", "UCI"),
    "company_names": ("strings/company_names.tsv", "dedupeio/dedupe-examples"),
    "chicago_sites": ("entities/chicago_sites.csv", "dedupeio/dedupe-examples"),
    "febrl3": ("entities/febrl3.csv", "Febrl, in splink_datasets"),
    "restaurants": ("entities/restaurants.csv", "dedupeio/dedupe"),
    "cora": ("entities/cora.csv", "pyJedAI"),
    **{
        f"{name}.{part}": (f"entities/{name}.{part}.{ending}", "pyJedAI")
        for name in ("amazon_google", "imdb_tmdb")
        for part, ending in (("a", "csv.gz"), ("b", "csv.gz"), ("links", "csv"))
    },
    "affiliations": ("entities/affiliations.csv", "Database Group Leipzig"),
    "amplicons": ("strings/amplicons.txt.gz", "BioMarKs reads, in Debian's vsearch-examples"),
    "cities": ("science/cities.csv.gz", "GeoNames' cities500, as the columns lat and lon"),
    "glosses": ("science/glosses.txt.gz", "WordNet, a definition a line"),
    "zinc": ("science/zinc.smi.gz", "ZINC, in wengong-jin/icml18-jtnn"),
    "listeria_alleles": ("science/listeria_alleles.tsv.gz", "ReporTree's examples"),
    "listeria_partitions": ("science/listeria_partitions.tsv", "ReporTree's examples"),
}


def folder() -> Path:
    return Path(os.environ.get("METRICCLUST_DATA") or Path(__file__).with_name("downloads"))


def present(name: str) -> bool:
    """Whether the set is on disk already."""
    return _place(name).exists()


def path(name: str) -> Path:
    """The set's file, downloaded first if it is a UCI set that is not on disk."""
    place = _place(name)
    if not place.exists():
        if name not in uci.SOURCES:
            raise FileNotFoundError(
                f"{place} is missing. It comes from {FILES[name][1]}; put it there, "
                "or set METRICCLUST_DATA to the folder that has it"
            )
        uci.download(name, place)
    return place


def lines(name: str, limit: int | None = None) -> list[str]:
    """The first `limit` lines, without their endings."""
    with _open(name) as file:
        return [line.rstrip("\r\n") for line in islice(file, limit)]


def table(name: str, limit: int | None = None) -> list[Row]:
    """The first `limit` rows of a CSV or TSV file, as text: `row["family"]` or `row[1]`."""
    cells = _cells(name, limit)
    return list(map(row_type(tuple(next(cells))), cells))


def records(name: str, limit: int | None = None) -> tuple[list[Row], list[str]]:
    """Rows without the last column, and that column's classes. Numbers are parsed; `?` is None."""
    cells = _cells(name, limit)
    row = row_type(tuple(next(cells)[:-1]))
    values = _Parsed()
    rows, classes = [], []
    for *features, label in cells:
        rows.append(row(map(values.__getitem__, features)))
        classes.append(label)
    return rows, classes


def vectors(name: str, limit: int | None = None) -> tuple[np.ndarray, list[str]]:
    """`records` as a matrix of floats, for the sets that hold only numbers."""
    rows, classes = records(name, limit)
    return np.array(rows, np.float64), classes


class _Parsed(dict[str, Any]):
    """Each spelling is parsed once, so that equal cells share one object."""

    def __missing__(self, text: str) -> Any:
        try:
            self[text] = float(text) if "." in text else int(text)
        except ValueError:
            self[text] = None if text == "?" else text
        return self[text]


def _place(name: str) -> Path:
    if name not in FILES:
        raise KeyError(f"there is no data set {name!r}; choose from {', '.join(FILES)}")
    return folder() / FILES[name][0]


def _open(name: str) -> TextIO:
    file = path(name)
    opener: Any = gzip.open if file.suffix == ".gz" else open
    return opener(file, "rt", encoding="utf-8", errors="backslashreplace", newline="\n")


def _cells(name: str, limit: int | None) -> Iterator[list[str]]:
    """The header, then the rows."""
    with _open(name) as file:
        reader = csv.reader(file, delimiter="\t" if ".tsv" in _place(name).suffixes else ",")
        yield next(reader)
        yield from islice(reader, limit)

"""Downloading the UCI sets, each as a CSV file with a header and the class in the last column."""

import gzip
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

HOME = "https://archive.ics.uci.edu/ml/machine-learning-databases"


class Source(NamedTuple):
    files: tuple[str, ...]
    rows: int
    columns: str
    class_first: bool = False


def _numbered(prefix: str, count: int) -> str:
    return " ".join(f"{prefix}{k}" for k in range(1, count + 1))


SOURCES = {
    "pendigits": Source(("pendigits/pendigits.tra",), 7_494, _numbered("x", 16)),
    "letter": Source(
        ("letter-recognition/letter-recognition.data",),
        20_000,
        """x.box y.box width high onpix x.bar y.bar x2bar y2bar xybar x2ybr xy2br x.ege xegvy
        y.ege yegvx""",
        class_first=True,
    ),
    "shuttle": Source(
        ("statlog/shuttle/shuttle.trn.Z", "statlog/shuttle/shuttle.tst"), 58_000, _numbered("x", 9)
    ),
    "mushroom": Source(
        ("mushroom/agaricus-lepiota.data",),
        8_124,
        """cap-shape cap-surface cap-color bruises odor gill-attachment gill-spacing gill-size
        gill-color stalk-shape stalk-root stalk-surface-above-ring stalk-surface-below-ring
        stalk-color-above-ring stalk-color-below-ring veil-type veil-color ring-number ring-type
        spore-print-color population habitat""",
        class_first=True,
    ),
    "votes": Source(
        ("voting-records/house-votes-84.data",), 435, _numbered("V", 16), class_first=True
    ),
    "kdd99": Source(
        ("kddcup99-mld/kddcup.data_10_percent.gz",),
        494_021,
        """duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
        num_failed_logins logged_in num_compromised root_shell su_attempted num_root
        num_file_creations num_shells num_access_files num_outbound_cmds is_host_login
        is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate
        same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
        dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate
        dst_host_srv_diff_host_rate dst_host_serror_rate dst_host_srv_serror_rate
        dst_host_rerror_rate dst_host_srv_rerror_rate""",
    ),
}


def download(name: str, target: Path) -> None:
    """Write the set to `target`, or nothing if what arrives has the wrong shape."""
    source = SOURCES[name]
    header = [*source.columns.split(), "class"]
    lines = [",".join(header)]
    for file in source.files:
        for line in filter(str.strip, _fetch(f"{HOME}/{file}").splitlines()):
            # KDD Cup lines end in a full stop; Shuttle's cells are parted by spaces.
            cells = line.rstrip(".").replace(",", " ").split()
            if len(cells) != len(header):
                raise OSError(f"{HOME}/{file} has a row of {len(cells)} cells, not {len(header)}")
            lines.append(",".join(cells[1:] + cells[:1] if source.class_first else cells))
    if len(lines) - 1 != source.rows:
        raise OSError(f"{name} at {HOME} has {len(lines) - 1:,} rows, not {source.rows:,}")
    data = "".join(f"{line}\n" for line in lines).encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    partial.write_bytes(gzip.compress(data) if target.suffix == ".gz" else data)
    partial.replace(target)


def _fetch(url: str) -> str:
    print(f"downloading {url}", file=sys.stderr)
    try:
        with urlopen(url, timeout=60) as response:
            data = response.read()
    except OSError as error:
        hint = "set METRICCLUST_DATA to a folder that has the set"
        raise OSError(f"cannot download {url} ({error}); {hint}") from error
    if url.endswith(".gz"):
        data = gzip.decompress(data)
    elif url.endswith(".Z"):
        import ncompress

        data = ncompress.decompress(data)
    return data.decode()

"""Rewrite the table of common runs of letters, against which `hunt` measures a keyword.

METRICCLUST_DATA=... python -m scripts.common_grams
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from datasets import public
from metricclust.metrics.dns import families

HEAD = """\
# Of 10,000 domains in the Tranco list of 2025-01-15, how many contain each run of letters.
# scripts/common_grams.py writes this file.
"""


def main() -> None:
    labels = [name.partition(".")[0] for name in public.lines("tranco_1m")]
    codes, counts = np.unique(families.grams(labels)[0], return_counts=True)
    common, by_share = counts * families.ONE_IN > len(labels), defaultdict(list)
    for code, count in zip(codes[common].tolist(), counts[common].tolist(), strict=True):
        by_share[round(10_000 * count / len(labels))].append(families.spelled(code))
    rows = (f"{share} {' '.join(by_share[share])}\n" for share in sorted(by_share, reverse=True))
    Path(families.__file__).with_name("grams.txt").write_text(HEAD + "".join(rows))


if __name__ == "__main__":
    main()

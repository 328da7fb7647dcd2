"""How well `gower` groups labelled tables with no k given, for a table in docs/quality.md.

METRICCLUST_DATA=... python -m benchmarks.quality_choice
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import metricclust as mc
from benchmarks import pages

TABLES = ["votes", "soybean", "dermatology", "heart_c", "zoo", "mushroom", "pendigits", "letter"]
ROWS = 1000
METHODS: dict[str, dict[str, Any]] = {
    "height 0.15": {"height": 0.15},
    "default": {},
    "`auto`": {"n_clusters": "auto"},
    "`auto`, refined": {"n_clusters": "auto", "refine": True},
}


def main() -> None:
    table, scores = [], []
    for name in TABLES:
        frame = pd.read_csv(
            Path(os.environ["METRICCLUST_DATA"], "uci", f"{name}.csv"), na_values="?"
        )
        frame = frame.sample(min(len(frame), ROWS), random_state=0)
        classes = frame.pop("class" if "class" in frame else frame.columns[-1])
        results = [mc.cluster(frame, "gower", **options) for options in METHODS.values()]
        scores.append([adjusted_rand_score(classes, result.labels) for result in results])
        cells = (f"{s:.2f} ({r.n_clusters})" for s, r in zip(scores[-1], results, strict=True))
        table.append([name, str(classes.nunique()), *cells])
    table.append(["mean", "", *(f"{score:.2f}" for score in np.mean(scores, axis=0))])
    pages.write("quality.md", "choice", pages.table(["set", "classes", *METHODS], table))


if __name__ == "__main__":
    main()

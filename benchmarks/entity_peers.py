"""Splink and string_grouper on one table, with no labels and the same set-up for every table.

PYTHON benchmarks/entity_peers.py splink|string_grouper FILE.csv

It prints a cluster for each row as JSON. It imports nothing of this project, as the two need an
older pandas and so an environment of their own.
"""

import contextlib
import json
import sys

import pandas as pd


def by_splink(frame: pd.DataFrame) -> list[int]:
    """Jaro-Winkler levels and term frequencies for each column; blocks on each varied column."""
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    varied = sorted(frame, key=lambda name: -frame[name].nunique())
    blocked = [(name,) for name in varied if frame[name].nunique() > len(frame) / 50]
    if len(frame) > 50_000:  # Those blocks would then hold too many pairs.
        blocked = [(varied[0],), (varied[1],), *zip(varied[2::2], varied[3::2], strict=False)]
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=[
            compare.JaroWinklerAtThresholds(name).configure(term_frequency_adjustments=True)
            for name in frame
        ],
        blocking_rules_to_generate_predictions=[block_on(*names) for names in blocked],
    )
    table = DuckDBAPI().register(frame.assign(unique_id=range(len(frame))))
    linker = Linker(table, settings)
    training = linker.training
    training.estimate_probability_two_random_records_match([block_on(*varied[:2])], recall=0.5)
    training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for name in varied[:2]:
        training.estimate_parameters_using_expectation_maximisation(block_on(name))
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9)
    return found.as_pandas_dataframe().sort_values("unique_id")["cluster_id"].tolist()


def by_string_grouper(frame: pd.DataFrame) -> list[int]:
    """Its defaults, on the joined columns."""
    from string_grouper import group_similar_strings

    return group_similar_strings(frame.fillna("").agg(" ".join, axis=1)).iloc[:, 0].tolist()


if __name__ == "__main__":
    peer, path = sys.argv[1:]
    rows = pd.read_csv(path, dtype=str).drop(columns=["entity", "id"], errors="ignore")
    rows = rows.apply(lambda column: column.str.strip().str.lower()).replace("", None)
    with contextlib.redirect_stdout(sys.stderr):
        labels = {"splink": by_splink, "string_grouper": by_string_grouper}[peer](rows)
    print(json.dumps(labels))

"""`Hamming(missing=...)`."""

import numpy as np
import pandas as pd
import pytest

import metricclust as mc
from metricclust.engine.distances import positions
from tests.examples import variants
from tests.metrics.test_contract import check_forms, fitted_space

RNG = np.random.default_rng(0)
CALLS = RNG.integers(1, 400, (4, 300))[RNG.integers(0, 4, 40)]
CALLS = np.where(RNG.random(CALLS.shape) < 0.03, RNG.integers(0, 2, CALLS.shape), CALLS)
FRAME = pd.DataFrame(CALLS).add_prefix("locus")
APART = ((CALLS[:, None] != CALLS) & (CALLS[:, None] > 0) & (CALLS > 0)).sum(axis=2)


@pytest.mark.parametrize(
    ("items", "options"),
    [
        (CALLS, {"missing": 0}),
        (CALLS.astype(float), {"missing": "0"}),
        (FRAME.astype(str), {"missing": 0}),
        (FRAME.replace(0, np.nan), {"missing": np.nan}),
        (FRAME.astype(str).replace("0", "LNF"), {"missing": ["-", "LNF"]}),
        (FRAME, {"missing": 0, "weights": {"locus0": 1}}),
    ],
)
def test_missing_calls_are_skipped(items, options):
    metric = mc.metrics.Hamming(**options)
    space = fitted_space(metric, mc.cluster(items, metric, height=0).items, 30)
    assert np.array_equal(space.block(positions(40), positions(40)), APART)
    assert not space.metric.triangle
    check_forms(space, [0, 9])


def test_strings_of_any_length():
    metric = mc.metrics.Hamming(missing=["N", "-"])
    assert (metric("ACGT", "ANC-"), metric(b"AC", b"ANNT"), metric("AN", "AC")) == (1, 1, 0)
    texts = ["A" + text for text in variants(80, length=(0, 9), alphabet="ACN-")]
    check_forms(fitted_space(metric, texts, 50), [0, 2])


def test_records_of_many_rare_fields():
    records = [{"a": at % 3, f"rare{at}": 1, f"rare{at + 1}": 2} for at in range(300)]
    space = fitted_space(mc.metrics.Hamming(missing=0), records, 300)
    assert space.metric.sparse
    assert space.block(positions(1, 1), positions(4)).tolist() == [[1, 0, 2, 0]]
    check_forms(space, [0])


def test_items_with_few_calls_are_counted_and_those_with_none_refused():
    metric = mc.metrics.Hamming(missing=0)
    assert "in 2 items" in mc.cluster([[1, 0], [1, 0], [2, 2]], metric, height=0).metric.notes()[0]
    with pytest.raises(mc.ItemError, match=r"position 1.*only missing values"):
        mc.cluster([[1, 2], [0, None]], metric, height=0)


def test_a_model_keeps_the_option(run, write):
    write("in.tsv", "sample\ta\tb\tc\nx\t1\t2\t3\ny\t1\t0\t\nz\t2\t2\t3\n")
    done = run("cluster in.tsv -m hamming --missing 0 --id sample --height 0 --save m --output -")
    assert done.column("cluster") == ["0", "0", "1"]
    assert mc.load("m").predict(pd.DataFrame({"a": [2], "b": [0], "c": [3]})).tolist() == [1]
    assert "hamming" in run("cluster in.tsv -m gower --missing 0").error

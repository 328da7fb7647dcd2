import numpy as np

from metricclust.report import sample


def test_small_clusters_stay_whole_and_large_ones_are_sampled_evenly(monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 1000)
    labels = np.random.default_rng(0).choice(3, 20_000, p=[0.7, 0.295, 0.005])
    halves = sample.Sample(), sample.Sample()
    for start in range(0, len(labels), 500):
        rows = range(start, start + 500)
        halves[start >= 10_000].add(rows, labels[rows], [2] * 500)
    halves[0].absorb(halves[1])
    kept = {label: rows for label, rows, _ in halves[0].clusters()}
    assert sorted(kept[2]) == np.flatnonzero(labels == 2).tolist()
    assert len(kept[0]) == len(kept[1]) == (1000 - len(kept[2])) // 2
    assert set(labels[kept[0]]) == {0}
    assert np.histogram(kept[0], 4, (0, len(labels)))[0].min() > 80

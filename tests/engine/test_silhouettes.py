import random

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

import metricclust as mc
from metricclust.engine.model import silhouettes
from metricclust.engine.model.keywords import keywords
from metricclust.estimator import LeaderAverageLink


def blobs(k, each=20):
    truth = np.repeat(np.arange(k), each)
    return 20 * np.eye(12)[truth] + np.random.default_rng(0).normal(size=(k * each, 12)), truth


def survey(k, n=300):
    rng, answers = random.Random(1), ["red", "green", "blue", "grey"]
    groups = [[rng.choice(answers) for _ in range(30)] for _ in range(k)]
    rows = [
        [a if rng.random() < 0.75 else rng.choice(answers) for a in groups[i % k]] for i in range(n)
    ]
    return pd.DataFrame(rows).add_prefix("q"), np.arange(n) % k


@pytest.mark.parametrize("batch", [500, 1 << 22])
@pytest.mark.parametrize("options", [{}, {"radius": 1.5}, {"min_size": 12}])
def test_silhouettes_are_scikit_learns(options, batch, monkeypatch):
    monkeypatch.setattr(silhouettes, "_BATCH", batch)
    rng = np.random.default_rng(0)
    points, weights = rng.integers(0, 12, (90, 2)).astype(float), rng.integers(1, 4, 90)
    result = mc.cluster(points, "manhattan", height=4, weights=weights, **options)
    found, labels = np.repeat(result.silhouettes(), weights), np.repeat(result.labels, weights)
    kept = labels >= 0
    assert kept.all() != ("min_size" in options)
    copies = np.repeat(points, weights, axis=0)[kept]
    assert found[kept] == pytest.approx(silhouette_samples(copies, labels[kept], metric="l1"))
    assert np.isnan(found[~kept]).all()


def test_silhouettes_of_files_and_matrices(tmp_path):
    words = ["color", "colour", "color", "shade", "shades", "tint"]
    (tmp_path / "words.txt").write_text("\n".join(words))
    result = mc.cluster(mc.read(tmp_path / "words.txt"), "edit", height=1)
    matrix = [[result.metric(a, b) for a in words] for b in words]
    expected = silhouette_samples(matrix, result.labels, metric="precomputed")
    assert result.silhouettes() == pytest.approx(expected)
    assert mc.cluster(matrix, "precomputed", height=1).silhouettes() == pytest.approx(expected)
    with pytest.raises(mc.InputError, match="at least 2 clusters"):
        mc.cluster(words, "edit", n_clusters=1).silhouettes()


def test_the_summary_judges_a_chosen_height_with_the_distances_that_chose_it():
    points, truth = blobs(3)
    result = mc.cluster(squareform(pdist(points)), "precomputed")
    assert f"Mean silhouette {silhouette_score(points, truth):.2f}\n" in result.summary()
    assert "silhouette" not in result.cut(height=1).summary()
    noise = np.random.default_rng(0).random((250, 30))
    slow = mc.cluster(noise.tolist(), lambda a, b: max(map(abs, map(float.__sub__, a, b))))
    assert "sample of 200 distinct items: the data show no clear groups" in slow.summary()


def test_rare_lists_the_item_between_two_groups():
    result = mc.cluster([[x] for x in (0, 1, 2, 3, 11, 20, 21, 22, 23)], "euclidean", n_clusters=2)
    (worst,) = result.rare().misfits
    assert worst.silhouette == pytest.approx(result.silhouettes()[4])
    assert "Worst fits" in repr(result.rare())


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize(("data", "metric"), [(blobs, "euclidean"), (survey, "gower")])
@pytest.mark.parametrize("k", [2, 9])
def test_auto_finds_planted_groups(k, data, metric, refine):
    items, truth = data(k)
    result = mc.cluster(items, metric, n_clusters="auto", refine=refine)
    assert adjusted_rand_score(truth, result.labels) == 1
    assert result.scores[k] == pytest.approx(result.silhouettes().mean())


def test_auto_finds_many_small_groups():
    points = [[100 * group + at] for group in range(80) for at in range(4)]
    assert mc.cluster(points, "euclidean", n_clusters="auto").n_clusters == 80


@pytest.mark.parametrize("refine", [False, True])
def test_auto_is_saved_and_chooses_again(refine, tmp_path):
    points, options = blobs(4)[0], {"n_clusters": "auto", "refine": refine}
    result = mc.cluster(points[:60], "euclidean", **options)
    result.save(tmp_path / "a.model")
    loaded = mc.load(tmp_path / "a.model")
    assert loaded.scores == result.scores
    assert "at 3 (chosen)" in loaded.summary()
    assert loaded.update(points[60:]).n_clusters == 4
    assert mc.cluster(points, "euclidean", height=1).cut(**options).n_clusters == 4
    assert LeaderAverageLink(**options).fit(points).n_clusters_ == 4


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("n", range(4))
def test_auto_takes_few_items(n, refine):
    result = mc.cluster(["a", "ab", "xyzw"][:n], "edit", n_clusters="auto", refine=refine)
    assert result.n_clusters == min(n, 2)


def test_gower_cuts_higher_where_its_height_leaves_most_rows_alone():
    frame, truth = survey(3)
    assert adjusted_rand_score(truth, (result := mc.cluster(frame, "gower")).labels) == 1
    assert (mc.cluster(frame, "gower", height=result.height).labels == result.labels).all()
    assert result.update(frame[:5]).n_clusters == 3
    assert mc.cluster(frame, "gower", height=0.15).n_clusters > 200


def test_a_broad_cluster_is_described_by_its_words():
    texts = [
        "invoice is overdue",
        "pay the overdue invoice",
        "your invoice is late",
        "0 1 2 3 4 5 6 7",
    ]
    result = mc.cluster([*texts, "####"], "edit", n_clusters=1)
    assert result.patterns[0].startswith("<*> (often with invoice, ")


def test_keywords_are_rare_elsewhere_and_may_be_parts_of_words():
    assert keywords(["the red fox", "the red hen"], ["the owl", "the elk"]) == ["red"]
    assert keywords(["mywallet1", "xwalletz", "wallets"], ["bank", "shop"]) == ["wallet"]

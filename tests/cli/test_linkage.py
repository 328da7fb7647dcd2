import pytest

import metricclust as mc


@pytest.mark.parametrize(("linkage", "clusters"), [("single", 1), ("complete", 3)])
def test_the_linkage_is_used_shown_and_saved(run, write, linkage, clusters):
    write("words.txt", "cold\ncord\ncard\nward\nwarm\n")
    found = run(f"cluster words.txt -m edit --height 1 --linkage {linkage} --save words.model")
    assert f"{linkage} link, height 1" in found.out
    model = mc.load("words.model")
    assert (model.linkage, model.n_clusters) == (linkage, clusters)

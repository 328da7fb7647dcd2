"""What the commands write of rows and vectors."""

import numpy as np
import pytest

import metricclust as mc


@pytest.mark.parametrize("step", [1, -1])
def test_a_representative_of_a_wide_table_goes_by_its_id(tmp_path, step):
    starts = {"d": "2,1", "c": "1,1", "b": "1,1", "a": "1,2", "e": "7,7"}
    rows = [f"{name},{start}" + ",5" * 398 for name, start in starts.items()][::step]
    header = ",".join(["sample", *(f"locus{at}" for at in range(400))])
    (tmp_path / "calls.csv").write_text("\n".join([header, *rows]))
    result = mc.cluster(mc.read(tmp_path / "calls.csv", id="sample"), "hamming", height=1.7)
    frame = result.to_frame().sort_values("sample")
    assert frame["representative"].tolist() == [*"bbbbe"]
    assert frame["pattern"].str.len().max() <= 1000 < len(result.patterns[0])


def test_show_numbers_the_rows_of_a_matrix(tmp_path):
    np.save(tmp_path / "rows.npy", [[1, 0], [0, 1], [2, 0]])
    result = mc.cluster(mc.read(tmp_path / "rows.npy"), "cosine", height=0.1)
    assert [line.text for line in mc.show(result, cluster=0)] == ["1\t1, 0", "3\t2, 0"]

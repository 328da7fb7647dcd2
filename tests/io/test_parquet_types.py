import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metricclust as mc


@pytest.mark.parametrize(
    ("first", "second", "value", "written"),
    [
        ("int32", "int64", 2**62 + 1, "int64"),
        ("uint8", "uint64", 2**64 - 1, "uint64"),
        ("int32", "float32", 0.5, "double"),
        ("int64", "double", 0.5, "string"),  # No number holds every value of both.
        ("int8", "uint64", 2**64 - 1, "string"),
    ],
)
def test_files_with_different_numbers_give_a_type_that_holds_both(
    tmp_path, first, second, value, written
):
    paths = [tmp_path / name for name in ("a.parquet", "b.parquet", "out.parquet")]
    for path, kind, cell in zip(paths, (first, second), (7, value), strict=False):
        pq.write_table(pa.table({"name": ["x"], "n": pa.array([cell], kind)}), path)
    mc.cluster(mc.read(paths[:2], columns="name"), "edit", height=1).write(paths[2])
    column = pq.read_table(paths[2])["n"]
    assert str(column.type) == written
    assert list(map(str, column.to_pylist()))[1] == str(value)

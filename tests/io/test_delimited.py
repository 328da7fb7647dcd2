import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metricclust._core.texts import Coded
from metricclust.io.cells import text, visible
from metricclust.io.writers.delimited import Delimited, guard, quote

LETTERS = "a1e.\0\"',;\t\r\n -+=@＝\x1f\x85\u1680\u2003\u3000é\udcf7"
TEXTS = st.lists(st.sampled_from(LETTERS), max_size=4).map("".join)
CELLS = st.one_of(TEXTS, st.none(), st.floats(), st.integers(), st.booleans())


@pytest.mark.parametrize("separator", ",\t")
@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.lists(st.tuples(TEXTS, CELLS, st.integers(-(2**63), 2**63 - 1)), min_size=1, max_size=6))
def test_columns_are_written_as_their_cells_would_be_one_by_one(separator, rows):
    words, mixed, numbers = map(list, zip(*rows, strict=True))
    codes = np.arange(len(rows))[::-1] - 1
    columns = [range(8, 8 + len(rows)), words, mixed, Coded(words, codes)]
    columns.append(Coded(np.array(numbers), np.arange(len(rows))))
    writer = Delimited(file := io.BytesIO(), dict.fromkeys("abcde", frozenset()), separator)
    writer.write(columns)
    lines = [
        separator.join(quote(guard(text(cell)), writer.special) for cell in row) + "\n"
        for row in ["abcde", *zip(*columns, strict=True)]
    ]
    assert file.getvalue() == visible("".join(lines)).encode()

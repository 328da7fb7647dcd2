"""A column that names each of its values once."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np


@attrs.frozen(eq=False, slots=False)
class Coded(Sequence[Any]):
    """For each row, the place of its cell among `values`; -1 is for None."""

    #: A list, or an array of whole numbers.
    values: Sequence[Any] | np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Coded":
        return cells if isinstance(cells, Coded) else cls(cells, np.arange(len(cells)))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Coded(self.values, self.codes[at])
        return self._cells[self.codes[at]]

    def __iter__(self) -> Iterator[Any]:
        return map(self._cells.__getitem__, self.codes.tolist())

    @cached_property
    def _cells(self) -> list[Any]:
        values = self.values
        return [*(values.tolist() if isinstance(values, np.ndarray) else values), None]

    def take(self, rows: np.ndarray) -> "Coded":
        """These rows, where -1 gives None."""
        return Coded(self.values, np.append(self.codes, -1)[rows])

"""Array types, and growing an array."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]

Element = TypeVar("Element", bound=np.generic)


def grown(array: NDArray[Element], rows: int, fill: Any = 0) -> NDArray[Element]:
    """`array` with at least `rows` rows. It doubles, so repeated growth costs linear time."""
    if rows <= len(array):
        return array
    larger = np.full((max(rows, 2 * len(array)), *array.shape[1:]), fill, array.dtype)
    larger[: len(array)] = array
    return larger

"""What can be seen from a cell of a grid."""

import numpy as np
from scipy import ndimage

from structrl.core.arrays import Flags, Ints

_BITS = np.array([[1, 2, 4], [8, 0, 16], [32, 64, 128]])


def surroundings(open_cells: Flags) -> Ints:
    """For each open cell, one bit for each of the eight cells around it that is open."""
    seen: Ints = ndimage.correlate(open_cells.astype(np.int64), _BITS, mode="constant")[open_cells]
    return seen

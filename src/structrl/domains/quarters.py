"""A grid quartered again and again."""

from structrl.core.arrays import Ints
from structrl.domains.grid import GridWorld


def quartered_levels(grid: GridWorld) -> list[Ints]:
    """Each state's square at each level: from the four quarters down to squares of two by two."""
    rows, columns = (
        each.astype(int) - each.min() for each in (grid.cells.rows, grid.cells.columns)
    )
    bits = int(max(rows.max(), columns.max())).bit_length()
    return [((rows >> shift) << bits) + (columns >> shift) for shift in range(bits - 1, 0, -1)]

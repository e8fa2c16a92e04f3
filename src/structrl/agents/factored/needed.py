"""Which of a table's parents its counts really depend on."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from scipy import special

from structrl.core.network import Network
from structrl.core.parents import Columns

SIGNIFICANCE = 1e-5


def needed_parents(
    network: Network, table: int, is_number: bool, variable: int | None = None
) -> Columns:
    """The parents that are left after dropping each that makes no significant difference.

    With `variable`, only that member of the table's group is looked at. Where no row has shown two
    results, a parent is kept exactly if dropping it would make one.
    """
    parents, first = network.parents_of(table), network.first_row[table]
    seen = np.flatnonzero(network.totals[first : network.first_row[table + 1]])
    if not (parents and len(seen)):
        return ()
    codes = np.column_stack(np.unravel_index(seen, tuple(network.sizes[list(parents)])))
    rows = first + seen
    test = _Means(network, rows) if is_number else _Counts(network, rows, variable)
    kept = list(range(len(parents)))
    # Derived inputs come last and are the simplest explanation, so they are the last to go.
    for position in range(len(parents)):
        fewer = [each for each in kept if each != position]
        if not test.differs(_cells(codes[:, kept]), _cells(codes[:, fewer])):
            kept = fewer
    return tuple(parents[position] for position in kept)


def _cells(codes: Any) -> Any:
    """For each row, the number of its combination of values."""
    return np.unique(codes, axis=0, return_inverse=True)[1].reshape(-1)


class _Counts:
    """The G-test."""

    def __init__(self, network: Network, rows: Any, variable: int | None) -> None:
        step, size = 1, 2**62
        if variable is not None:
            step, size = int(network.steps[variable]), int(network.sizes[variable])
        self.entries = [
            (index, outcome // step % size, count)
            for index, row in enumerate(rows)
            for outcome, count in network.outcomes_of(row).items()
        ]

    def differs(self, fine: Any, coarse: Any) -> bool:
        pooled: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for index, outcome, count in self.entries:
            pooled[coarse[index]][outcome] += int(count)
        splits = np.bincount(np.unique(np.column_stack([coarse, fine]), axis=0)[:, 0]) - 1
        freedom = sum(splits[cell] * (len(counts) - 1) for cell, counts in pooled.items())
        remaining = self._entropy(fine)
        if not freedom or remaining < 1e-6:
            return bool(freedom)
        return bool(special.chdtrc(freedom, 2 * (self._entropy(coarse) - remaining)) < SIGNIFICANCE)

    def _entropy(self, cells: Any) -> float:
        joint: Counter[tuple[int, int]] = Counter()
        totals: Counter[int] = Counter()
        for index, outcome, count in self.entries:
            joint[cells[index], outcome] += int(count)
            totals[cells[index]] += int(count)
        return float(sum(n * np.log(totals[cell] / n) for (cell, _), n in joint.items()))


class _Means:
    """The F-test."""

    def __init__(self, network: Network, rows: Any) -> None:
        self.totals, self.sums = network.totals[rows], network.sums[rows]
        self.squares = float(network.squares[rows].sum())

    def differs(self, fine: Any, coarse: Any) -> bool:
        remaining, rounding = self._residual(fine), 1e-10 * self.squares
        gain, freedom = self._residual(coarse) - remaining, fine.max() - coarse.max()
        if gain <= rounding or remaining <= rounding:
            return gain > rounding
        spare = self.totals.sum() - fine.max() - 1
        ratio = gain / freedom / (remaining / spare)
        return bool(special.fdtrc(freedom, spare, ratio) < SIGNIFICANCE)

    def _residual(self, cells: Any) -> float:
        sums, totals = np.bincount(cells, self.sums), np.bincount(cells, self.totals)
        return self.squares - float((sums**2 / totals).sum())

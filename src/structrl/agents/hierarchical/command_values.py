"""Values under commands that are only found while learning."""

import numpy as np

from structrl.agents.hierarchical.pieces import WORLD
from structrl.core.arrays import Floats, Ints, grown
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.schedules import Schedule

SEARCH = WORLD  # every piece's "search here", as a command to the level below
_EMPTY = 0


class CommandValues(Compiled):
    """A row of `width` values for each (subject, command) that has been learned about.

    Rows 0 and 1 stand for all others: 0 under a command to leave, 1 under the command to search.
    """

    alpha: Schedule
    steps: int
    count: int
    values: Floats  # (rows, width), like the next
    updates: Ints
    slots: Ints  # (a power of two, 2): a hash table of key and row, with linear probing

    def __init__(self, width: int, alpha: Schedule, search_value: float) -> None:
        self.alpha, self.steps, self.count = alpha, 0, 2
        self.values = np.array([[0.0] * width, [search_value] * width])
        self.updates, self.slots = np.zeros((2, width), np.int64), np.zeros((4, 2), np.int64)

    @inlined
    def _slot(self, key: int) -> int:
        mask = len(self.slots) - 1
        slot = ((key ^ (key >> 29)) * 0x2545F4914F6CDD1D >> 32) & mask
        while self.slots[slot, 0] != key and self.slots[slot, 0] != _EMPTY:
            slot = (slot + 1) & mask
        return slot

    @inlined
    def row(self, subject: int, command: int) -> int:
        """For reading only."""
        row = self.slots[self._slot((command << 32) + subject + 1), 1]
        return int(row) if row else int(command == SEARCH)

    @inlined
    def own_row(self, subject: int, command: int) -> int:
        row = self.row(subject, command)
        return row if row > 1 else self._add((command << 32) + subject + 1, row)

    @compiled
    def _add(self, key: int, like: int) -> int:
        if self.count == len(self.values):
            self._grow()
        row, slot = self.count, self._slot(key)
        self.count += 1
        self.slots[slot, 0], self.slots[slot, 1] = key, row
        for column in range(self.values.shape[1]):
            self.values[row, column] = self.values[like, column]
        return row

    def _grow(self) -> None:
        size = max(256, 2 * self.count)
        self.values, self.updates = grown(self.values, size), grown(self.updates, size)
        filled = self.slots[self.slots[:, 0] != _EMPTY]
        self.slots = np.zeros((4 * size, 2), np.int64)
        self._refill(filled)

    @compiled
    def _refill(self, filled: Ints) -> None:
        for entry in range(len(filled)):
            slot = self._slot(filled[entry, 0])
            self.slots[slot, 0], self.slots[slot, 1] = filled[entry, 0], filled[entry, 1]

    @inlined
    def move(self, row: int, column: int, target: float) -> None:
        rate = self.alpha.at(self.steps, self.updates[row, column])
        self.updates[row, column] += 1
        self.values[row, column] += rate * (target - self.values[row, column])

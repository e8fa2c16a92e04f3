"""Values under commands that are only found while learning."""

import numpy as np

from structrl.agents.hierarchical.pieces import SEARCH, SEAT
from structrl.core.arrays import Floats, Ints, grown
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.schedules import Schedule

BLOCK = 6  # rows: enough for a search and a square's neighbours, so one block mostly suffices
_NOBODY = -1


class CommandValues(Compiled):
    """A row of `width` values for each (subject, command) that has been learned about.

    A subject's rows lie in a chain of blocks, by the command's seat. Block 0 stands for all that
    is unlearned: its row 0 under the command to search, and its row 1 under any other.
    """

    alpha: Schedule
    steps: int
    n_blocks: int
    values: Floats  # (rows, width), like the next
    updates: Ints
    owners: Ints  # (rows,): the command, since a seat can pass to another
    first: Ints  # (subjects,), and the next (blocks,): a block, or 0
    following: Ints

    def __init__(self, width: int, alpha: Schedule, search_value: float) -> None:
        self.alpha, self.steps, self.n_blocks = alpha, 0, 1
        self.values, self.updates = np.zeros((BLOCK, width)), np.zeros((BLOCK, width), np.int64)
        self.values[0] = search_value
        self.owners = np.full(BLOCK, _NOBODY)
        self.first, self.following = np.zeros(0, np.int64), np.zeros(1, np.int64)

    @inlined
    def row(self, subject: int, command: int) -> int:
        """For reading only."""
        block, seat = self.first[subject] if subject < len(self.first) else 0, command & SEAT
        while seat >= BLOCK:
            block, seat = self.following[block], seat - BLOCK
        row = int(block * BLOCK + seat)
        return row if self.owners[np.uint64(row)] == command else int(command != SEARCH)

    @inlined
    def own_row(self, subject: int, command: int) -> int:
        row = self.row(subject, command)
        return row if row >= BLOCK else self._claim(subject, command, row)

    @compiled
    def _claim(self, subject: int, command: int, like: int) -> int:
        seat = command & SEAT
        blocks = self.n_blocks + seat // BLOCK + 1
        if blocks > len(self.following) or subject >= len(self.first):
            self._grow(blocks, subject)
        links, place = self.first, subject
        for _ in range(seat // BLOCK + 1):
            if not links[place]:
                links[place] = self.n_blocks
                self.n_blocks += 1
            links, place = self.following, links[place]
        row = place * BLOCK + seat % BLOCK
        self.owners[row] = command
        for column in range(self.values.shape[1]):
            self.values[row, column], self.updates[row, column] = self.values[like, column], 0
        return row

    def _grow(self, blocks: int, subject: int) -> None:
        self.first, self.following = (
            grown(self.first, subject + 64),
            grown(self.following, blocks + 64),
        )
        rows = BLOCK * len(self.following)
        self.values, self.updates = grown(self.values, rows), grown(self.updates, rows)
        self.owners = grown(self.owners, rows, _NOBODY)

    @inlined
    def move(self, row: int, column: int, target: float) -> None:
        entry = np.uint64(row), np.uint64(column)
        rate = self.alpha.at(self.steps, self.updates[entry])
        self.updates[entry] += 1
        self.values[entry] += rate * (target - self.values[entry])

"""The latest steps, from which new tables are filled."""

import numpy as np

from structrl.core.arrays import Indices, grown
from structrl.core.compiling import Compiled, inlined

KEPT_STEPS = 2**17


class History(Compiled):
    count: int
    steps: Indices  # (steps, 3): node, action, next node; the oldest is overwritten

    def __init__(self) -> None:
        self.count, self.steps = 0, np.zeros((1024, 3), np.int32)

    def _grow(self) -> None:
        self.steps = grown(self.steps, self.count + 1)

    @inlined
    def add(self, node: int, action: int, next_node: int) -> None:
        if self.count == len(self.steps) < KEPT_STEPS:
            self._grow()
        step = self.steps[self.count % KEPT_STEPS]
        step[0], step[1], step[2] = node, action, next_node
        self.count += 1

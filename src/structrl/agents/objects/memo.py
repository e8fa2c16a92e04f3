"""A dictionary of whole numbers that compiled code can read."""

import numpy as np

from structrl.core.arrays import Ints
from structrl.core.compiling import Compiled, compiled, inlined

MISSING = -1


class Memo(Compiled):
    """Open addressing. Keys are 0 or more."""

    size: int
    slots: Ints  # (a power of two, 2): key and value

    def __init__(self) -> None:
        self.size, self.slots = 0, np.full((1024, 2), MISSING, np.int64)

    @inlined
    def _slot(self, key: int) -> int:
        last = len(self.slots) - 1
        mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
        slot = int(np.int64(mixed >> np.uint64(34))) & last
        while self.slots[slot, 0] != key and self.slots[slot, 0] != MISSING:
            slot = (slot + 1) & last
        return slot

    @compiled
    def get(self, key: int) -> int:
        return int(self.slots[self._slot(key), 1])

    @compiled
    def put(self, key: int, value: int) -> None:
        slot = self._slot(key)
        self.size += int(self.slots[slot, 0] == MISSING)
        self.slots[slot, 0], self.slots[slot, 1] = key, value
        if 2 * self.size > len(self.slots):
            self._grow()

    def _grow(self) -> None:
        old, self.size = self.slots, 0
        self.slots = np.full((4 * len(old), 2), MISSING, np.int64)
        self._put_all(old)

    @compiled
    def _put_all(self, slots: Ints) -> None:
        for slot in range(len(slots)):
            if slots[slot, 0] != MISSING:
                self.put(slots[slot, 0], slots[slot, 1])

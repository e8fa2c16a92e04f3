"""A priority queue in which an item's priority can be raised."""

import numpy as np

from structrl.core.arrays import Floats, Indices
from structrl.core.compiling import Compiled, compiled, inlined


class PriorityQueue(Compiled):
    """A binary heap of the numbers below `capacity`, each at most once. Its root is at place 1."""

    size: int
    items: Indices  # by place, like the next
    priorities: Floats
    places: Indices  # by item; 0 if it is not queued

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self.items, self.priorities = np.zeros(capacity + 1, np.int32), np.zeros(capacity + 1)
        self.places = np.zeros(capacity, np.int32)

    @inlined
    def _put(self, place: int, item: int, priority: float) -> None:
        self.items[place], self.priorities[place], self.places[item] = item, priority, place

    @compiled
    def push(self, item: int, priority: float) -> None:
        """An item that is already queued keeps the higher of its priorities."""
        place = int(self.places[item])
        if place == 0:
            place = self.size = self.size + 1
        elif priority <= self.priorities[place]:
            return
        while place > 1 and self.priorities[place >> 1] < priority:
            self._put(place, self.items[place >> 1], self.priorities[place >> 1])
            place >>= 1
        self._put(place, item, priority)

    @compiled
    def pop(self) -> int:
        priorities, top = self.priorities, int(self.items[1])
        last, priority = self.items[self.size], priorities[self.size]
        size = self.size = self.size - 1
        place = 1
        while 2 * place <= size:
            # The place after the heap still holds `last`, so it is safe to compare.
            child = 2 * place + int(priorities[2 * place + 1] > priorities[2 * place])
            if priorities[child] <= priority:
                break
            self._put(place, self.items[child], priorities[child])
            place = child
        self._put(place, last, priority)
        self.places[top] = 0
        return top

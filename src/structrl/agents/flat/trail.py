"""The steps of the current episode."""

import numpy as np

from structrl.core.arrays import Floats, Indices, grown
from structrl.core.compiling import Compiled, inlined
from structrl.core.errors import whole


class Trail(Compiled):
    """Its owner learns from the steps and empties it when the episode ends or it is `full`."""

    window: int
    length: int
    states: Indices  # (room,), like the rest
    actions: Indices
    rewards: Floats
    next_states: Indices
    discounts: Floats  # 0 where the step terminated

    def __init__(self, window: int) -> None:
        self.window, self.length = whole("window", window, 1), 0
        self.states, self.actions, self.next_states = (np.zeros(64, np.int32) for _ in range(3))
        self.rewards, self.discounts = np.zeros(64), np.zeros(64)

    def _grow(self) -> None:
        for name in ("states", "actions", "rewards", "next_states", "discounts"):
            setattr(self, name, grown(getattr(self, name), self.length + 1))

    @inlined
    def add(self, state: int, action: int, reward: float, next_state: int, discount: float) -> None:
        step = self.length
        if step == len(self.states):
            self._grow()
        self.states[step], self.actions[step], self.rewards[step] = state, action, reward
        self.next_states[step], self.discounts[step] = next_state, discount
        self.length = step + 1

    @inlined
    def full(self) -> bool:
        return self.length == self.window

"""A fixed way of acting."""

from collections.abc import Callable
from typing import Any

import numpy as np

from structrl.core.arrays import Ints
from structrl.core.spaces import Space


class Policy:
    """Maps the user's states to the user's actions: `policy(state)`, or `policy.action(state)`.

    `choose` maps a state's number to an action's: an array, or a function where listing every
    state would cost too much.
    """

    def __init__(self, states: Space, actions: Space, choose: Ints | Callable[[int], int]) -> None:
        self.states, self.actions, self._choose = states, actions, choose

    def action(self, state: Any) -> Any:
        index = self.states.index(state)
        choose = self._choose
        return self.actions[int(choose(index) if callable(choose) else choose[index])]

    __call__ = __getitem__ = action

    def table(self) -> Ints:
        """The action's number for each state's number."""
        if callable(self._choose):
            return np.fromiter(map(self._choose, range(len(self.states))), np.int64)
        return self._choose

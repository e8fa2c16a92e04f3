"""A corridor at whose end you must recall what you saw at its start (Bakker, 2001)."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from structrl.core.errors import flag, whole
from structrl.core.worlds import Array, ArrayDomain

NORTH, SOUTH, EAST, WEST = range(4)
CUE = 0  # its position in the observation
SPARE_STEPS = 10
IDLE_REWARD = -0.05


class _World(NamedTuple):
    """A state is the paying arm (±1), the position, the arm taken, and whether the cue shows."""

    length: Array
    cue_sign: Array

    @property
    def n_draws(self) -> int:
        return 1

    def start(self, xp: Any, draws: Array) -> Array:
        return xp.asarray([xp.where(draws[0] < 0.5, 1, -1), 0, 0, 1], np.float32)

    def step(self, xp: Any, state: Array, action: Array, draws: Array) -> tuple[Any, Array, Array]:
        paying, position = state[0], state[1]
        moved = xp.clip(position + (action == EAST) - (action == WEST) * 1, 0, self.length)
        arm = (position == self.length) * ((action == NORTH) * 1 - (action == SOUTH) * 1)
        reward = xp.where(arm != 0, arm * paying, xp.where(moved > position, 0.0, IDLE_REWARD))
        return xp.asarray([paying, moved, arm, 0], np.float32), reward, arm != 0

    def observe(self, xp: Any, state: Array) -> Array:
        cue = self.cue_sign * state[0] * state[3]
        return xp.asarray([cue, state[1] == self.length, state[2]])

    def succeeded(self, xp: Any, state: Array) -> Array:
        return state[0] == state[2]


class TMaze(ArrayDomain):
    """Actions 0 to 3 go north, south, east and west. After `length` moves east, one arm pays 1 and
    the other −1. Any other move that does not advance costs 0.05.

    You observe the cue (1 for north and −1 for south, at the first step only), whether you are
    at the junction, and the arm taken. With `misleading` the cue points the wrong way, which shows
    whether a policy uses it.
    """

    gamma = 0.99
    observations = spaces.Box(*np.array([[-1, 0, -1], [1, 1, 1]], np.float32))
    controls = spaces.Discrete(4)

    def __init__(self, length: int = 10, *, misleading: bool = False) -> None:
        length = whole("length", length, 1, 10**5)
        self.max_steps = length + SPARE_STEPS
        sign = -1 if flag("misleading", misleading) else 1
        self.world = _World(np.float32(length), np.float32(sign))

"""Two targets, of which a hidden one pays (Frans et al., 2018)."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from structrl.core.errors import whole
from structrl.core.worlds import Array, ArrayDomain

# In units of 200, from the centre of the paper's square of side 400.
STRIDE, REACH = 20 / 200, 50 / 200
MOVES = STRIDE * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]], np.float32)


class _World(NamedTuple):
    """A state is the three positions, and whether the second target pays."""

    chance_of_second: Array

    @property
    def n_draws(self) -> int:
        return 5

    def start(self, xp: Any, draws: Array) -> tuple[Array, Array]:
        positions = xp.concatenate([xp.zeros(2, np.float32), 2 * draws[:4] - 1])
        return positions.reshape(3, 2), draws[4] < self.chance_of_second

    def step(self, xp: Any, state: Any, action: Array, draws: Array) -> tuple[Any, Array, Array]:
        positions, second = state
        state = xp.concatenate([positions[:1] + xp.asarray(MOVES)[action], positions[1:]]), second
        return state, self.succeeded(xp, state), False

    def observe(self, xp: Any, state: Any) -> Array:
        return state[0].ravel()

    def succeeded(self, xp: Any, state: Any) -> Array:
        (own, first, second), second_pays = state
        return xp.linalg.norm(own - xp.where(second_pays, second, first)) < REACH


class MovementBandits(ArrayDomain):
    """Each episode scatters two targets. Each of 50 steps near the paying one earns 1.

    You observe your position and theirs, and stay or move along an axis. A task is which `target`
    pays, 0 or 1. Without one this is the distribution of the two tasks, and as an ordinary domain
    it draws a task for each episode.
    """

    gamma = 0.95
    max_steps = 50
    max_reward = 1.0
    observations = spaces.Box(-math.inf, math.inf, (6,))
    controls = spaces.Discrete(len(MOVES))

    def __init__(self, target: int | None = None) -> None:
        self.world = _World(np.float32(0.5 if target is None else whole("target", target, 0, 1)))
        if target is None:
            self.draw_task, self.draw_tasks = _draw_task, _draw_tasks


def _draw_task(rng: np.random.Generator) -> MovementBandits:
    return MovementBandits(int(rng.integers(2)))


def _draw_tasks(rng: np.random.Generator, count: int) -> list[MovementBandits]:
    """As many of one task as of the other, in random order."""
    targets = (rng.permutation(count) + rng.integers(2)) % 2
    return [MovementBandits(int(target)) for target in targets]

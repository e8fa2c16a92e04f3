"""A finite domain's table as a world that JAX can step. Only the simulator sees it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.deep.senses import OneHot
from structrl.core.model import Model
from structrl.core.worlds import Array


class TableWorld(NamedTuple):
    offsets: Array  # (S·A + 1,), as in Model
    cumulative: Array
    next_states: Array
    rewards: Array
    terminated: Array
    available: Array  # (S, A)
    starts: Array  # (S,): running totals of the probabilities
    active: Array  # (S, variables): the inputs that are 1
    positions: Array  # of the inputs
    places: Array  # of the outcomes within a pair

    @property
    def n_draws(self) -> int:
        return 1

    def start(self, xp: Any, draws: Array) -> Array:
        return xp.searchsorted(self.starts, draws[0] * self.starts[-1], side="right")

    def step(self, xp: Any, state: Array, action: Array, draws: Array) -> tuple[Any, Array, Array]:
        pair = state * self.available.shape[1] + action
        first, last = self.offsets[pair], self.offsets[pair + 1] - 1
        passed = (first + self.places < last) & (self.cumulative[first + self.places] <= draws[0])
        outcome = first + passed.sum()
        return self.next_states[outcome], self.rewards[outcome], self.terminated[outcome]

    def observe(self, xp: Any, state: Array) -> Array:
        return (self.positions == self.active[state][:, None]).any(0)

    def succeeded(self, xp: Any, state: Array) -> Array:
        return xp.nan


def table_worlds(models: Sequence[Model], senses: OneHot) -> list[TableWorld]:
    """Padded to common sizes, powers of two, so that the tasks of a family share compiled code."""
    widest = _rounded_up(max(int(np.diff(model.offsets).max()) for model in models))
    outcomes = _rounded_up(max(len(model.rewards) for model in models))

    def padded(column: Array, dtype: type) -> Array:
        return np.pad(column.astype(dtype), (0, outcomes - len(column)))

    def world(model: Model) -> TableWorld:
        starts = np.bincount(model.start_states, model.start_probabilities, model.n_states)
        return TableWorld(
            model.offsets.astype(np.int32),
            padded(model.cumulative, np.float32),
            padded(model.next_states, np.int32),
            padded(model.rewards, np.float32),
            padded(model.terminated, bool),
            model.available,
            starts.cumsum().astype(np.float32),
            senses.active,
            np.arange(senses.inputs.shape[0], dtype=np.int32),
            np.arange(widest, dtype=np.int32),
        )

    return list(map(world, models))


def _rounded_up(size: int) -> int:
    return 1 << (size - 1).bit_length()

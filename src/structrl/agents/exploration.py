"""Exploration and step sizes, shared by the agents that learn action values."""

import math

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.errors import StructRLError
from structrl.core.rng import Rng
from structrl.core.schedules import Rate, Schedule, by_visits

DEFAULT_EPSILON = by_visits(0.3, 0.0, 15)
DEFAULT_ALPHA = by_visits(1.0, 0.0, 10)
_COLDEST = 1e-300


class Exploration(Compiled):
    """ε-greedy, or softmax if a temperature is given. Call `advance` once per step learned."""

    softmax: bool
    schedule: Schedule
    steps: int
    counting: bool
    visits: Ints
    weights: Floats

    def __init__(
        self, n_states: int, n_actions: int, epsilon: Rate | None, temperature: Rate | None = None
    ) -> None:
        self.softmax = temperature is not None
        if temperature is None:
            self.schedule = Schedule("epsilon", DEFAULT_EPSILON if epsilon is None else epsilon)
        elif epsilon is None:
            self.schedule = Schedule("temperature", temperature, math.inf, positive=True)
        else:
            raise StructRLError("Give epsilon (ε-greedy) or temperature (softmax), not both.")
        self.steps, self.counting = 0, self.schedule.counts_visits
        self.visits = np.zeros(n_states if self.counting else 0, np.int64)
        self.weights = np.zeros(n_actions)

    @inlined
    def rate(self, state: int) -> float:
        """The current ε or temperature."""
        return self.schedule.at(self.steps, self.visits[state] if self.counting else 0)

    @inlined
    def advance(self, state: int) -> None:
        self.steps += 1
        if self.counting:
            self.visits[state] += 1

    @inlined
    def choose(self, values: Floats, state: int, choices: Choices, rng: Rng) -> int:
        if self.softmax:
            return self._draw_softly(values, state, choices, rng)
        if rng.uniform() < self.rate(state):
            return choices.random(state, rng)
        return choices.best(values, state, rng)

    @compiled
    def _draw_softly(self, values: Floats, state: int, choices: Choices, rng: Rng) -> int:
        choices.softmax(values, state, max(self.rate(state), _COLDEST), self.weights)
        return rng.weighted(self.weights)


class StepSize(Compiled):
    """α for each update of a (state, action) pair."""

    schedule: Schedule
    steps: int
    counting: bool
    visits: Ints

    def __init__(
        self, n_states: int, n_actions: int, alpha: Rate | None, name: str = "alpha"
    ) -> None:
        self.schedule = Schedule(name, DEFAULT_ALPHA if alpha is None else alpha, positive=True)
        self.steps, self.counting = 0, self.schedule.counts_visits
        self.visits = np.zeros((n_states if self.counting else 0, n_actions), np.int64)

    @inlined
    def rate(self, state: int, action: int) -> float:
        return self.schedule.at(self.steps, self.visits[state, action] if self.counting else 0)

    @inlined
    def advance(self, state: int, action: int) -> None:
        self.steps += 1
        if self.counting:
            self.visits[state, action] += 1

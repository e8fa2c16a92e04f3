"""Collecting the experience from which options are discovered."""

from dataclasses import replace
from typing import Any

import numpy as np

from structrl.agents.counts import END, OutcomeCounts
from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.model import Model
from structrl.core.rng import Rng
from structrl.core.spaces import Space
from structrl.planning.discovery.found import Discovery
from structrl.planning.discovery.methods import METHODS

STEPS_PER_PAIR = 10  # the default budget


class Scout(Compiled):
    """Takes each state's least tried action, and counts where it leads."""

    steps: int
    counts: OutcomeCounts
    novelty: Floats  # (actions,), for working in

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.steps, self.counts = 0, OutcomeCounts(n_states, n_actions)
        self.novelty = np.zeros(n_actions)

    @compiled
    def choose(self, state: int, choices: Choices, rng: Rng) -> int:
        for action in range(len(self.novelty)):
            self.novelty[action] = -self.counts.visits[state, action]
        return choices.best(self.novelty, state, rng)

    @compiled
    def note(self, state: int, action: int, next_state: int, terminated: bool) -> None:
        self.steps += 1
        self.counts.add(state, action, 0.0, END if terminated else next_state, 1.0)

    def discover(
        self, states: Space, actions: Space, method: str, count: int, seed: int, **settings: Any
    ) -> Discovery:
        found = METHODS[method](self._model(states, actions), count, seed, **settings)
        return replace(found, steps=self.steps)

    def _model(self, states: Space, actions: Space) -> Model:
        """The frequencies seen, without rewards. A state has only the actions tried in it."""
        counts = self.counts
        offsets, order = _by_pair(counts.first.ravel(), counts.following, counts.n_outcomes)
        reached, tries = counts.successors[order], counts.visits.ravel().repeat(np.diff(offsets))
        ends = (reached == END) | ~counts.visits.any(axis=1)[reached]
        outcomes = np.maximum(reached, 0), counts.counts[order] / tries, np.zeros(len(order)), ends
        return Model(states, actions, offsets, *outcomes, np.zeros(0, np.int32), np.zeros(0))


@compiled
def _by_pair(first: Indices, following: Indices, size: int) -> tuple[Ints, Ints]:
    """Linked lists, laid end to end: where each begins, and their entries."""
    offsets, order, used = np.zeros(len(first) + 1, np.int64), np.zeros(size, np.int64), 0
    for pair in range(len(first)):
        outcome = first[pair]
        while outcome >= 0:
            order[used], outcome = outcome, following[outcome]
            used += 1
        offsets[pair + 1] = used
    return offsets, order


class Explorer(DiscreteAgent):
    """An agent that does nothing but scout."""

    name = "Discovery"

    scout: Scout

    def __init__(self, domain: Domain, *, seed: int = 0) -> None:
        super().__init__(domain, seed=seed)
        self.scout = Scout(len(self.states), self.n_actions)

    @compiled
    def choose(self, state: int) -> int:
        return self.scout.choose(state, self.choices, self.rng)

    @compiled
    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> None:
        self.scout.note(state, action, next_state, terminated)

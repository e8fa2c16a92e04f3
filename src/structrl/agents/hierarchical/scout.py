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
FORESIGHT = 0.9


class Scout(Compiled):
    """Counts where each action leads, and heads for the actions that it has tried least.

    After the nth try, novelty(s, a) = 1 / n + `FORESIGHT` · the mean of max novelty(s′, ·).
    """

    steps: int
    counts: OutcomeCounts
    novelty: Floats  # (states, actions)

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.steps, self.counts = 0, OutcomeCounts(n_states, n_actions)
        self.novelty = np.full((n_states, n_actions), 2 / (1 - FORESIGHT))

    @compiled
    def choose(self, state: int, choices: Choices, rng: Rng) -> int:
        return choices.best(self.novelty[state], state, rng)

    @compiled
    def note(
        self, state: int, action: int, next_state: int, terminated: bool, choices: Choices
    ) -> None:
        counts = self.counts
        self.steps += 1
        counts.add(state, action, 0.0, END if terminated else next_state, 1.0)
        outcome, ahead = counts.first[state, action], 0.0
        while outcome >= 0:
            reached = counts.successors[outcome]
            if reached != END:
                ahead += counts.counts[outcome] * choices.best_value(self.novelty[reached], reached)
            outcome = counts.following[outcome]
        self.novelty[state, action] = (1 + FORESIGHT * ahead) / counts.visits[state, action]

    def discover(
        self, states: Space, actions: Space, method: str, count: int, seed: int, **settings: Any
    ) -> Discovery:
        found = METHODS[method](self._model(states, actions), count, seed, **settings)
        return replace(found, steps=self.steps)

    def _model(self, states: Space, actions: Space) -> Model:
        """The frequencies seen, without rewards. A state has only the actions tried in it."""
        counts = self.counts
        offsets, order = _by_pair(counts.first.ravel(), counts.following, counts.n_outcomes)
        pairs = np.arange(counts.first.size).repeat(np.diff(offsets))
        ended = counts.successors[order] == END
        reached = np.where(ended, pairs // len(actions), counts.successors[order]).astype(np.int32)
        ended |= counts.visits.sum(axis=1)[reached] == 0  # Nothing is known beyond such a state.
        chances = counts.counts[order] / counts.visits.ravel()[pairs]
        outcomes = reached, chances, np.zeros(len(order)), ended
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
        self.scout.note(state, action, next_state, terminated, self.choices)

"""Policy search by finite differences (Kohl and Stone, 2004)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structrl.agents.flat.episodes import EpisodeLearner
from structrl.agents.flat.finite_differences import find_direction
from structrl.core.arrays import Floats, Indices
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.errors import number, whole

UNDRAWN = -1
WIDEST_GAP = 7.0  # in shifts. Further behind, an action is too rare for a shift to change a score.


class PolicySearch(EpisodeLearner):
    """Every `window` steps it tries a variant of θ, each entry moved by −`shift`, 0 or +`shift`.

    Told: the states and actions. The paper searches one short vector, as `search_parameters` does.
    A table is too long for that, so here each state's θ is a search of its own: its shifts are
    drawn when a trial first gets there, their score is the return from then on, and after
    `variants` scores it moves `step` shifts along `find_direction`. A long `window` scores whole
    episodes, as the paper does; the short default leans on V, and so copes with noise.
    """

    name = "policy-search"

    variants: int
    shift: float
    step: float
    groups: NDArray[np.int8]  # (states, actions): 0, 1 or 2 for this trial's −shift, 0 or +shift
    totals: Floats  # (states, actions, 3), like the next
    counts: Indices
    trials: Indices  # (states,), like the next
    first_scores: Floats  # Totals are relative to these, so that equal scores sum to exactly 0.

    def __init__(
        self,
        domain: Domain,
        *,
        variants: int = 15,
        shift: float = 1.0,
        step: float = 0.3,
        window: int = 10,
        **shared: Any,
    ) -> None:
        super().__init__(domain, window=window, **shared)
        self.variants = whole("variants", variants, 3, 2**31 - 1)
        self.shift = number("shift", shift, 0.0, above=True)
        self.step = number("step", step, 0.0, above=True)
        self.groups = np.full(self.q.shape, UNDRAWN, np.int8)
        self.totals = np.zeros((*self.q.shape, 3))
        self.counts = np.zeros((*self.q.shape, 3), np.int32)
        self.trials = np.zeros(len(self.states), np.int32)
        self.first_scores = np.zeros(len(self.states))

    @compiled
    def choose(self, state: int) -> int:
        groups, chances = self.groups[state], self.chances
        if groups[0] == UNDRAWN:
            for action in range(self.n_actions):
                groups[action] = self.rng.below(3)
        for action in range(self.n_actions):
            chances[action] = self.preferences[state, action] + self.shift * (groups[action] - 1)
        self.choices.softmax(chances, state, 1.0, chances)
        return self.rng.weighted(chances)

    @compiled
    def improve(self) -> None:
        for step in range(self.trail.length):
            if self.groups[self.trail.states[step], 0] != UNDRAWN:
                self._score(self.trail.states[step], self.trail.rewards[step])

    @compiled
    def _score(self, state: int, score: float) -> None:
        groups = self.groups[state]
        if self.trials[state] == 0:
            self.first_scores[state] = score
        for action in range(self.n_actions):
            if self.choices.has(state, action):
                self.totals[state, action, groups[action]] += score - self.first_scores[state]
                self.counts[state, action, groups[action]] += 1
        groups[0] = UNDRAWN
        self.trials[state] += 1
        if self.trials[state] == self.variants:
            self._move(state)

    @compiled
    def _move(self, state: int) -> None:
        preferences, direction = self.preferences[state], self.chances
        find_direction(self.totals[state], self.counts[state], direction)
        for action in range(self.n_actions):
            preferences[action] += self.step * self.shift * direction[action]
        floor = self.choices.best_value(preferences, state) - WIDEST_GAP * self.shift
        for action in range(self.n_actions):
            preferences[action] = max(floor, preferences[action])
            for group in range(3):
                self.totals[state, action, group], self.counts[state, action, group] = 0.0, 0
        self.trials[state] = 0

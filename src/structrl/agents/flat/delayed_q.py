"""Delayed Q-learning (Strehl, Li, Wiewiora, Langford and Littman, 2006)."""

import math

import numpy as np

from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import number, whole
from structrl.core.knowledge import Optimism
from structrl.core.outcome import discount_over
from structrl.planning.optimistic import FREE_STEP_DISCOUNT

FIRST_BATCH = 5
RELATIVE_BONUS = 1e-6


class DelayedQ(DiscreteAgent):
    """Greedy in an optimistic Q, which falls to U + ε₁ when the mean U of m targets is 2ε₁ below.

    Told: the states, the actions and the largest reward (with γ = 1, the best return).

    With `bonus` for ε₁ and `known_after` for m this is the paper's algorithm. By default ε₁ is a
    millionth of |Q|, which suits any scale of reward. Since Q never rises, a small fixed m makes
    each unlucky batch permanent. So by default a pair's m starts at 5 and doubles after a noisy
    batch that changes nothing, and ε₁ grows by the batch's standard error. With γ = 1 a step that
    pays nothing is discounted as in R-max's planner.
    """

    name = "delayed-q"

    bonus: float
    relative: bool  # whether ε₁ is `bonus` times |Q|
    adaptive: bool
    guessed_reward: float  # infinite where the largest reward is declared
    time: int
    last_change: int
    q: Floats  # (states, actions), like the rest
    batch_sizes: Ints
    batch_starts: Ints
    counts: Ints
    gaps: Floats  # the batch's sum of Q − target
    squared_gaps: Floats
    learning: Flags

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        known_after: int | None = None,
        bonus: float | None = None,
        max_reward: float | None = None,
        best_return: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.optimism = Optimism(domain, self.gamma, max_reward, best_return)
        self.told += [self.optimism.told] if self.optimism.told else []
        self.guessed_reward = 1.0 if self.optimism.guessed else math.inf
        self.relative, self.adaptive = bonus is None, known_after is None
        self.bonus = RELATIVE_BONUS if bonus is None else number("bonus", bonus, 0.0)
        batch = FIRST_BATCH if known_after is None else whole("known_after", known_after, 1)
        shape = len(self.states), self.n_actions
        self.time, self.last_change = 0, 0
        self.q, self.batch_sizes = np.full(shape, self.optimism.value), np.full(shape, batch)
        self.batch_starts, self.counts = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self.gaps, self.squared_gaps = np.zeros(shape), np.zeros(shape)
        self.learning = np.ones(shape, bool)

    @inlined
    def action_values(self, state: int) -> Floats:
        return self.q[state]  # type: ignore[no-any-return]

    @inlined
    def choose(self, state: int) -> int:
        return self.choices.best(self.q[state], state, self.rng)

    @inlined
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
        if reward >= self.guessed_reward:
            self._raise_optimism(reward)
        self.time += 1
        pair = state, action
        if self.batch_starts[pair] <= self.last_change:
            self.learning[pair] = True
        if not self.learning[pair]:
            return
        if self.counts[pair] == 0:
            self.batch_starts[pair] = self.time
        gap = self.q[pair] - reward
        if not terminated:
            best = self.choices.best_value(self.q[next_state], next_state)
            free = self.gamma == 1.0 and reward == 0.0
            gap -= (FREE_STEP_DISCOUNT if free else discount_over(self.gamma, duration)) * best
        self.counts[pair] += 1
        self.gaps[pair] += gap
        self.squared_gaps[pair] += gap * gap
        if self.counts[pair] == self.batch_sizes[pair]:
            self._attempt_update(state, action)

    @compiled
    def _attempt_update(self, state: int, action: int) -> None:
        pair = state, action
        size, gap = self.counts[pair], self.gaps[pair] / self.counts[pair]
        bonus = least = self.bonus * abs(self.q[pair]) if self.relative else self.bonus
        if self.adaptive:
            variance = max(0.0, self.squared_gaps[pair] / size - gap * gap)
            bonus += math.sqrt(variance / (size - 1))
        if gap >= 2 * bonus:
            self.q[pair] -= gap - bonus
            self.last_change = self.time
        elif bonus > 2 * least:
            self.batch_sizes[pair] *= 2
        elif self.batch_starts[pair] > self.last_change:
            self.learning[pair] = False
        self.counts[pair], self.gaps[pair], self.squared_gaps[pair] = 0, 0.0, 0.0

    def choices_changed(self, state: int) -> None:
        self.last_change = self.time

    def _raise_optimism(self, reward: float) -> None:
        """The guess at least doubles each time, so this pass over the table is rare."""
        before = self.optimism.value_for(self.guessed_reward)
        self.guessed_reward = 2 * reward
        self.q += self.optimism.value_for(self.guessed_reward) - before
        self.counts[:], self.gaps[:], self.squared_gaps[:] = 0, 0.0, 0.0
        self.last_change = self.time

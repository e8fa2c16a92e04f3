"""Deciding whether an agent's policy is optimal yet."""

from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import Compiled, check_interrupt, compiled
from structrl.core.model import Model
from structrl.core.rng import Rng

EXACT = 1e-7  # a loss below this share of the values' size is rounding


class Judge(Compiled):
    """Passes a policy whose mean value over `starts` is within `tolerance` of the optimum.

    It adds up the loss V* − Q* along the states that the policy reaches, so a bad policy fails
    after a few of them. With tolerance 0, every start must be played optimally.
    """

    n_actions: int
    undiscounted: bool
    allowed: float  # the loss allowed, summed over the starts
    precision: float
    starts: Indices
    offsets: Ints
    next_states: Indices
    weights: Floats  # probability × discount, per outcome
    terminated: Flags
    optimal: Floats
    losses: Floats  # (S, A)
    rng: Rng
    chosen: Indices  # (S,), like the rest; −1 where the policy has not been asked
    reached: Indices
    reach: Floats
    regret: Floats
    ends: Flags

    def __init__(
        self, model: Model, gamma: float, optimal: Floats, starts: Indices, tolerance: float
    ) -> None:
        discounts = model.discounts(gamma)
        q = model.expected(model.outcome_rewards(gamma) + discounts * optimal[model.next_states])
        q[~model.available] = -np.inf
        self.losses = np.nan_to_num(q.max(axis=1, initial=-1e300)[:, None] - q, posinf=1e300)
        # Losses are compared within a state, so tiny values far from a reward still count.
        size = np.abs(np.where(model.available, q, 0.0)).max(axis=1)[:, None]
        self.losses[self.losses <= EXACT * size] = 0.0
        self.n_actions, self.undiscounted = model.n_actions, gamma == 1.0
        self.starts, self.optimal = np.unique(starts), optimal
        self.allowed = tolerance * abs(float(optimal[self.starts].sum()))
        self.precision = 1e-6 * self.allowed / len(self.starts)
        self.offsets, self.next_states = model.offsets, model.next_states
        self.weights, self.terminated = model.probabilities * discounts, model.terminated
        self.rng = Rng(0, "judge")
        self.chosen = np.full(model.n_states, -1, np.int32)
        self.reached = np.zeros(model.n_states, np.int32)
        self.reach, self.regret = np.zeros(model.n_states), np.zeros(model.n_states)
        self.ends = np.zeros(model.n_states, bool)

    def reseed(self, seed: int) -> None:
        self.rng = Rng(seed, "judge")

    @compiled
    def passes(self, agent: Any) -> bool:
        """Ask `agent.greedy` once per state, so that ties are broken once per check."""
        count, asked, least_loss = 0, 0, 0.0
        for start in self.starts:
            count = self._enter(start, 1.0, count)
        while asked < count and least_loss <= self.allowed:
            state = self.reached[asked]
            action = self.chosen[state] = agent.greedy(state, self.rng)
            asked += 1
            least_loss += self.reach[state] * self.losses[state, action]
            pair = state * self.n_actions + action
            for outcome in range(self.offsets[pair], self.offsets[pair + 1]):
                if self.weights[outcome] > 0:
                    reach = max(self.reach[state] * self.weights[outcome], 1e-200)
                    count = self._enter(self.next_states[outcome], reach, count)
        passed = least_loss <= self.allowed and self._within_tolerance(count)
        for position in range(count):
            self.chosen[self.reached[position]] = -1
        return passed

    @compiled
    def _enter(self, state: int, reach: float, count: int) -> int:
        if self.chosen[state] >= 0:
            return count
        self.chosen[state], self.reached[count], self.reach[state] = 0, state, reach
        return count + 1

    @compiled
    def _within_tolerance(self, count: int) -> bool:
        self._start_regrets(count)
        while True:
            check_interrupt()
            change = 0.0
            for position in range(count - 1, -1, -1):
                state = self.reached[position]
                pair = state * self.n_actions + self.chosen[state]
                regret = self.losses[state, self.chosen[state]]
                for outcome in range(self.offsets[pair], self.offsets[pair + 1]):
                    if self.weights[outcome] > 0:
                        regret += self.weights[outcome] * self.regret[self.next_states[outcome]]
                change = max(change, regret - self.regret[state])
                self.regret[state] = regret
            total = 0.0
            for start in self.starts:
                total += self.regret[start]
            if total > self.allowed or change <= self.precision:
                return total <= self.allowed

    @compiled
    def _start_regrets(self, count: int) -> None:
        """With γ = 1, a policy that circles for ever at no loss per step still forgoes V*."""
        for position in range(count):
            self.ends[self.reached[position]] = not self.undiscounted
        spreading = self.undiscounted
        while spreading:
            spreading = False
            for position in range(count - 1, -1, -1):
                state = self.reached[position]
                pair = state * self.n_actions + self.chosen[state]
                for outcome in range(self.offsets[pair], self.offsets[pair + 1]):
                    leaves = self.terminated[outcome] or self.ends[self.next_states[outcome]]
                    if leaves and not self.ends[state]:
                        self.ends[state] = spreading = True
        for position in range(count):
            state = self.reached[position]
            self.regret[state] = 0.0 if self.ends[state] else max(self.optimal[state], 0.0)

"""SARSA(λ) (Rummery and Niranjan, 1994; Singh and Sutton, 1996)."""

from typing import Any

import numpy as np

from structrl.agents.flat.traces import TraceLearner
from structrl.core.arrays import Floats
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.outcome import discount_over
from structrl.core.schedules import Rate, by_visits

SARSA_ALPHA = by_visits(1.0, 0.0, 2)  # Exploring actions make its targets noisy.


class SarsaLambda(TraceLearner):
    """δ = r + γ · Q(s′, a′) − Q(s, a); Q += α · δ · e; e *= γλ.

    Told: the states and actions. It draws a′ as it learns, and takes it next. If the next step that
    it observes took another action, it first corrects the update to what that action would have
    given, so it learns the values of whoever acts. Traces below 10⁻⁶ are dropped.
    """

    name = "sarsa-lambda"

    next_action: int
    promised: bool  # whether `next_action` is yet to be taken
    next_values: Floats  # Q(s′, ·) before the last update

    def __init__(self, domain: Domain, *, alpha: Rate = SARSA_ALPHA, **shared: Any) -> None:
        super().__init__(domain, alpha=alpha, **shared)
        self.next_action, self.promised = 0, False
        self.next_values = np.zeros(self.n_actions)

    @compiled
    def choose(self, state: int) -> int:
        promised, self.promised = self.promised, False
        if promised and state == self.reached and self.choices.has(state, self.next_action):
            return self.next_action
        return self._draw(state)

    @compiled
    def _draw(self, state: int) -> int:
        return self.exploration.choose(self.q[state], state, self.choices, self.rng)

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
        unbroken, next_values = state == self.reached, self.next_values
        if unbroken and action != self.next_action:
            correction = next_values[action] - next_values[self.next_action]
            self.traces.credit(self.q, self.discount * correction)
        target, discount = reward, discount_over(self.gamma, duration)
        if not terminated:
            self.next_action, self.promised = self._draw(next_state), True
            for each in range(self.n_actions):
                next_values[each] = self.q[next_state, each]
            target += discount * next_values[self.next_action]
        self.trace_back(state, action, target, unbroken)
        self.arrive(next_state, discount, terminated or truncated)

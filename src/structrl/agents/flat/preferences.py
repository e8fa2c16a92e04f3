"""The softmax policy that the policy learners share."""

from typing import Any

import numpy as np

from structrl.agents.exploration import StepSize
from structrl.core.arrays import Floats
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.rng import Rng
from structrl.core.schedules import Rate, by_visits

DEFAULT_CRITIC_ALPHA = by_visits(1.0, 0.0, 2)


class PolicyLearner(DiscreteAgent):
    """Acts by π(a | s) ∝ exp θ(s, a), and is judged on its most likely action.

    `values` estimates V of that policy. `q` estimates Q from the same targets, only to be shown.
    """

    on_policy = True

    preferences: Floats  # θ
    values: Floats
    q: Floats
    value_rate: StepSize
    q_rate: StepSize
    chances: Floats  # (actions,), for working in

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        critic_alpha: Rate = DEFAULT_CRITIC_ALPHA,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        shape = len(self.states), self.n_actions
        self.preferences, self.q, self.values = np.zeros(shape), np.zeros(shape), np.zeros(shape[0])
        self.value_rate = StepSize(shape[0], 1, critic_alpha, "critic_alpha")
        self.q_rate = StepSize(*shape, critic_alpha)
        self.chances = np.zeros(self.n_actions)

    def probabilities(self, state: Any) -> Floats:
        """π(· | state), in the domain's order of actions."""
        index, chances = self.states.index(state), np.zeros(self.n_actions)
        self.choices.softmax(self.preferences[index], index, 1.0, chances)
        return chances

    @inlined
    def action_values(self, state: int) -> Floats:
        return self.q[state]  # type: ignore[no-any-return]

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        return self.choices.best(self.preferences[state], state, rng)

    @compiled
    def choose(self, state: int) -> int:
        return self.rng.weighted(self.chances_in(state))

    @inlined
    def chances_in(self, state: int) -> Floats:
        self.choices.softmax(self.preferences[state], state, 1.0, self.chances)
        return self.chances

    @inlined
    def evaluate(self, state: int, action: int, target: float) -> None:
        """Move V(s) and Q(s, a) towards a return."""
        self.values[state] += self.value_rate.rate(state, 0) * (target - self.values[state])
        self.q[state, action] += self.q_rate.rate(state, action) * (target - self.q[state, action])
        self.value_rate.advance(state, 0)
        self.q_rate.advance(state, action)

"""The table of action values that the flat value learners share."""

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.exploration import Exploration, StepSize
from structrl.agents.starting_value import starting_value
from structrl.core.arrays import Floats
from structrl.core.compiling import inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.schedules import Rate


class ValueLearner(DiscreteAgent):
    """Holds Q and explores over it. A subclass adds `learn`.

    Q starts at `initial_value`, or with `optimistic` at a value that no action exceeds.
    """

    q: Floats
    exploration: Exploration
    step_size: StepSize

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        alpha: Rate | None = None,
        epsilon: Rate | None = None,
        temperature: Rate | None = None,
        initial_value: float = 0.0,
        optimistic: bool = False,
        max_reward: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        shape = len(self.states), self.n_actions
        self.q = np.full(shape, starting_value(self, domain, initial_value, optimistic, max_reward))
        self.exploration = Exploration(*shape, epsilon, temperature)
        self.step_size = StepSize(*shape, alpha)

    @inlined
    def action_values(self, state: int) -> Floats:
        return self.q[state]  # type: ignore[no-any-return]

    @inlined
    def choose(self, state: int) -> int:
        return self.exploration.choose(self.q[state], state, self.choices, self.rng)

    @inlined
    def target(self, reward: float, next_state: int, terminated: bool, duration: float) -> float:
        """r + γ^duration · max Q(s′, ·), or r alone at the end."""
        if terminated:
            return reward
        return reward + step_discount(self.gamma, reward, duration) * self.state_value(next_state)

    @inlined
    def state_value(self, state: int) -> float:
        return self.choices.best_value(self.q[state], state)

    @inlined
    def update(self, state: int, action: int, target: float) -> None:
        """Q(s, a) += α · (target − Q(s, a))."""
        error = target - self.q[state, action]
        self.q[state, action] += self.step_size.rate(state, action) * error

    @inlined
    def count_step(self, state: int, action: int) -> None:
        """Move the schedules on, once per real step."""
        self.step_size.advance(state, action)
        self.exploration.advance(state)

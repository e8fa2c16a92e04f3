"""The table of action values that the flat value learners share."""

import numpy as np

from structrl.agents.exploration import Exploration, StepSize
from structrl.core.arrays import Floats
from structrl.core.compiling import inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, flag, number
from structrl.core.knowledge import Optimism
from structrl.core.outcome import discount_over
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
        initial_value = number("initial_value", initial_value)
        if flag("optimistic", optimistic) or max_reward is not None:
            if initial_value:
                raise StructRLError("Give initial_value or an optimistic start, not both.")
            optimism = Optimism(domain, self.gamma, max_reward, None)
            if optimism.guessed:
                raise UnsuitableError(f"An optimistic start on {domain.name} needs max_reward.")
            initial_value = optimism.value
            self.told.append(optimism.told)
        self.q = np.full(shape, initial_value)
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
        best = self.choices.best_value(self.q[next_state], next_state)
        return reward + discount_over(self.gamma, duration) * best

    @inlined
    def count_step(self, state: int, action: int) -> None:
        """Move the schedules on, once per real step."""
        self.step_size.advance(state, action)
        self.exploration.advance(state)

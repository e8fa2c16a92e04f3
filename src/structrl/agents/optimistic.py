"""The R-max family as one agent: a model learner, and a planner optimistic about the unknown."""

from typing import Any, Protocol

from structrl.core.arrays import Floats
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.knowledge import Optimism
from structrl.core.outcome import discount_over
from structrl.planning.optimistic import Planner


class ModelLearner(Protocol):
    """Predicts what a pair does or does not know, and tells the planner when that changes."""

    def locate(self, planner: Any, state: int) -> int:
        """The planner's node for the agent's state."""

    def learn(
        self,
        planner: Any,
        node: int,
        action: int,
        reward: float,
        next_node: int,
        terminated: bool,
        discount: float,
    ) -> None: ...


class OptimisticAgent(DiscreteAgent):
    """Acts greedily in its learned model, where an unknown pair is worth `optimism.value`.

    A subclass sets `learner` and `planner`.
    """

    learner: ModelLearner
    planner: Planner
    best_reward: float  # seen so far; infinite where the largest reward is declared

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        max_reward: float | None = None,
        best_return: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.optimism = Optimism(domain, self.gamma, max_reward, best_return)
        self.best_reward = 0.0 if self.optimism.guessed else float("inf")
        if self.optimism.told:
            self.told.append(self.optimism.told)

    @compiled
    def action_values(self, state: int) -> Floats:
        node = self.learner.locate(self.planner, state)
        self.planner.plan(self.learner)
        return self.planner.action_values(self.learner, node)

    @compiled
    def choose(self, state: int) -> int:
        return self.greedy(state, self.rng)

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
        self.absorb(state, action, reward, next_state, terminated, truncated, duration)
        # Planning now, and not at the next query, keeps queries from changing what follows.
        self.catch_up()

    @inlined
    def absorb(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> None:
        """Learn without planning, as from a log. `catch_up` then plans once."""
        if reward > self.best_reward:
            self._raise_optimism(reward)
        node = self.learner.locate(self.planner, state)
        next_node = self.learner.locate(self.planner, next_state)
        discount = discount_over(self.gamma, duration)
        self.learner.learn(self.planner, node, action, reward, next_node, terminated, discount)

    @inlined
    def catch_up(self) -> None:
        self.planner.plan(self.learner)

    def _raise_optimism(self, reward: float) -> None:
        self.best_reward = reward
        self.planner.set_optimism(self.optimism.after_record(reward))

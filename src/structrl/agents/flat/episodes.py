"""Policy learners that wait for the returns of whole episodes."""

from typing import Any

from structrl.agents.discounting import step_discount
from structrl.agents.flat.preferences import PolicyLearner
from structrl.agents.flat.trail import Trail
from structrl.core.compiling import compiled
from structrl.core.domain import Domain


class EpisodeLearner(PolicyLearner):
    """An episode that is truncated, or reaches `window` steps, is completed with V(s′)."""

    trail: Trail

    def __init__(self, domain: Domain, *, window: int = 20, **shared: Any) -> None:
        super().__init__(domain, **shared)
        self.trail = Trail(window)

    def abandon_episode(self) -> None:
        self.trail.length = 0

    def improve(self) -> None:
        """Change the policy. By now the trail's `rewards` hold the return from each step on."""
        raise NotImplementedError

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
        discount = 0.0 if terminated else step_discount(self.gamma, reward, duration)
        self.trail.add(state, action, reward, next_state, discount)
        if terminated or truncated or self.trail.full():
            self._end_episode()

    @compiled
    def _end_episode(self) -> None:
        trail, returns = self.trail, self.trail.rewards
        for step in range(trail.length - 1, -1, -1):
            reached = trail.next_states[step]
            goes_on = step + 1 < trail.length and trail.states[step + 1] == reached
            later = returns[step + 1] if goes_on else self.values[reached]
            returns[step] += trail.discounts[step] * later
        self.improve()
        for step in range(trail.length):
            self.evaluate(trail.states[step], trail.actions[step], returns[step])
        trail.length = 0

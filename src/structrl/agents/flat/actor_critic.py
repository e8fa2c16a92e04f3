"""One-step actor-critic (Barto, Sutton and Anderson, 1983)."""

from typing import Any

from structrl.agents.flat.gradient import Ascent
from structrl.agents.flat.preferences import PolicyLearner
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.outcome import discount_over
from structrl.core.schedules import Rate, by_visits

SCALED_STEP, PULL = 0.1, 0.01
CRITIC_ALPHA = by_visits(1.0, 0.0, 10)  # One-step targets are less noisy than returns.


class ActorCritic(PolicyLearner):
    """δ = r + γV(s′) − V(s); V(s) += critic_alpha · δ; θ(s, ·) += α · δ · (onehot(a) − π(· | s)).

    Told: the states and actions. As is usual, the actor's step leaves out the factor γᵗ. Without
    `alpha` the step adapts to the scale of the rewards (see `Ascent`).
    """

    name = "actor-critic"

    ascent: Ascent

    def __init__(
        self,
        domain: Domain,
        *,
        alpha: Rate | None = None,
        critic_alpha: Rate = CRITIC_ALPHA,
        **shared: Any,
    ) -> None:
        super().__init__(domain, critic_alpha=critic_alpha, **shared)
        self.ascent = Ascent(len(self.states), alpha, SCALED_STEP, PULL)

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
        target = reward
        if not terminated:
            target += discount_over(self.gamma, duration) * self.values[next_state]
        error, preferences = target - self.values[state], self.preferences[state]
        self.ascent.step(preferences, self.chances_in(state), state, action, error)
        self.evaluate(state, action, target)

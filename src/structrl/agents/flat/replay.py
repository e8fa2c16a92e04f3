"""Experience replay (Lin, 1992)."""

from typing import Any

from structrl.agents.discounting import step_discount
from structrl.agents.flat.trail import Trail
from structrl.agents.flat.values import ValueLearner
from structrl.core.compiling import check_interrupt, compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import one_of, whole
from structrl.core.schedules import Rate, by_visits

REPLAY_ALPHA = by_visits(1.0, 0.0, 2)  # Each step is learned from twice.


class Replay(ValueLearner):
    """Q-learning that goes over each episode again when it ends, `passes` times.

    Told: the states and actions. In the `order` "backward" one pass carries a reward along the
    whole episode, and in "forward" one step. An episode longer than `window` is replayed in pieces.
    Unlike Lin's fuller version it uses one-step targets, and skips no action.
    """

    name = "replay"

    backward: bool
    passes: int
    trail: Trail

    def __init__(
        self,
        domain: Domain,
        *,
        order: str = "backward",
        passes: int = 1,
        window: int = 10_000,
        alpha: Rate = REPLAY_ALPHA,
        **shared: Any,
    ) -> None:
        super().__init__(domain, alpha=alpha, **shared)
        self.backward = one_of("order", order, ("backward", "forward")) == "backward"
        self.passes = whole("passes", passes)
        self.trail = Trail(window)

    def abandon_episode(self) -> None:
        self.trail.length = 0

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
        self.update(state, action, self.target(reward, next_state, terminated, duration))
        self.count_step(state, action)
        discount = 0.0 if terminated else step_discount(self.gamma, reward, duration)
        self.trail.add(state, action, reward, next_state, discount)
        if terminated or truncated or self.trail.full():
            self._replay()

    @compiled
    def _replay(self) -> None:
        trail = self.trail
        states, actions, rewards = trail.states, trail.actions, trail.rewards
        next_states, discounts = trail.next_states, trail.discounts
        length, trail.length = trail.length, 0
        for _ in range(self.passes):
            check_interrupt()
            for position in range(length):
                step = length - 1 - position if self.backward else position
                later = discounts[step] * self.state_value(next_states[step])
                self.update(states[step], actions[step], rewards[step] + later)

"""Running an agent that knows only `act` and `observe`."""

from typing import Any

from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.rng import Rng


class OutsideAgent(DiscreteAgent):
    """Translates the loop's numbers into the user's states and actions, and back."""

    needs = ()

    def __init__(
        self, domain: Domain, *, agent: Any, seed: int = 0, gamma: float | None = None
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.agent = agent
        self._policy: Any = None

    def choose(self, state: int) -> int:
        rows = self.choices.rows
        if state >= len(rows) or rows[state].all():
            return self.actions.index(self.agent.act(self.states[state]))
        available = [self.actions[action] for action in rows[state].nonzero()[0].tolist()]
        return self.actions.index(self.agent.act(self.states[state], available=available))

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
        self._policy = None
        timing = {} if duration == 1.0 else {"duration": duration}
        step = self.states[state], self.actions[action], reward, self.states[next_state]
        self.agent.observe(*step, terminated, truncated, **timing)

    def greedy(self, state: int, rng: Rng) -> int:
        if self._policy is None:
            self._policy = self.agent.policy()
        return self.actions.index(self._policy(self.states[state]))

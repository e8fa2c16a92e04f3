"""A domain as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, flag
from structrl.core.gym_results import TIMED
from structrl.core.knowledge import require
from structrl.core.outcome import Outcome
from structrl.core.simulators import realise
from structrl.core.spaces import RangeSpace


class DomainEnv(gymnasium.Env[Any, Any]):
    """Observations are state numbers or, with `factored`, one number per variable.

    `info` holds the domain's own `state`, an `action_mask` and the step's `duration`. The domain's
    time limit truncates episodes. Gymnasium lets any action be stepped, so one that the state lacks
    is replaced by the first that it has; `info["action"]` is the one taken.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4} | TIMED

    def __init__(
        self, domain: Domain, factored: bool = False, render_mode: str | None = None
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise UnsuitableError(f"render_mode must be 'ansi' or None, not {render_mode!r}.")
        self.domain, self.render_mode = domain, render_mode
        self.factored = flag("factored", factored)
        self.states = require(domain, "states", "A Gymnasium environment")
        self.observation_space = spaces.Discrete(len(self.states))
        if factored:
            variables = require(domain, "variables", "A factored environment")
            self.observation_space = spaces.MultiDiscrete([len(v.values) for v in variables])
        self.action_space = spaces.Discrete(len(domain.action_space))
        self._numbers = RangeSpace(len(domain.action_space), kind="action")
        self.state: Any = None
        self.elapsed = -1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"state": ...}` starts from one of the domain's own states."""
        super().reset(seed=seed)
        given = options is not None and "state" in options
        start = options["state"] if options and given else self.domain.sample_start(self.np_random)
        self.state, self.elapsed = self.states[self.states.index(start)], 0
        return self._observe(ended=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.elapsed < 0:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        index = self._numbers.index(action)
        if not (available := self.domain.available_indices(self.state)):
            state = self.states.label(self.states.index(self.state))
            raise StructRLError(f"State {state} has no action: the episode is over, so call reset.")
        index = index if index in available else available[0]
        chosen = self.domain.action_space[index]
        outcome = Outcome(*self.domain.sample(self.state, chosen, self.np_random))
        reward, duration = realise(outcome, self.domain.checked_gamma(), self.np_random)
        self.state, self.elapsed = outcome.next_state, self.elapsed + 1
        observation, info = self._observe(ended=bool(outcome.terminated))
        terminated = not info["action_mask"].any()
        truncated = 0 < self.domain.step_limit <= self.elapsed
        info |= {"duration": duration, "action": index}
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return self.domain.picture(self.state) or self.states.label(self.states.index(self.state))

    def _observe(self, ended: bool) -> tuple[Any, dict[str, Any]]:
        index = self.states.index(self.state)
        mask = np.zeros(len(self._numbers), np.int8)
        if not ended:
            mask[list(self.domain.available_indices(self.state))] = 1
        observation = self.states.codes[index].astype(np.int64) if self.factored else index
        return observation, {"state": self.state, "action_mask": mask}

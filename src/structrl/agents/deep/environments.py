"""One copy of a domain that Python must step, as an environment on a learner's arrays."""

import copy
import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from structrl.agents.deep.controls import Controls
from structrl.agents.deep.senses import Senses
from structrl.core.choices import Choices
from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError
from structrl.core.gym_results import TIMED, ResultReader
from structrl.core.spaces import OpenSpace
from structrl.core.worlds import Array


class Encoded(gymnasium.Env[Any, Any]):
    """Keeps what the vector API would spend time on merging, in place of `info`."""

    def __init__(self, domain: Domain, env: Any, senses: Senses, controls: Controls) -> None:
        self.env, self.senses, self.controls = env, senses, controls
        inputs, outputs = senses.inputs, controls.outputs
        low, high = (0, 255) if inputs.dtype is np.uint8 else (-math.inf, math.inf)
        self.observation_space = spaces.Box(low, high, inputs.shape, inputs.dtype)
        box = spaces.Box(-math.inf, math.inf, (outputs.size,))
        self.action_space = box if outputs.continuous else spaces.Discrete(outputs.size)
        self.allowed = controls.mask(None)
        self.duration, self.success = 1.0, math.nan
        self.results = ResultReader(env, domain.name)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        return self._read(*self.results.reset(self.env.reset(seed=seed))), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        result = self.env.step(self.controls.decode(action))
        state, reward, terminated, truncated, info, self.duration = self.results.step(result)
        self.success = float(info.get("is_success", info.get("success", math.nan)))
        return self._read(state, info), reward, terminated, truncated, {}

    def _read(self, state: Any, info: dict[str, Any]) -> Array:
        if isinstance(self.env, _Simulated):
            self.allowed = info["allowed"]
        return self.senses.encode(state)


class _Simulated:
    """The domain's own simulator, with Gymnasium's two methods."""

    metadata = TIMED

    def __init__(self, domain: Domain, gamma: float) -> None:
        self.domain, self.gamma = domain, gamma

    def reset(self, seed: int) -> tuple[Any, dict[str, Any]]:
        domain = self.domain
        self.states = domain.state_space if domain.state_space.finite else OpenSpace()
        self.choices = Choices(len(domain.action_space))
        self.simulator = domain.simulator(self.states, self.choices, seed, self.gamma)
        self.state, self.elapsed = self.simulator.start(), 0
        return self.states[self.state], self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        made = self.simulator.step(self.state, self.domain.action_space.index(action))
        self.state, reward, terminated, truncated, duration = made
        self.elapsed += 1
        truncated = truncated or self.elapsed == self.domain.step_limit
        info = self._info() | {"duration": duration}
        return self.states[self.state], reward, terminated, truncated, info

    def _info(self) -> dict[str, Any]:
        model = self.domain.model
        rows = self.choices.rows if model is None else model.available
        everything = np.ones(self.choices.count, bool)
        return {"allowed": rows[self.state] if self.state < len(rows) else everything}


def environment_of(domain: Any, gamma: float, shared: bool) -> Any:
    """A Gymnasium domain's environment is copied, unless it may be `shared`."""
    if not isinstance(getattr(domain, "env", None), gymnasium.Env):
        return domain.to_env() if hasattr(domain, "to_env") else _Simulated(domain, gamma)
    try:
        return domain.env if shared else copy.deepcopy(domain.env)
    except (TypeError, ValueError, RuntimeError, copy.Error) as error:
        raise UnsuitableError(
            f"{domain.name} cannot be copied ({error}). With envs=1 and evaluate_every=0 the "
            "agent steps the environment itself."
        ) from error

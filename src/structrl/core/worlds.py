"""Problems written as functions on arrays, which run on NumPy and under JAX alike."""

import hashlib
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError
from structrl.core.model import Model
from structrl.core.spaces import RangeSpace, Space

Array: TypeAlias = Any  # NumPy's or JAX's


class World(Protocol):
    """A NamedTuple of arrays with these methods. A state is an array or a tuple of them.

    Chance comes in as `draws`, `n_draws` numbers that are uniform in [0, 1), and the array library
    as `xp`.
    """

    @property
    def n_draws(self) -> int: ...

    def start(self, xp: Any, draws: Array) -> Any: ...

    def step(self, xp: Any, state: Any, action: Array, draws: Array) -> tuple[Any, Array, Array]:
        """The next state, the reward, and whether the episode terminates."""

    def observe(self, xp: Any, state: Any) -> Array: ...

    def succeeded(self, xp: Any, state: Any) -> Array:
        """Whether an episode that ends in `state` is a success."""


class Subgoals(NamedTuple):
    """What a domain's `subgoals()` tells: positions in the flattened observation."""

    coordinates: tuple[int, ...]  # those that a goal asks to change
    limits: tuple[float, ...]  # by how much at most
    hidden: tuple[int, ...] = ()  # those that reaching a goal does not depend on


class ArrayDomain(Domain):
    """Subclass it with `world`, and the Gymnasium spaces `observations` and `controls`."""

    world: World
    observations: spaces.Box
    controls: spaces.Box | spaces.Discrete

    def to_env(self, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
        if render_mode is not None:
            raise UnsuitableError(f"{self.name} has no pictures, so render_mode must be None.")
        return WorldEnv(self)

    @cached_property
    def model(self) -> Model | None:
        return None

    def why_no_table(self) -> str:
        return f"{self.name} has continuous observations"

    @cached_property
    def state_space(self) -> Space:
        raise UnsuitableError(f"{self.why_no_table()}, which cannot be listed. Use a deep agent.")

    @cached_property
    def action_space(self) -> Space:
        if isinstance(self.controls, spaces.Discrete):
            return RangeSpace(int(self.controls.n), kind="action")
        raise UnsuitableError(
            f"{self.name} has continuous actions, which cannot be listed. Use a deep agent."
        )

    @cached_property
    def fingerprint(self) -> str:
        world: Any = self.world
        numbers = [np.asarray(part).tolist() for part in world]
        identity = f"{type(world).__name__} {numbers} {self.step_limit}"
        return hashlib.sha256(identity.encode()).hexdigest()[:24]


class WorldEnv(gymnasium.Env[Any, Any]):
    """An `ArrayDomain`, stepped with NumPy. Continuous actions are clipped to their bounds."""

    def __init__(self, domain: ArrayDomain) -> None:
        self.world, self.step_limit = domain.world, domain.step_limit
        self.observation_space, self.action_space = domain.observations, domain.controls
        self.state: Any = None
        self.elapsed = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self.elapsed = self.world.start(np, self._draws()), 0
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.state is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        action = self._checked(action)
        self.state, reward, terminated = self.world.step(np, self.state, action, self._draws())
        self.elapsed += 1
        truncated = 0 < self.step_limit <= self.elapsed
        info = {"is_success": bool(self.world.succeeded(np, self.state))}
        return self._observation(), float(reward), bool(terminated), truncated, info

    def _checked(self, action: Any) -> Any:
        space = self.action_space
        if isinstance(space, spaces.Box) and np.shape(action) == space.shape:
            action = np.clip(action, space.low, space.high).astype(space.dtype)
        if action not in space:
            raise StructRLError(f"The action {action!r} is not in {space}.")
        return action

    def _draws(self) -> Array:
        return self.np_random.random(self.world.n_draws)

    def _observation(self) -> Array:
        return np.asarray(self.world.observe(np, self.state), np.float32)

"""A Gymnasium environment as a domain."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import gymnasium
from gymnasium import wrappers
from gymnasium.envs import toy_text

from structrl.core.choices import Choices
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.model import Model
from structrl.core.simulators import Simulator
from structrl.core.spaces import Space
from structrl.core.tabulate import tabulate
from structrl.domains.gym.live import LiveSimulator
from structrl.domains.gym.spaces import numbered

# Exact classes: a subclass may step in ways that its inherited table does not show.
_TRUE_TABLES = (toy_text.TaxiEnv, toy_text.FrozenLakeEnv, toy_text.CliffWalkingEnv)
_HARMLESS_WRAPPERS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)


class GymDomain(Domain):
    """Runs on the environment's table `P` where that is known to be the truth, and else live."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.env, self.layers = env, list(_layers(env))
        self.name = type(env.unwrapped).__name__ if env.spec is None else env.spec.id
        _check_interface(env, self.name)
        limits = [
            layer._max_episode_steps for layer in self.layers if type(layer) is wrappers.TimeLimit
        ]
        self.max_steps = min(limits, default=None)
        self.driver: Simulator | None = None  # the simulator that last moved the environment

    @cached_property
    def action_space(self) -> Space:
        return numbered(self.env.action_space, "action", self.name)

    @cached_property
    def state_space(self) -> Space:
        return numbered(self.env.observation_space, "state", self.name)

    @cached_property
    def actions(self) -> tuple[Any, ...]:  # type: ignore[override]
        return tuple(self.action_space)

    @cached_property
    def model(self) -> Model | None:
        return None if self._distrust() else tabulate(self)

    def why_no_table(self) -> str:
        return f"{self.name} can only be stepped live: {self._distrust()}"

    def _distrust(self) -> str:
        *layers, inner = self.layers
        if type(inner) not in _TRUE_TABLES:
            has_table = hasattr(inner, "P")
            return "its table P may not match its steps" if has_table else "it has no table"
        for layer in layers:
            if type(layer) not in _HARMLESS_WRAPPERS:
                return f"the wrapper {type(layer).__name__} may change what its table P says"
        if any({"step", "reset"} & vars(layer).keys() for layer in self.layers):
            return "its step or reset has been replaced"
        if getattr(inner, "fickle_passenger", False):
            return "its table P leaves out the fickle passenger"
        if inner.render_mode == "human":
            return "it draws each step on the screen"
        return ""

    def _identity(self) -> str:
        """The same whether the environment came from a spec or was passed in."""
        kinds = [type(each) for each in self.layers]
        names = [kind.__name__ for kind in kinds if kind not in _HARMLESS_WRAPPERS]
        spec = self.env.unwrapped.spec
        given = {} if spec is None else spec.kwargs
        plain = str, int, float, list, tuple
        settings = {k: v for k, v in given.items() if isinstance(v, plain) and k != "render_mode"}
        spaces = self.env.observation_space, self.env.action_space
        return f"{names} {sorted(settings.items())} {spaces}"

    def states(self) -> Space:
        return self.state_space

    def starts(self) -> Mapping[Any, float]:
        return dict(enumerate(self._tabled().initial_state_distrib.tolist()))

    def outcomes(self, state: Any, action: Any) -> Iterable[tuple[Any, ...]]:
        return list(self._tabled().P[state][action])

    def _tabled(self) -> Any:
        if self._distrust():
            self.require_model("Listing starts and outcomes")
        return self.env.unwrapped

    def simulator(self, states: Space, choices: Choices, seed: int, gamma: float) -> Simulator:
        if self.model is None:
            return LiveSimulator(self, seed)
        return super().simulator(states, choices, seed, gamma)


def _check_interface(env: gymnasium.Env[Any, Any], name: str) -> None:
    for space in ("observation_space", "action_space"):
        if not isinstance(getattr(env, space, None), gymnasium.Space):
            raise StructRLError(f"{name} needs a Gymnasium space as its {space}.")
    try:
        inspect.signature(env.reset).bind(seed=0)
    except TypeError:
        raise StructRLError(f"The reset of {name} must take the keyword seed.") from None


def _layers(env: Any) -> Iterator[Any]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env

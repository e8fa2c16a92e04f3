"""From a domain's states to the arrays that networks read."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, TooLargeError, UnsuitableError
from structrl.core.spaces import Space
from structrl.core.worlds import Array, ArrayDomain

MAX_INPUTS = 20_000
SMALLEST_IMAGE = 20  # what the two convolutions need; a smaller picture is read as a vector
UNBOUNDED = 1e6


@dataclass(frozen=True)
class Inputs:
    """An observation is a float32 vector, or a uint8 image with its channels last."""

    shape: tuple[int, ...]
    centre: tuple[float, ...] = (0.0,)
    radius: tuple[float, ...] = (1.0,)

    @property
    def dtype(self) -> type:
        return np.uint8 if len(self.shape) == 3 else np.float32

    def scaled(self, observation: Array) -> Array:
        centre, radius = np.array(self.centre, np.float32), np.array(self.radius, np.float32)
        return (observation - centre) * (1 / radius)

    def positions(self, name: str, chosen: Any) -> tuple[int, ...]:
        """The setting `name`, checked: positions in a vector."""
        size = self.shape[0] if len(self.shape) == 1 else 0
        if not isinstance(chosen, list | tuple) or any(each not in range(size) for each in chosen):
            raise StructRLError(
                f"{name} must list positions in the observation, below {size}, not {chosen!r}."
            )
        return tuple(map(int, chosen))

    def without(self, hidden: tuple[int, ...], observation: Array) -> Array:
        """`observation`, scaled, with zeros in the `hidden` positions."""
        shown = ~np.isin(np.arange(self.shape[-1]), hidden)
        return self.scaled(observation) * shown.astype(np.float32)


class Senses:
    """`signature` is equal for two domains whose states are read in the same way."""

    inputs: Inputs
    signature: str
    told = "observations"

    def encode(self, state: Any) -> Array:
        try:
            observation = self._array(state)
        except (TypeError, ValueError, KeyError, IndexError) as error:
            raise StructRLError(f"The state {state!r} cannot be read: {error}") from error
        if observation.shape != self.inputs.shape or not math.isfinite(
            np.add.reduce(observation, None)
        ):
            raise StructRLError(
                f"The state {state!r} does not give finite numbers of shape {self.inputs.shape}."
            )
        return observation

    def _array(self, state: Any) -> Array:
        raise NotImplementedError


class OneHot(Senses):
    """One input for each value of each variable or, without variables, for each state."""

    def __init__(self, states: Space) -> None:
        self.states, self.signature = states, states.signature
        sizes = [len(variable.values) for variable in states.variables] or [len(states)]
        self.inputs = Inputs((sum(sizes),))
        codes = states.codes if states.variables else np.arange(len(states))[:, None]
        self.active = (codes + np.cumsum([0, *sizes[:-1]])).astype(np.int32)  # (S, variables)
        self.told = "variables" if states.variables else "states"

    def _array(self, state: Any) -> Array:
        observation = np.zeros(self.inputs.shape, np.float32)
        observation[self.active[self.states.index(state)]] = 1.0
        return observation


class Flattened(Senses):
    """Any Gymnasium space that flattens. Bounded numbers are scaled to ±1; flags stay 0 or 1."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space, self.boxed = space, isinstance(space, spaces.Box)
        box: Any = spaces.flatten_space(space)
        low, high = np.clip(np.array([box.low, box.high], float), -UNBOUNDED, UNBOUNDED)
        scaled = (low < high) & (high - low < UNBOUNDED) & ((low != 0) | (high != 1))
        centre = np.where(scaled, (high + low) / 2, 0.0)
        radius = np.where(scaled, (high - low) / 2, 1.0)
        self.inputs = Inputs(box.shape, tuple(centre.tolist()), tuple(radius.tolist()))
        self.signature = f"vector {box.shape}"

    def _array(self, state: Any) -> Array:
        numbers = state if self.boxed else spaces.flatten(self.space, state)
        return np.array(numbers, np.float32).ravel()


class Image(Senses):
    """Grey, colour or stacked frames. The shortest of three axes holds the channels."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.stacked = len(shape) == 3 and shape[0] < shape[2]
        self.inputs = Inputs(self._array(np.zeros(shape)).shape, radius=(255.0,))
        self.signature = f"image {shape}"

    def _array(self, state: Any) -> Array:
        image = np.atleast_3d(np.array(state, np.uint8))
        return np.moveaxis(image, 0, -1) if self.stacked else image


def gymnasium_spaces(domain: Domain) -> tuple[Any, Any]:
    """The spaces of observations and of actions, or None twice for a plain domain."""
    if isinstance(domain, ArrayDomain):
        return domain.observations, domain.controls
    env: Any = getattr(domain, "env", None)
    return getattr(env, "observation_space", None), getattr(env, "action_space", None)


def senses_of(domain: Domain) -> Senses:
    senses = _senses(domain)
    if not isinstance(senses, Image) and senses.inputs.shape[0] > MAX_INPUTS:
        raise TooLargeError(
            f"{domain.name} needs {senses.inputs.shape[0]:,} network inputs, and the limit is "
            f"{MAX_INPUTS:,}. Give its states variables, or its images the type uint8."
        )
    return senses


def _senses(domain: Domain) -> Senses:
    space, _ = gymnasium_spaces(domain)
    if space is None:
        states = domain.state_space
        return OneHot(states) if states.finite else Flattened(_numbers_like_a_start(domain))
    if isinstance(space, spaces.Discrete):
        return OneHot(domain.state_space)
    if isinstance(space, spaces.Box) and space.dtype == np.uint8:
        sides = sorted(space.shape)
        if len(sides) in (2, 3) and sides[-2] >= SMALLEST_IMAGE:
            return Image(space.shape)
    if not space.is_np_flattenable:
        raise UnsuitableError(f"The observations of {domain.name}, {space}, have no fixed size.")
    return Flattened(space)


def _numbers_like_a_start(domain: Domain) -> spaces.Box:
    start = domain.sample_start(np.random.default_rng(0))
    try:
        return spaces.Box(-math.inf, math.inf, (np.array(start, np.float32).size,))
    except (TypeError, ValueError):
        raise UnsuitableError(
            f"A deep agent needs states that can be listed or are tuples of numbers, and those of "
            f"{domain.name} are neither."
        ) from None

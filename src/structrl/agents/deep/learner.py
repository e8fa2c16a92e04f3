"""What a deep algorithm is: pure functions to act in several lanes and to learn from a rollout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.controls import Outputs
from structrl.agents.deep.runtime import configure
from structrl.agents.deep.senses import Inputs
from structrl.core.rng import derive_seed
from structrl.core.worlds import Array

configure()


class Seen(NamedTuple):
    observation: Array
    allowed: Array  # which actions the state has
    first: Array  # whether an episode begins here


class Steps(NamedTuple):
    """A rollout: every array begins with the axes (time, lane)."""

    seen: Seen
    action: Array
    note: Array  # what the learner wrote down while acting: its goal, its option
    reward: Array
    next_observation: Array  # the episode's last one where it ended, never the next one's first
    terminated: Array
    ended: Array  # terminated or truncated
    duration: Array

    def discounts(self, gamma: float) -> Array:
        return jnp.where(self.terminated, 0.0, gamma**self.duration)


@dataclass(frozen=True)
class Learner:
    """Settings alone, so seeds share compiled code. What changes is passed in and returned.

    A round is `length` steps in each of `lanes` copies of the world, and then one `update`. The
    state is a NamedTuple whose `weights` are all that acting needs. Memory is what each lane
    carries from step to step.
    """

    inputs: Inputs
    outputs: Outputs
    gamma: float
    lanes: int
    length: int

    reports: ClassVar[tuple[str, ...]]  # the names of the numbers that `update` returns

    @property
    def round_steps(self) -> int:
        return self.lanes * self.length

    @property
    def n_draws(self) -> int:
        """How many uniform numbers `act` takes for each lane."""
        return self.outputs.n_draws

    @property
    def note_size(self) -> int:
        return 0

    def initial(self, rng: np.random.Generator) -> Any:
        raise NotImplementedError

    def blank_memory(self, lanes: int) -> Any:
        raise NotImplementedError

    def act(
        self, weights: Any, memory: Any, seen: Seen, draws: Array | None
    ) -> tuple[Array, Any, Array]:
        """Each lane's action, memory and note. Without draws it does not explore."""
        raise NotImplementedError

    def update(self, state: Any, memory: Any, steps: Steps, key: Array) -> tuple[Any, Array]:
        """The new state and the reports. `memory` is as it was before the first step."""
        raise NotImplementedError

    def blank_steps(self) -> Steps:
        def zeros(dtype: type, *shape: int) -> Array:
            return np.zeros((self.length, self.lanes, *shape), dtype)

        observations = [zeros(self.inputs.dtype, *self.inputs.shape) for _ in range(2)]
        return Steps(
            Seen(observations[0], zeros(bool, self.outputs.size), zeros(bool)),
            action=self.outputs.blank(self.length, self.lanes),
            note=zeros(np.float32, self.note_size),
            reward=zeros(np.float32),
            next_observation=observations[1],
            terminated=zeros(bool),
            ended=zeros(bool),
            duration=zeros(np.float32),
        )


def acting(learner: Learner, weights: Any) -> Callable[[Any, Seen, Array | None], Any]:
    """`learner.act` with these weights, compiled. They are flattened once, not at each step."""
    leaves, structure = jax.tree.flatten(weights)
    return partial(_act, learner, structure, leaves)


@partial(jax.jit, static_argnums=(0, 1))
def _act(learner: Learner, structure: Any, leaves: list[Array], *step: Any) -> Any:
    return learner.act(jax.tree.unflatten(structure, leaves), *step)


@partial(jax.jit, static_argnums=0, donate_argnums=1)
def update(learner: Learner, state: Any, memory: Any, steps: Steps, key: Array) -> Any:
    return learner.update(state, memory, steps, as_key(key))


def key_data(seed: int, stream: str, position: int) -> Array:
    """Names the random numbers of one use of a seed at one position, so no generator is kept."""
    return np.array([derive_seed(seed, stream) % 2**32, position % 2**32], np.uint32)


def as_key(data: Array) -> Array:
    return jax.random.wrap_key_data(data, impl="threefry2x32")


def where(condition: Array, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes where `condition` holds and `other` elsewhere, leaf by leaf."""

    def pick(yes: Array, no: Array) -> Array:
        spread = condition.reshape(condition.shape + (1,) * (no.ndim - condition.ndim))
        return jnp.where(spread, yes, no)

    return jax.tree.map(pick, chosen, other)


def flattened(tree: Any) -> Any:
    """With time and lanes as one axis."""
    return jax.tree.map(lambda x: x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]), tree)


def by_lane(tree: Any) -> Any:
    """With time and lanes swapped."""
    return jax.tree.map(lambda x: x.swapaxes(0, 1), tree)


def write(target: Any, place: Any, values: Any) -> None:
    """Put `values` at `place` in each of the NumPy arrays of `target`."""
    for array, value in zip(jax.tree.leaves(target), jax.tree.leaves(values), strict=True):
        array[place] = value


def to_arrays(tree: Any) -> list[Array]:
    return [np.array(leaf) for leaf in jax.tree.leaves(tree)]


def from_arrays(like: Any, arrays: list[Array]) -> Any:
    """Undo `to_arrays`, given a tree of the same shape."""
    leaves, structure = jax.tree.flatten(like)
    pairs = zip(leaves, arrays, strict=True)
    checked = [np.array(new, old.dtype).reshape(old.shape) for old, new in pairs]
    return jax.tree.unflatten(structure, checked)

"""Acting one state at a time: for the user's own loop, and for a fixed policy."""

from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np

from structrl.agents.deep.controls import Controls
from structrl.agents.deep.learner import Learner, Seen, Steps, acting, write
from structrl.agents.deep.senses import OneHot, Senses
from structrl.core.errors import StructRLError
from structrl.core.worlds import Array


class Reader:
    """Turns one of the user's states into what a single lane sees."""

    def __init__(self, senses: Senses, controls: Controls, own_actions: Array | None) -> None:
        self.senses, self.controls, self.own_actions = senses, controls, own_actions

    def read(self, state: Any, available: Iterable[Any] | None = None) -> tuple[Array, Array]:
        observation, allowed = self.senses.encode(state), self.controls.mask(available)
        if self.own_actions is not None and isinstance(self.senses, OneHot):
            allowed &= self.own_actions[self.senses.states.index(state)]
        if not allowed.any():
            raise StructRLError(f"No action is available in state {state!r}.")
        return observation[None], allowed[None]


class Stream:
    """Fills a rollout from one stream of steps: each lane takes up where the one before ended."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.memory = learner.blank_memory(1)
        self.opening_memory = learner.blank_memory(learner.lanes)
        self.steps = learner.blank_steps()
        self.filled = np.zeros((), np.int64)
        self.choices = np.zeros((), np.int64)  # made since the last step
        self.expected: Array = np.zeros((1, *learner.inputs.shape), learner.inputs.dtype)
        self.running = np.zeros((), bool)
        seen, action, note = jax.tree.map(lambda x: x[0, :1].copy(), self.steps[:3])
        self.chosen: Any = seen, action, learner.blank_memory(1), note

    def choose(self, weights: Any, observation: Array, allowed: Array, key: Array) -> Array:
        first = not (self.running and np.array_equal(observation, self.expected))
        seen = Seen(observation, allowed, np.array([first]))
        rng = np.random.default_rng([*key, int(self.filled), int(self.choices)])
        draws = rng.random((1, self.learner.n_draws), np.float32)
        made = jax.tree.map(np.asarray, acting(self.learner, weights)(self.memory, seen, draws))
        self.chosen, self.choices = (seen, *made), self.choices + 1
        return made[0][0]

    def has_chosen(self, observation: Array) -> bool:
        return bool(self.choices) and np.array_equal(observation, self.chosen[0].observation)

    def add(
        self, action: Array, reward: float, reached: Array, ends: tuple[bool, bool], duration: float
    ) -> tuple[Any, Steps] | None:
        """Complete the step that was chosen. Returns the memory and the rollout once it is full."""
        seen, _, memory, note = self.chosen
        lane, time = divmod(int(self.filled), self.learner.length)
        if time == 0:
            write(self.opening_memory, slice(lane, lane + 1), self.memory)
        elif seen.first[0]:  # The episode before may have been left without a flag.
            self.steps.ended[time - 1, lane] = True
        step = Steps(seen, action, note, reward, reached, ends[0], any(ends), duration)
        write(self.steps, (time, slice(lane, lane + 1)), step)
        self.memory, self.expected, self.running = memory, reached[None], np.array(not any(ends))
        self.filled, self.choices = (self.filled + 1) % self.learner.round_steps, 0 * self.choices
        return None if self.filled else jax.tree.map(np.copy, (self.opening_memory, self.steps))

    @property
    def arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "learner"}


class DeepPolicy:
    """`policy(state)` is the action with a blank memory, as at the start of an episode.

    `policy.episode()` gives a function that remembers: its goal, its option, or its LSTM's state.
    """

    def __init__(self, learner: Learner, weights: Any, reader: Reader) -> None:
        self.learner, self.reader = learner, reader
        self.weights = jax.device_put(jax.tree.map(np.array, weights))

    def action(self, state: Any, available: Iterable[Any] | None = None) -> Any:
        return self.episode()(state, available)

    __call__ = __getitem__ = action

    def episode(self) -> Callable[..., Any]:
        act = acting(self.learner, self.weights)
        memory, first = self.learner.blank_memory(1), True

        def follow(state: Any, available: Iterable[Any] | None = None) -> Any:
            nonlocal memory, first
            seen, first = Seen(*self.reader.read(state, available), np.array([first])), False
            action, memory, _ = act(memory, seen, None)
            return self.reader.controls.decode(np.asarray(action)[0])

        return follow

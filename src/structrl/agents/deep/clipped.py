"""PPO's networks and losses, from which the other on-policy agents are built too."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.agents.deep.learner import where
from structrl.agents.deep.networks import LSTM, Eyes, Perceptron
from structrl.agents.deep.returns import advantages, standardised
from structrl.core.errors import number
from structrl.core.worlds import Array

FIRST_LOG_STD = -0.5


def clipped_loss(log_ratio: Array, advantage: Array, clip: float) -> Array:
    """−min(ρA, clip(ρ, 1 − ε, 1 + ε)·A)."""
    ratio = jnp.exp(log_ratio)
    return -jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - clip, 1 + clip) * advantage)


def value_loss(value: Array, target: Array) -> Array:
    return 0.5 * (value - target) ** 2


class Targets(NamedTuple):
    log_chance: Array  # of the action, when it was taken
    advantage: Array  # standardised
    value: Array


@dataclass(frozen=True)
class Objective:
    trace: float
    clip: float
    entropy: float

    @classmethod
    def checked(cls, trace: float, clip: float, entropy: float) -> "Objective":
        return cls(
            number("trace", trace, 0.0, 1.0),
            number("clip", clip, 0.0, above=True),
            number("entropy", entropy, 0.0),
        )

    def targets(
        self,
        log_chance: Array,
        rewards: Array,
        discounts: Array,
        ended: Array,
        values: Array,
        next_values: Array,
    ) -> Targets:
        advantage = advantages(rewards, discounts, ended, values, next_values, self.trace)
        return Targets(log_chance, standardised(advantage), values + advantage)

    def loss(self, log_chance: Array, entropy: Array, value: Array, targets: Targets) -> Array:
        policy = clipped_loss(log_chance - targets.log_chance, targets.advantage, self.clip)
        return (policy + value_loss(value, targets.value) - self.entropy * entropy).mean()


class Tower(NamedTuple):
    """Convolutions for an image, perhaps an LSTM, and two hidden layers."""

    eyes: Eyes
    lstm: LSTM | None
    layers: Perceptron

    @classmethod
    def initial(
        cls,
        rng: np.random.Generator,
        shape: tuple[int, ...],
        outputs: int,
        width: int,
        gain: float,
        lstm: bool = False,
    ) -> "Tower":
        eyes = Eyes(rng, shape)
        layers = Perceptron(rng, (width if lstm else eyes.size, width, width, outputs), gain)
        return cls(eyes, LSTM(rng, eyes.size, width) if lstm else None, layers)

    def __call__(self, observation: Array) -> Array:
        """For a tower without an LSTM."""
        return self.layers(self.eyes(observation))

    def step(self, memory: Array, observation: Array, first: Array) -> tuple[Array, Array]:
        """The output and the new memory."""
        if self.lstm is None:
            return self(observation), memory
        entered = self.lstm.entry(self.eyes(observation))
        memory, output = self.lstm.step(entered, where(first, 0.0, memory))
        return self.layers(output), memory

    def unroll(self, memory: Array, observations: Array, firsts: Array) -> tuple[Array, Array]:
        """The output and the memory after each step. Only the recurrence goes step by step."""
        if (lstm := self.lstm) is None:
            return self(observations), memory

        def step(memory: Array, given: tuple[Array, Array]) -> tuple[Array, Any]:
            memory, output = lstm.step(given[0], where(given[1], 0.0, memory))
            return memory, (output, memory)

        entered = lstm.entry(self.eyes(observations))
        _, (outputs, memories) = jax.lax.scan(step, memory, (entered, firsts))
        return self.layers(outputs), memories


class ActorCritic(NamedTuple):
    actor: Tower
    critic: Tower
    log_std: Array  # of continuous actions

    @classmethod
    def initial(
        cls,
        rng: np.random.Generator,
        shape: tuple[int, ...],
        actions: int,
        width: int,
        lstm: bool = False,
        copies: int = 1,
    ) -> "ActorCritic":
        """With `copies`, the last layers hold that many policies and values side by side."""
        return cls(
            Tower.initial(rng, shape, copies * actions, width, 0.01, lstm),
            Tower.initial(rng, shape, copies, width, 0.1, lstm),
            np.full(actions, FIRST_LOG_STD, np.float32),
        )

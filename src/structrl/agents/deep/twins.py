"""TD3's networks, losses and updates, which both levels of HIRO use too."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from structrl.agents.deep.controls import normal
from structrl.agents.deep.descent import blank_moments, descend
from structrl.agents.deep.learner import where
from structrl.agents.deep.networks import Eyes, Perceptron, relu
from structrl.core.errors import number, whole
from structrl.core.worlds import Array

TARGET_NOISE, TARGET_NOISE_LIMIT = 0.2, 0.5
POLICY_DELAY = 2
SATURATION_COST = 0.01


def critic_target(reward: Array, discount: Array, first: Array, second: Array) -> Array:
    """y = r + γ·min(Q₁′, Q₂′)."""
    return reward + discount * jnp.minimum(first, second)


def critic_loss(first: Array, second: Array, target: Array) -> Array:
    return ((first - target) ** 2 + (second - target) ** 2).mean()


def actor_loss(values: Array, before_tanh: Array) -> Array:
    """−Q₁(s, μ(s)), and a small cost that keeps tanh from saturating."""
    return SATURATION_COST * (before_tanh**2).mean() - values.mean()


def smoothed(action: Array, noise: Array) -> Array:
    """The target policy's action; `noise` is standard normal."""
    clipped = jnp.clip(TARGET_NOISE * noise, -TARGET_NOISE_LIMIT, TARGET_NOISE_LIMIT)
    return jnp.clip(action + clipped, -1.0, 1.0)


class Transition(NamedTuple):
    observation: Array
    action: Array
    reward: Array
    discount: Array
    next_observation: Array

    @classmethod
    def blank(cls, observation: Array, actions: int) -> "Transition":
        zero = np.zeros((), np.float32)
        return cls(observation, np.zeros(actions, np.float32), zero, zero, observation)

    def scaled(self, scale: Callable[[Array], Array]) -> "Transition":
        return self._replace(
            observation=scale(self.observation), next_observation=scale(self.next_observation)
        )


class Actor(NamedTuple):
    eyes: Eyes
    layers: Perceptron

    def before_tanh(self, observation: Array) -> Array:
        return self.layers(self.eyes(observation))

    def __call__(self, observation: Array) -> Array:
        return jnp.tanh(self.before_tanh(observation))


class Critics(NamedTuple):
    eyes: Eyes
    twins: list[Perceptron]

    def __call__(self, observation: Array, action: Array) -> tuple[Array, Array]:
        joined = jnp.concatenate([self.eyes(observation), action], -1)
        return self.twins[0](joined)[..., 0], self.twins[1](joined)[..., 0]


class Networks(NamedTuple):
    actor: Actor
    critics: Critics
    targets: tuple[Actor, Critics]
    actor_moments: Any
    critic_moments: Any


@dataclass(frozen=True)
class Twins:
    """TD3's updates, on scaled observations and on actions within ±1."""

    width: int
    actor_rate: float
    critic_rate: float
    tau: float
    batch: int
    updates: int  # of the critics, in each round

    @classmethod
    def checked(cls, settings: dict[str, Any], round_steps: int, prefix: str = "") -> "Twins":
        """From an agent's settings, whose names but for `critic_alpha` begin with `prefix`."""

        def given(name: str) -> tuple[str, Any]:
            return prefix + name, settings[prefix + name]

        return cls(
            whole(*given("width"), 1, 4096),
            number(*given("alpha"), 0.0, above=True),
            number("critic_alpha", settings["critic_alpha"], 0.0, above=True),
            number(*given("tau"), 0.0, 1.0, above=True),
            whole(*given("batch"), 1, 2**14),
            math.ceil(round_steps * number(*given("updates_per_step"), 0.0, 50.0, above=True)),
        )

    def initial(self, rng: np.random.Generator, shape: tuple[int, ...], actions: int) -> Networks:
        def layers(inputs: int, outputs: int, gain: float) -> Perceptron:
            return Perceptron(rng, (inputs, self.width, self.width, outputs), gain, relu)

        eyes = Eyes(rng, shape)
        actor = Actor(eyes, layers(eyes.size, actions, 0.01))
        critics = Critics(Eyes(rng, shape), [layers(eyes.size + actions, 1, 0.1) for _ in range(2)])
        targets = jax.tree.map(np.copy, (actor, critics))
        return Networks(actor, critics, targets, blank_moments(actor), blank_moments(critics))

    def learn(
        self, nets: Networks, sample: Callable[[Array], Transition], draws: Array, ready: Array
    ) -> tuple[Networks, Array]:
        """One round's updates, if `ready`. `sample` turns the draws beyond the action's size into
        a batch. Returns the networks, and the last losses of the critics and the actor."""
        actions = len(nets.actor.layers.layers[-1].bias)

        def cycle(index: Array, learned: tuple[Networks, Array]) -> tuple[Networks, Array]:
            def improve(critics: tuple[Critics, Any], drawn: Array) -> tuple[Any, Any]:
                batch, noise = sample(drawn[:, actions:]), normal(drawn[:, :actions])
                critics, loss = self._improve_critics(*critics, nets.targets, batch, noise)
                return critics, (loss, batch.observation)

            nets = learned[0]
            (critics, moments), (losses, observations) = jax.lax.scan(
                improve, (nets.critics, nets.critic_moments), draws[index]
            )
            nets = nets._replace(critics=critics, critic_moments=moments)
            nets, loss = self._improve_actor(nets, observations[-1])
            return nets, jnp.stack([losses[-1], loss])

        start = nets, jnp.zeros(2, np.float32)
        learned: tuple[Networks, Array] = jax.lax.fori_loop(0, ready * len(draws), cycle, start)
        return learned

    def draws(self, key: Array, columns: int) -> Array:
        cycles = math.ceil(self.updates / POLICY_DELAY)
        return jax.random.uniform(key, (cycles, POLICY_DELAY, self.batch, columns), np.float32)

    def _improve_critics(
        self, critics: Critics, moments: Any, targets: Any, batch: Transition, noise: Array
    ) -> tuple[tuple[Critics, Any], Array]:
        next_action = smoothed(targets[0](batch.next_observation), noise)
        later = targets[1](batch.next_observation, next_action)
        target = critic_target(batch.reward, batch.discount, *later)

        def objective(critics: Critics) -> Array:
            return critic_loss(*critics(batch.observation, batch.action), target)

        loss, gradient = jax.value_and_grad(objective)(critics)
        return descend(critics, moments, gradient, self.critic_rate), loss

    def _improve_actor(self, nets: Networks, observation: Array) -> tuple[Networks, Array]:
        def objective(actor: Actor) -> Array:
            before_tanh = actor.before_tanh(observation)
            return actor_loss(nets.critics(observation, jnp.tanh(before_tanh))[0], before_tanh)

        loss, gradient = jax.value_and_grad(objective)(nets.actor)
        actor, moments = descend(nets.actor, nets.actor_moments, gradient, self.actor_rate)
        targets = optax.incremental_update((actor, nets.critics), nets.targets, self.tau)
        return nets._replace(actor=actor, actor_moments=moments, targets=targets), loss


def explored(action: Array, noise: float, at_random: Array, draws: Array) -> Array:
    """`action` with Gaussian noise or, where `at_random`, a uniform action."""
    return where(at_random, 2 * draws - 1, jnp.clip(action + noise * normal(draws), -1.0, 1.0))

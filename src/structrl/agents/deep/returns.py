"""Returns and advantages. Time is the first axis, and a discount is 0 at termination."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.core.worlds import Array


def discounted_sums(terms: Array, carried: Array) -> Array:
    """S_t = terms_t + carried_t · S_(t+1)."""

    def back(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        total = step[0] + step[1] * later
        return total, total

    return jax.lax.scan(back, jnp.zeros_like(terms[0]), (terms, carried), reverse=True)[1]


def advantages(
    rewards: Array, discounts: Array, ended: Array, values: Array, next_values: Array, trace: float
) -> Array:
    """A_t = δ_t + γλ·A_(t+1) within an episode, where δ = r + γV(s′) − V(s)."""
    errors = rewards + discounts * next_values - values
    return discounted_sums(errors, jnp.where(ended, 0.0, trace * discounts))


def within_first_episode(ended: Array) -> Array:
    """Whether no earlier step ended an episode."""
    return ended.cumsum(0) - ended == 0


def last_steps(ended: Array, span: int) -> Array:
    """For each step, the last of the `span` steps from it on, short of any end."""
    times = jnp.arange(len(ended)).reshape(-1, *(1,) * (ended.ndim - 1))
    next_end = jax.lax.cummin(jnp.where(ended, times, len(ended) - 1), reverse=True)
    return jnp.minimum(next_end, times + span - 1)


def at_times(values: Array, times: Array) -> Array:
    """values[times[..., lane], lane]."""
    return values[times, jnp.arange(values.shape[1])]


def n_step(rewards: Array, discounts: Array, ended: Array, span: int) -> tuple[Array, Array, Array]:
    """The discounted reward of up to `span` steps, the discount after them, and the last one."""
    last, times = last_steps(ended, span), jnp.arange(len(rewards))[:, None]

    def extend(ahead: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
        total, discount = so_far
        inside = times + ahead <= last
        total += jnp.where(inside, discount * jnp.roll(rewards, -ahead, 0), 0.0)
        return total, discount * jnp.where(inside, jnp.roll(discounts, -ahead, 0), 1.0)

    total, discount = jax.lax.fori_loop(1, span, extend, (rewards, discounts))
    return total, discount, last


def standardised(values: Array) -> Array:
    return (values - values.mean()) / (values.std() + 1e-8)


class Scale(NamedTuple):
    """The typical size of a return so far, or 1 if that is more: the unit of learned values."""

    mean_square: Array = np.zeros((), np.float32)
    count: Array = np.zeros((), np.float32)

    def including(self, rewards: Array, discounts: Array, ended: Array) -> "Scale":
        square = (discounted_sums(rewards, jnp.where(ended, 0.0, discounts)) ** 2).mean()
        count = self.count + 1
        return Scale(self.mean_square + (square - self.mean_square) / count, count)

    @property
    def unit(self) -> Array:
        return jnp.sqrt(jnp.maximum(self.mean_square, 1.0))

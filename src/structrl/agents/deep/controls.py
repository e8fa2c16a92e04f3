"""From the outputs of networks to a domain's actions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces

from structrl.agents.deep.senses import gymnasium_spaces
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError
from structrl.core.worlds import Array

NEVER = -1e9  # the logit of an action that is not available


def normal(draws: Array) -> Array:
    """Standard normal numbers from uniform ones."""
    return math.sqrt(2) * jax.lax.erf_inv(jnp.clip(2 * draws - 1, -0.999999, 0.999999))


def categorical(logits: Array, draw: Array) -> Array:
    """A sample from softmax(logits), from one uniform number."""
    totals = jnp.exp(logits - logits.max(-1, keepdims=True)).cumsum(-1)
    return (totals > draw[..., None] * totals[..., -1:]).argmax(-1)


def taken(values: Array, index: Array) -> Array:
    """values[..., index], with one index for each row."""
    return jnp.where(jnp.arange(values.shape[-1]) == index[..., None], values, 0).sum(-1)


@dataclass(frozen=True)
class Outputs:
    """`size` actions under a softmax or, with bounds, a Gaussian whose ±1 spans the bounds.

    `output` below is the logits or the mean, and `allowed` a mask over the actions.
    """

    size: int
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @property
    def continuous(self) -> bool:
        return bool(self.low)

    @property
    def n_draws(self) -> int:
        return self.size if self.continuous else 1

    def blank(self, *leading: int) -> Array:
        if self.continuous:
            return np.zeros((*leading, self.size), np.float32)
        return np.zeros(leading, np.int32)

    def applied(self, action: Array) -> Array:
        """The action as the world takes it."""
        if not self.continuous:
            return action
        low, high = np.array(self.low, np.float32), np.array(self.high, np.float32)
        return (low + (action + 1) * ((high - low) / 2)).clip(low, high)

    def choose(self, output: Array, log_std: Array, allowed: Array, draws: Array | None) -> Array:
        """A sample or, without draws, the most likely action."""
        if self.continuous:
            if draws is None:
                return output
            return output + jnp.exp(log_std) * normal(draws[..., : self.size])
        logits = jnp.where(allowed, output, NEVER)
        return logits.argmax(-1) if draws is None else categorical(logits, draws[..., 0])

    def judge(
        self, output: Array, log_std: Array, allowed: Array, action: Array
    ) -> tuple[Array, Array]:
        """The log-probability of `action`, and the entropy."""
        if self.continuous:
            spread = jnp.broadcast_to(log_std, output.shape) + math.log(2 * math.pi) / 2
            squares = ((action - output) * jnp.exp(-log_std)) ** 2
            return -(squares / 2 + spread).sum(-1), (spread + 0.5).sum(-1)
        logs = jax.nn.log_softmax(jnp.where(allowed, output, NEVER))
        return taken(logs, action), -(jnp.exp(logs) * logs).sum(-1)


class Controls:
    """Translates the user's actions, to and from those of `outputs`."""

    def __init__(self, domain: Domain) -> None:
        _, self.box = gymnasium_spaces(domain)
        if not isinstance(self.box, spaces.Box):
            self.actions = domain.action_space
            self.outputs, self.signature = Outputs(len(self.actions)), self.actions.signature
            return
        if not (self.box.is_bounded() and np.issubdtype(self.box.dtype, np.floating)):
            raise UnsuitableError(f"The actions of {domain.name} must be bounded real numbers.")
        low, high = (tuple(each.ravel().tolist()) for each in (self.box.low, self.box.high))
        self.outputs, self.signature = Outputs(len(low), low, high), f"{low} {high}"

    def decode(self, action: Array) -> Any:
        if not self.outputs.continuous:
            return self.actions[int(action)]
        return self.outputs.applied(action).reshape(self.box.shape).astype(self.box.dtype)

    def encode(self, action: Any) -> Array:
        if not self.outputs.continuous:
            return np.int32(self.actions.index(action))
        try:
            numbers = np.array(action, np.float32).reshape(self.outputs.size)
        except (TypeError, ValueError):
            numbers = np.array(np.nan)
        if not np.isfinite(numbers).all():
            raise StructRLError(f"The action {action!r} is not in {self.box}.")
        low, high = self.box.low.ravel(), self.box.high.ravel()
        return (2 * (numbers - low) / np.maximum(high - low, 1e-12) - 1).astype(np.float32)

    def mask(self, available: Iterable[Any] | None) -> Array:
        if available is None:
            return np.ones(self.outputs.size, bool)
        if self.outputs.continuous:
            raise StructRLError("Continuous actions cannot be limited with `available`.")
        return np.isin(np.arange(self.outputs.size), list(self.actions.numbers_of(available)))

"""Gradient descent with Adam."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import optax

from structrl.core.errors import number, whole
from structrl.core.worlds import Array

MAX_GRADIENT_NORM = 0.5
_ADAM = optax.scale_by_adam()


def blank_moments(weights: Any) -> Any:
    shapes = jax.eval_shape(_ADAM.init, weights)
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)


def descend(weights: Any, moments: Any, gradient: Any, rate: Any) -> tuple[Any, Any]:
    """`rate` is a number, or a tree with one for each part of the weights."""
    direction, moments = _ADAM.update(gradient, moments)
    steps = jax.tree.map(lambda each, part: optax.tree.scale(-each, part), rate, direction)
    return optax.apply_updates(weights, steps), moments


@dataclass(frozen=True)
class Epochs:
    """Several passes over one batch, in shuffled minibatches, with clipped gradients."""

    rate: Any
    epochs: int
    minibatches: int

    @classmethod
    def checked(cls, alpha: float, epochs: int, minibatches: int, rows: int) -> "Epochs":
        """`rows` is the size of the batch, which caps the number of minibatches."""
        return cls(
            number("alpha", alpha, 0.0, above=True),
            whole("epochs", epochs, 1, 1000),
            min(whole("minibatches", minibatches, 1), rows),
        )

    def run(
        self,
        loss: Callable[[Any, Any], Array],
        weights: Any,
        moments: Any,
        batch: Any,
        key: Array,
        pool: Callable[[Any], Any] = lambda gradient: gradient,
    ) -> tuple[Any, Any, Array]:
        """Returns the weights, the moments and the mean loss. Rows lie along the first axis."""

        def step(learned: tuple[Any, Any], rows: Array | None) -> tuple[tuple[Any, Any], Array]:
            part = batch if rows is None else jax.tree.map(lambda x: x[rows], batch)
            value, gradient = jax.value_and_grad(loss)(learned[0], part)
            gradient, _ = optax.clip_by_global_norm(MAX_GRADIENT_NORM).update(pool(gradient), ())
            return descend(*learned, gradient, self.rate), value

        order, count = None, self.epochs * self.minibatches
        if self.minibatches > 1:
            size = len(jax.tree.leaves(batch)[0])
            shuffled = jax.random.bits(key, (self.epochs, size), np.uint32).argsort(-1)
            order = shuffled[:, : size - size % self.minibatches].reshape(count, -1)
        (weights, moments), losses = jax.lax.scan(step, (weights, moments), order, count)
        return weights, moments, losses.mean()

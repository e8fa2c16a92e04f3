"""Layers that take any leading axes. NumPy draws their weights, so making one compiles nothing."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from structrl.core.worlds import Array

CONVOLUTIONS = ((16, 8, 4), (32, 4, 2))  # channels, size, stride
FORGET_BIAS = 3.0


def relu(x: Array) -> Array:
    return jnp.where(x > 0, x, 0.0)


def _orthogonal(rng: np.random.Generator, inputs: int, outputs: int, gain: float) -> Array:
    q, r = np.linalg.qr(rng.normal(size=(max(inputs, outputs), min(inputs, outputs))))
    q *= gain * np.sign(np.diag(r))
    return np.ascontiguousarray(q if inputs >= outputs else q.T, np.float32)


class Dense(eqx.Module):
    weight: Array
    bias: Array

    def __init__(self, rng: np.random.Generator, inputs: int, outputs: int, gain: float = 1.0):
        self.weight = _orthogonal(rng, inputs, outputs, gain)
        self.bias = np.zeros(outputs, np.float32)

    def __call__(self, x: Array) -> Array:
        rows = x.reshape(-1, x.shape[-1]) @ self.weight + self.bias
        return rows.reshape(*x.shape[:-1], -1)


class Perceptron(eqx.Module):
    """Layers of the given sizes. The last is linear, and starts at `gain` times the usual size."""

    layers: list[Dense]
    activation: Callable[[Array], Array] = eqx.field(static=True)

    def __init__(
        self,
        rng: np.random.Generator,
        sizes: Sequence[int],
        gain: float = 1.0,
        activation: Callable[[Array], Array] = jnp.tanh,
    ) -> None:
        hidden = [Dense(rng, *pair, math.sqrt(2)) for pair in pairwise(sizes[:-1])]
        self.layers, self.activation = [*hidden, Dense(rng, sizes[-2], sizes[-1], gain)], activation

    def __call__(self, x: Array) -> Array:
        for layer in self.layers[:-1]:
            x = self.activation(layer(x))
        return self.layers[-1](x)


class Eyes(eqx.Module):
    """Turns an image into `size` features, with two convolutions. A vector passes unchanged."""

    kernels: list[Dense]
    size: int = eqx.field(static=True)

    def __init__(self, rng: np.random.Generator, shape: tuple[int, ...]) -> None:
        self.kernels = []
        for channels, side, stride in CONVOLUTIONS if len(shape) == 3 else ():
            self.kernels.append(Dense(rng, side * side * shape[2], channels, math.sqrt(2)))
            shape = (*((each - side) // stride + 1 for each in shape[:2]), channels)
        self.size = math.prod(shape)

    def __call__(self, x: Array) -> Array:
        if not self.kernels:
            return x
        leading, x = x.shape[:-3], x.reshape(-1, *x.shape[-3:])
        for layer, (channels, side, stride) in zip(self.kernels, CONVOLUTIONS, strict=True):
            kernel, axes = layer.weight.reshape(side, side, -1, channels), ("NHWC", "HWIO", "NHWC")
            x = jax.lax.conv_general_dilated(x, kernel, (stride, stride), "VALID", None, None, axes)
            x = relu(x + layer.bias)
        return x.reshape(*leading, -1)


class LSTM(eqx.Module):
    """Its memory is one array: the output, then the cell."""

    entry: Dense
    recurrent: Array

    def __init__(self, rng: np.random.Generator, inputs: int, width: int) -> None:
        self.entry = Dense(rng, inputs, 4 * width, 2.0)
        self.entry.bias[:width] = FORGET_BIAS
        self.recurrent = _orthogonal(rng, width, 4 * width, 1.0)

    def step(self, entered: Array, memory: Array) -> tuple[Array, Array]:
        """The new memory and the output. `entered` is `entry(input)`."""
        output, cell = jnp.split(memory, 2, -1)
        forget, admit, emit, content = jnp.split(entered + output @ self.recurrent, 4, -1)
        cell = _sigmoid(forget) * cell + _sigmoid(admit) * jnp.tanh(content)
        output = _sigmoid(emit) * jnp.tanh(cell)
        return jnp.concatenate([output, cell], -1), output


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)  # XLA's tanh is faster than its exp and division.


def stacked(trees: Sequence[Any]) -> Any:
    """Trees of the same shape as one, with a new first axis."""
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)

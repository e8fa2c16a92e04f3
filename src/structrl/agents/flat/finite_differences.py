"""Kohl and Stone's (2004) search by finite differences, on any vector of parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled
from structrl.core.errors import StructRLError, number, whole


@compiled
def find_direction(totals: Floats, counts: Ints, direction: Floats) -> None:
    """Write A / ‖A‖, or zeros, into `direction`.

    Row j of `totals` sums the scores of the variants that shifted parameter j by −ε, 0 and +ε.
    Aⱼ is mean₊ − mean₋, or 0 if the unshifted group beats both or a group is empty.
    """
    norm = 0.0
    for j in range(len(direction)):
        direction[j] = 0.0
        if counts[j, 0] and counts[j, 1] and counts[j, 2]:
            lower, higher = totals[j, 0] / counts[j, 0], totals[j, 2] / counts[j, 2]
            if totals[j, 1] / counts[j, 1] <= max(lower, higher):
                direction[j] = higher - lower
                norm = math.hypot(norm, direction[j])
    if norm > 0:
        for j in range(len(direction)):
            direction[j] /= norm


@dataclass(frozen=True)
class Search:
    """`path` (iterations + 1, parameters) begins at the start; `scores` are each round's mean."""

    path: Floats
    scores: Floats

    @property
    def parameters(self) -> Floats:
        return np.array(self.path[-1])


def search_parameters(
    score: Callable[[Floats], float],
    start: Any,
    shift: Any,
    *,
    iterations: int = 100,
    variants: int = 15,
    step: float = 2.0,
    seed: int = 0,
) -> Search:
    """Climb `score`, which may be noisy, calling it `variants` times in each iteration.

    A variant moves each parameter by −`shift`, 0 or +`shift` (one number, or one per parameter).
    Each iteration then moves `step` shifts along `find_direction`.
    """
    start, shift = _vector("start", start), _vector("shift", shift)
    if len(shift) not in (1, len(start)) or shift.min() <= 0:
        raise StructRLError(f"shift must be one positive number, or {len(start)} of them.")
    variants, step = whole("variants", variants, 3), number("step", step, 0.0, above=True)
    generator = np.random.default_rng(whole("seed", seed))
    path, means, direction = [start], [], np.zeros(len(start))
    for _ in range(whole("iterations", iterations)):
        signs = generator.integers(-1, 2, (variants, len(start)))
        scores = np.array([number("A score", score(path[-1] + shift * each)) for each in signs])
        groups = signs[..., None] == np.array([-1, 0, 1])
        # Equal scores must give no direction, which rounding in their sums would spoil.
        find_direction(np.tensordot(scores - scores[0], groups, 1), groups.sum(axis=0), direction)
        path.append(path[-1] + step * shift * direction)
        means.append(scores.mean())
    return Search(np.array(path), np.array(means))


def _vector(name: str, values: Any) -> Floats:
    try:
        vector = np.array(values, float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise StructRLError(f"{name} must be a list of numbers: {error}") from error
    if vector.ndim != 1 or not len(vector) or not np.isfinite(vector).all():
        raise StructRLError(f"{name} must be a flat list of finite numbers, not {values!r}.")
    return vector

"""The Bellman equations of a model at one discount, in the form that every method reads."""

from typing import Any, NamedTuple

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.compiling import compiled, inlined
from structrl.core.errors import StructRLError
from structrl.core.model import Model

EPSILON = float(np.finfo(float).eps)
TINY = 1e-200  # a residual that counts as none, and whose products do not underflow


class NotConvergedError(StructRLError):
    """The values could not be shown to lie within the tolerance."""


class Problem(NamedTuple):
    """V(s) = max over the pairs of s of reward + gamma · Σ weight · V(target).

    Every state has a pair with a finite reward; −inf marks an action that is missing. A pair
    without weight ends the episode. A policy is an array with one pair for each state.
    """

    first: Ints  # the pairs of state s are first[s]:first[s + 1]
    offsets: Ints  # the outcomes of pair p are offsets[p]:offsets[p + 1]
    targets: Indices
    weights: Floats
    rewards: Floats
    gamma: float
    least: float  # bounds on gamma · Σ weight over the pairs
    most: float
    rounding: float  # bounds the rounding error of a backup, as a share of the largest value

    @property
    def n_states(self) -> int:
        return len(self.first) - 1

    @property
    def deterministic(self) -> bool:
        return len(self.targets) <= len(self.rewards) and bool(np.diff(self.offsets).max() <= 1)

    def is_local(self, exceptions: float = 0.2, within: int | None = None) -> bool:
        """Whether all but a share of steps lead to a nearby state number, judging by a sample."""
        count = len(self.targets)
        outcomes = np.random.default_rng(0).integers(max(count, 1), size=min(count, 500))
        pairs = np.searchsorted(self.offsets, outcomes, "right") - 1
        jumps = np.abs(np.searchsorted(self.first, pairs, "right") - 1 - self.targets[outcomes])
        far = jumps > (within or self.n_states / 20)
        return bool(far.sum() <= exceptions * np.count_nonzero(jumps))

    def owners(self) -> Ints:
        """The state of each pair."""
        return np.repeat(np.arange(self.n_states), np.diff(self.first))

    def backup(self, values: Floats) -> tuple[Floats, Ints]:
        """One step of the Bellman operator, and the first best pair of each state."""
        backed_up, policy = np.empty(self.n_states), np.empty(self.n_states, np.int64)
        _backup(self, values, backed_up, policy)
        return backed_up, policy

    def onward(self, values: Floats) -> Floats:
        """For each pair, Σ weight · values[target]."""
        sums = np.empty(len(self.rewards))
        _onward(self, values, sums)
        return sums

    def noise(self, values: Floats) -> float:
        """The residual that rounding alone can leave."""
        return self.rounding * largest(values)

    def select(self, pairs: Ints | Indices, first: Ints, names: Ints) -> "Problem":
        """The problem made of `pairs`, grouped by `first`, where state s is now `names[s]`."""
        offsets, pairs = np.zeros(len(pairs) + 1, np.int64), pairs.astype(np.int32, copy=False)
        _count_outcomes(self, pairs, offsets)
        targets, weights = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
        chosen = Problem(first, offsets, targets, weights, np.empty(len(pairs)), *self[5:])
        _copy_outcomes(self, pairs, names.astype(np.int32), chosen)
        return chosen

    def following(self, policy: Ints) -> "Problem":
        """The problem in which each state has only its pair in `policy`."""
        numbers = np.arange(self.n_states + 1)
        return self.select(policy, numbers, numbers)

    def reordered(self, order: Ints) -> "Problem":
        """The same problem with `order[i]` as state i."""
        counts = np.diff(self.first)[order]
        first = np.append(0, counts.cumsum())
        pairs = np.repeat((self.first[order] - first[:-1]).astype(np.int32), counts)
        pairs += np.arange(len(pairs), dtype=np.int32)
        return self.select(pairs, first, inverse(order))


def problem_of(model: Model, gamma: float) -> Problem:
    """Pair s·A + a keeps its number. Episodes that end lead to one more state, the last."""
    offsets = np.asarray(model.offsets, np.int64)
    targets = np.asarray(model.next_states, np.int32)
    first = np.arange(0, len(offsets), model.n_actions)
    rewards = model.pair_rewards(gamma).ravel()
    if model.can_end or gamma == 1.0:
        first, offsets = np.append(first, len(offsets)), np.append(offsets, offsets[-1])
    if model.can_end:
        targets = np.where(model.terminated, np.int32(model.n_states), targets)
    weights, factor = model.probabilities, gamma
    if model.durations is not None and gamma < 1.0:
        weights, factor = weights * model.discounts(gamma), 1.0
    least, most, widest = _extremes(offsets, weights)
    idle = np.append(np.flatnonzero(~model.has_action), np.arange(model.n_states, len(first) - 1))
    if len(idle):
        rewards = np.append(rewards, np.zeros(len(first) - 1 - model.n_states))
        rewards[first[idle]] = 0.0
    rounding = (widest + 4) * EPSILON
    least, most = 0.0 if len(idle) else least * (1 - rounding), most * (1 + rounding)
    return Problem(
        first, offsets, targets, weights, rewards, factor, factor * least, factor * most, rounding
    )


def largest(values: Floats) -> float:
    return float(max(values.max(), -values.min()))


def inverse(order: Ints) -> Ints:
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


@inlined
def span(pointers: Ints, row: Any) -> range:
    """pointers[row]:pointers[row + 1], unsigned, which spares a test for negative indices."""
    return range(np.uint64(pointers[np.uint64(row)]), np.uint64(pointers[np.uint64(row + 1)]))


@inlined
def weighted_sum(
    offsets: Ints, targets: Indices, weights: Floats, values: Floats, pair: Any
) -> float:
    total = 0.0
    for outcome in span(offsets, pair):
        total += weights[outcome] * values[np.uint32(targets[outcome])]
    return total


@inlined
def staying(offsets: Ints, targets: Indices, weights: Floats, state: Any, pair: Any) -> float:
    total = 0.0
    for outcome in span(offsets, pair):
        total += weights[outcome] if targets[outcome] == state else 0.0
    return total


@inlined
def repeated(old: float, new: float, stay: float) -> float:
    """Where repeating a backup from `old` to `new` would lead, unless rounding would swell."""
    return new + (new - old) * stay / (1.0 - stay) if stay < 0.999 else new


@compiled
def _backup(problem: Problem, values: Floats, backed_up: Floats, policy: Ints) -> None:
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    for state in range(len(values)):
        best, chosen = -np.inf, first[state]
        for pair in span(first, state):
            value = rewards[pair] + gamma * weighted_sum(offsets, targets, weights, values, pair)
            chosen = np.int64(pair) if value > best else chosen
            best = max(best, value)
        backed_up[state], policy[state] = best, chosen


@compiled
def _onward(problem: Problem, values: Floats, sums: Floats) -> None:
    offsets, targets, weights = problem[1:4]
    for pair in range(len(sums)):
        sums[pair] = weighted_sum(offsets, targets, weights, values, pair)


@compiled
def _extremes(offsets: Ints, weights: Floats) -> tuple[float, float, int]:
    """The least and the most weight of a pair that has outcomes, and the most outcomes."""
    least, most, widest = 1.0, 0.0, 0
    for pair in range(len(offsets) - 1):
        count, weight = offsets[pair + 1] - offsets[pair], 0.0
        for outcome in span(offsets, pair):
            weight += weights[outcome]
        least, most = min(least, weight if count else 1.0), max(most, weight)
        widest = max(widest, count)
    return least, most, widest


@compiled
def _count_outcomes(problem: Problem, pairs: Indices, offsets: Ints) -> None:
    for row in range(len(pairs)):
        count = problem.offsets[pairs[row] + 1] - problem.offsets[pairs[row]]
        offsets[row + 1] = offsets[row] + count


@compiled
def _copy_outcomes(problem: Problem, pairs: Indices, names: Indices, chosen: Problem) -> None:
    offsets, targets, weights, rewards = problem[1:5]
    new_targets, new_weights, new_rewards = chosen[2:5]
    position = 0
    for row, pair in enumerate(pairs):
        new_rewards[row] = rewards[pair]
        for outcome in span(offsets, pair):
            new_targets[position] = names[np.uint32(targets[outcome])]
            new_weights[position] = weights[outcome]
            position += 1

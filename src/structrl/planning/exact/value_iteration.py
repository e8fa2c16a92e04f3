"""Value iteration, and modified policy iteration (Puterman and Shin, 1978), with two savings.

An action that trails the best by more than the values have since drifted apart is not looked at
(Hastings and van Nunen, 1977). Where all steps are discounted alike, a change that all states
share is summed to infinity at once (MacQueen, 1966), so a problem converges as fast as it mixes.
"""

from collections.abc import Iterator

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled
from structrl.planning.exact.problem import TINY, Problem, span, weighted_sum


def value_iteration(
    problem: Problem, values: Floats, target: float, evaluations: int = 0
) -> Iterator[float]:
    """Update `values` until the residual is within `target`; yield their ratio after each sweep.

    After each backup come `evaluations` more that keep its actions.
    """
    least, most, size = problem.least, problem.most, len(values)
    alike = most - least < 0.01 * (1.0 - most)
    chain, policy, safe_until = _empty_chain(problem), np.full(size, -1), np.full(size, -1.0)
    old, new, drift, keep_for = values, np.empty(size), 0.0, 0
    while True:
        if not keep_for:
            _choose(problem, old, drift, safe_until, policy, chain)
        low, high, top = _follow(chain, old, new)
        old, new = new, old
        enough = max(target, problem.rounding * top, TINY)
        settled = max(high, -low) <= enough
        if settled and not keep_for:
            break
        drift += max(most * high, least * high) - min(most * low, least * low)
        if alike and not settled and high - low <= max(0.1 * abs(high + low), 2 * enough):
            shift = (high + low) / 2 * most / (1.0 - most)
            old += shift
            drift += abs(shift) * (most - least) + problem.rounding * (top + abs(shift))
        keep_for = 0 if settled else (keep_for - 1) % (evaluations + 1)
        yield max((high - low) / 2 if alike else max(high, -low), enough) / enough
    values[:] = old


def _empty_chain(problem: Problem) -> Problem:
    """Room for any one pair of each state. A compact copy is read several times faster."""
    size = problem.n_states
    offsets = np.zeros(size + 1, np.int64)
    _make_room(problem, offsets)
    outcomes = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
    return Problem(np.arange(size + 1), offsets, *outcomes, np.empty(size), *problem[5:])


@compiled
def _make_room(problem: Problem, room: Ints) -> None:
    for state in range(len(room) - 1):
        widest = 0
        for pair in range(problem.first[state], problem.first[state + 1]):
            widest = max(widest, problem.offsets[pair + 1] - problem.offsets[pair])
        room[state + 1] = room[state] + widest


@compiled
def _choose(
    problem: Problem, values: Floats, drift: float, safe_until: Floats, policy: Ints, chain: Problem
) -> None:
    """Copy the best pair into `chain`, in the states where it may have changed."""
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    own_offsets, own_targets, own_weights, own_rewards = chain[1:5]
    for state in range(len(values)):
        if drift < safe_until[state]:
            continue
        best, second, chosen = -np.inf, -np.inf, first[state]
        for pair in span(first, state):
            value = rewards[pair] + gamma * weighted_sum(offsets, targets, weights, values, pair)
            chosen = np.int64(pair) if value > best else chosen
            second = max(second, min(best, value))
            best = max(best, value)
        safe_until[state] = drift + (best - second)
        if chosen != policy[state]:
            policy[state], own_rewards[state] = chosen, rewards[chosen]
            outcome, end = offsets[chosen], offsets[chosen + 1]
            for position in span(own_offsets, state):
                own_targets[position] = targets[outcome] if outcome < end else state
                own_weights[position] = weights[outcome] if outcome < end else 0.0
                outcome += 1


@compiled
def _follow(chain: Problem, old: Floats, new: Floats) -> tuple[float, float, float]:
    """Returns the least change, the greatest change and the largest value."""
    offsets, targets, weights, rewards, gamma = chain[1:6]
    low, high, top = np.inf, -np.inf, 0.0
    for state in range(len(old)):
        value = rewards[state] + gamma * weighted_sum(offsets, targets, weights, old, state)
        new[state] = value
        low, high = min(low, value - old[state]), max(high, value - old[state])
        top = max(top, abs(value))
    return low, high, top

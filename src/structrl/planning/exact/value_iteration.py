"""Value iteration, with two savings that leave its iterates' limit alone.

An action that trails the best by more than the values have since drifted apart is not looked at
(Hastings and van Nunen, 1977). Where all steps are discounted alike, a change that all states
share is summed to infinity at once (MacQueen, 1966), so a problem converges as fast as it mixes.
"""

from collections.abc import Iterator

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled
from structrl.planning.exact.problem import Problem, largest, span, weighted_sum


def value_iteration(problem: Problem, values: Floats, target: float) -> Iterator[float]:
    """Update `values` until the residual is within `target`; yield what is left on the way."""
    least, most = problem.least, problem.most
    alike = most - least < 0.01 * (1.0 - most)
    policy, safe_until = np.zeros(len(values), np.int64), np.full(len(values), -1.0)
    old, new, drift = values, np.empty(len(values)), 0.0
    while True:
        low, high, size = _sweep(problem, old, new, policy, safe_until, drift)
        old, new = new, old
        enough = max(target, problem.rounding * size)
        if max(high, -low) <= enough:
            break
        drift += max(most * high, least * high) - min(most * low, least * low)
        if alike and high - low <= max(0.1 * abs(high + low), 2 * enough):
            shift = (high + low) / 2 * most / (1.0 - most)
            old += shift
            drift += abs(shift) * (most - least) + problem.rounding * largest(old)
        yield max((high - low) / 2, enough) if alike else max(high, -low)
    values[:] = old


@compiled
def _sweep(
    problem: Problem, old: Floats, new: Floats, policy: Ints, safe_until: Floats, drift: float
) -> tuple[float, float, float]:
    """Returns the least change, the greatest change and the largest value."""
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    low, high, size = np.inf, -np.inf, 0.0
    for state in range(len(old)):
        if drift < safe_until[state]:
            kept = policy[state]
            best = rewards[kept] + gamma * weighted_sum(offsets, targets, weights, old, kept)
        else:
            best, second, chosen = -np.inf, -np.inf, first[state]
            for pair in span(first, state):
                value = rewards[pair] + gamma * weighted_sum(offsets, targets, weights, old, pair)
                chosen = np.int64(pair) if value > best else chosen
                second = max(second, min(best, value))
                best = max(best, value)
            policy[state], safe_until[state] = chosen, drift + (best - second)
        new[state] = best
        low, high = min(low, best - old[state]), max(high, best - old[state])
        size = max(size, abs(best))
    return low, high, size

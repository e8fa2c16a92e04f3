"""Going past the rounding error of a backup.

A residual of one rounding error bounds the error in the values only by that times the horizon.
So the values found so far are folded into the rewards, in twice the precision, and what is left
to find is small. This is iterative refinement, applied to the Bellman equations.
"""

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.compiling import compiled, inlined
from structrl.planning.exact.problem import NotConvergedError, Problem, largest, span


def remainder(problem: Problem, values: Floats) -> Problem:
    """The problem whose values are V* − `values`: its rewards are the advantages."""
    advantages = np.full(len(problem.rewards), -np.inf)
    _advantages(problem, values, advantages)
    return problem._replace(rewards=advantages)


def beyond_precision(values: Floats, bound: float, tolerance: float) -> NotConvergedError:
    if not largest(values) < 1e290:
        return NotConvergedError("The values have not converged: they overflow.")
    return NotConvergedError(
        f"The values have not converged to within {tolerance:g}: they reach {largest(values):.3g}, "
        f"and floating point leaves an error of up to {bound:.2g}. Allow a larger tolerance."
    )


@inlined
def _two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b, and what rounding lost (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@inlined
def _two_product(a: float, b: float) -> tuple[float, float]:
    """a · b, and what rounding lost (Dekker)."""
    a_wide, b_wide = 134217729.0 * a, 134217729.0 * b
    a_high, b_high = a_wide - (a_wide - a), b_wide - (b_wide - b)
    a_low, b_low = a - a_high, b - b_high
    return a * b, ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low


@compiled
def _advantages(problem: Problem, values: Floats, advantages: Floats) -> None:
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    for state in range(len(values)):
        for pair in span(first, state):
            if rewards[pair] == -np.inf:
                continue
            total, lost = 0.0, 0.0
            for outcome in span(offsets, pair):
                term, lost_in_term = _two_product(weights[outcome], values[targets[outcome]])
                total, lost_in_sum = _two_sum(total, term)
                lost += lost_in_term + lost_in_sum
            total, lost_in_discount = _two_product(gamma, total)
            total, lost_in_value = _two_sum(total, -values[state])
            total, lost_in_reward = _two_sum(total, rewards[pair])
            lost = gamma * lost + lost_in_discount + lost_in_value + lost_in_reward
            advantages[pair] = total + lost

"""Policy iteration (Howard, 1960).

Each improvement is a Gauss-Seidel sweep up the states and one down, so that news crosses a chain
in one round. A state keeps its action unless another is better by more than rounding, so ties
cannot make it cycle. With discounting, early policies are evaluated only roughly.
"""

from collections.abc import Iterator

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled
from structrl.core.errors import StructRLError
from structrl.planning.exact.graphs import distances, end_components, ends
from structrl.planning.exact.linear import SMALL, policy_values
from structrl.planning.exact.problem import (
    NotConvergedError,
    Problem,
    largest,
    span,
    weighted_sum,
)


class PayingCycleError(StructRLError):
    def __init__(self, state: int) -> None:
        super().__init__(state)
        self.state = state


def policy_iteration(
    problem: Problem, values: Floats, policy: Ints, target: float
) -> Iterator[float]:
    """Update `values` and `policy` until the residual is within `target`; yield it on the way.

    Without discounting `policy` must end every episode, and so does each one after it.
    """
    discounted = problem.most < 1.0
    rough = discounted and problem.n_states > SMALL
    accuracy = largest(problem.backup(values)[0] - values) if rough else 0.0
    residual = accuracy
    while True:
        accuracy = max(min(accuracy / 2, residual / 30), target / 2)
        values[:] = policy_values(problem.following(policy), values, accuracy)
        residual = largest(problem.backup(values)[0] - values)
        if not np.isfinite(residual):
            raise NotConvergedError("The values have not converged: they overflow.")
        if rough and residual <= max(target, problem.noise(values)):
            return
        before, ahead = policy.copy(), values.copy()
        _improve(problem, ahead, policy, target / 2 if problem.n_states > SMALL else 0.0)
        if not discounted:
            _keep_ending(problem, values, policy, before)
        if (policy == before).all() and (not rough or accuracy <= target / 2):
            return
        yield residual
        values[:] = ahead


def _keep_ending(problem: Problem, values: Floats, policy: Ints, before: Ints) -> None:
    """An improvement closes a cycle only if the cycle pays, or by rounding, which is undone."""
    chain = problem.following(policy)
    trapped = distances(chain, ends(chain))[1] < 0
    if not trapped.any():
        return
    labels, circling = end_components(chain, trapped)
    gains = np.where(circling, chain.backup(values)[0] - values, 0.0)
    pays = (labels == labels[gains.argmax()]) & (chain.rewards > 0)
    if pays.any() and gains.max() > 1e4 * problem.noise(values[circling]):
        raise PayingCycleError(int(pays.argmax()))
    policy[trapped] = before[trapped]


@compiled
def _improve(problem: Problem, values: Floats, policy: Ints, margin: float) -> None:
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    for turn in range(2 * len(values)):
        state = turn if turn < len(values) else 2 * len(values) - 1 - turn
        best, kept, chosen = -np.inf, 0.0, policy[state]
        for pair in span(first, state):
            value = rewards[pair] + gamma * weighted_sum(offsets, targets, weights, values, pair)
            kept = value if pair == policy[state] else kept
            chosen = np.int64(pair) if value > best else chosen
            best = max(best, value)
        if best - kept > max(margin, problem.rounding * (abs(best) + abs(rewards[chosen]))):
            policy[state], kept = chosen, best
        values[state] = kept

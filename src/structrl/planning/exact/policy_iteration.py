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
    Problem,
    largest,
    repeated,
    span,
    staying,
    weighted_sum,
)


class PayingCycleError(StructRLError):
    def __init__(self, state: int) -> None:
        super().__init__(state)
        self.state = state


def policy_iteration(
    problem: Problem, values: Floats, policy: Ints, target: float
) -> Iterator[None]:
    """Update `values` and `policy` until the residual is within `target`; yield after each round.

    Without discounting `policy` must end every episode, and so does each one after it.
    """
    if problem.most >= 1.0:
        return _exactly(problem, values, policy, target)
    if problem.n_states <= SMALL:  # Full precision costs nothing more.
        return _exactly(problem, values, policy, 0.0)
    return _roughly(problem, values, policy, target)


def _roughly(problem: Problem, values: Floats, policy: Ints, target: float) -> Iterator[None]:
    accuracy = residual = largest(problem.backup(values)[0] - values)
    while True:
        accuracy = max(min(accuracy / 2, residual / 30), target / 2)
        values[:] = policy_values(problem.following(policy), values, accuracy)
        residual = largest(problem.backup(values)[0] - values)
        if not residual > max(target, problem.noise(values)):
            return
        ahead, before = values.copy(), policy.copy()
        _improve(problem, ahead, policy, target / 2, problem.rounding)
        if accuracy <= target / 2 and (policy == before).all():  # Only rounding is left.
            return
        yield
        values[:] = ahead


def _exactly(problem: Problem, values: Floats, policy: Ints, target: float) -> Iterator[None]:
    undiscounted, margin = problem.most >= 1.0, target / 2
    # Chasing rounding among tied actions would lead to policies that take ages to end.
    share = problem.rounding * (50 if undiscounted else 1)
    values[:] = policy_values(problem.following(policy), values, target / 2)
    while True:
        ahead, improved = values.copy(), policy.copy()
        _improve(problem, ahead, improved, margin, share)
        if undiscounted:
            _keep_ending(problem, values, improved, policy)
        if (improved == policy).all():
            return
        yield
        ahead = policy_values(problem.following(improved), ahead, target / 2)
        # No value can truly fall, so a fall shows how much of a gain may be rounding.
        fall = (values - ahead).max()
        if not fall <= 1e-6 * largest(values) + 1e3 * target:
            return
        values[:], policy[:], margin = ahead, improved, max(margin, fall)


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
def _improve(problem: Problem, values: Floats, policy: Ints, margin: float, share: float) -> None:
    first, offsets, targets, weights, rewards, gamma = problem[:6]
    for turn in range(2 * len(values)):
        state = turn if turn < len(values) else 2 * len(values) - 1 - turn
        best, kept, chosen = -np.inf, 0.0, policy[state]
        for pair in span(first, state):
            value = rewards[pair] + gamma * weighted_sum(offsets, targets, weights, values, pair)
            kept = value if pair == policy[state] else kept
            chosen = np.int64(pair) if value > best else chosen
            best = max(best, value)
        if best - kept > max(margin, share * (abs(best) + abs(rewards[chosen]))):
            policy[state], kept = chosen, best
        stay = gamma * staying(offsets, targets, weights, state, policy[state])
        values[state] = repeated(values[state], kept, stay)

"""Choosing a method. A wrong choice costs time only: the caller checks the values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from structrl.core.arrays import Floats, Ints
from structrl.planning.exact import graphs
from structrl.planning.exact.linear import SMALL, policy_values
from structrl.planning.exact.outward import sweep_outward
from structrl.planning.exact.policy_iteration import policy_iteration
from structrl.planning.exact.problem import NotConvergedError, Problem, inverse
from structrl.planning.exact.value_iteration import value_iteration

METHODS = ("auto", "value-iteration", "policy-iteration")
MOST_SWEEPS, MOST_ROUNDS = 1_000_000, 10_000
_EVALUATIONS = 4
_PATIENCE, _CHAIN_PATIENCE = 300, 40  # sweeps that cost about as much as policy iteration
_LONG_EPISODE = 1e8


class Effort(NamedTuple):
    method: str = "auto"
    max_iterations: int | None = None


class Found(NamedTuple):
    values: Floats
    method: str
    policy: Ints | None = None  # where the method keeps one


def converge(problem: Problem, target: float, effort: Effort, start: Ints | None = None) -> Found:
    """Values whose residual is within `target`, or as near as rounding lets it come.

    Without discounting, `start` may give a policy that ends every episode.
    """
    values = np.zeros(problem.n_states)
    most_sweeps = effort.max_iterations or MOST_SWEEPS
    if effort.method == "value-iteration":
        _finish(value_iteration(problem, values, target), most_sweeps)
        return Found(values, effort.method)
    if effort.method == "auto" and problem.n_states > SMALL:
        # A problem whose steps are all short is unlikely to mix fast.
        may_mix, local = problem.most < 1.0, problem.is_local()
        if may_mix and not local and _ends_soon(problem, values, target, most_sweeps):
            return Found(values, "modified-policy-iteration")
        values, done = sweep_outward(problem, target, most_sweeps) or (values, False)
        if done:
            return Found(values, "outward-sweeps")
        if may_mix and local and _ends_soon(problem, values, target, most_sweeps):
            return Found(values, "modified-policy-iteration")
    if start is None:
        start = problem.backup(values)[1] if problem.most < 1.0 else _ending_policy(problem)
    return _by_policy_iteration(problem, values, start, target, effort)


def _finish(iterations: Iterator[object], most: int) -> None:
    for count, _ in enumerate(iterations, 1):
        if count >= most:
            raise NotConvergedError(
                f"The values have not converged after {most:,} iterations. Raise max_iterations, "
                "or try another method."
            )


def _ends_soon(problem: Problem, values: Floats, target: float, most: int) -> bool:
    """Run modified policy iteration for as long as its pace promises an early end."""
    left, period = [], _EVALUATIONS + 1
    patience = _CHAIN_PATIENCE if problem.is_local(within=2) else _PATIENCE
    for excess in value_iteration(problem, values, target, _EVALUATIONS):
        left.append(excess)
        if len(left) % period == 0:
            # New actions set the residual back at first, so early rounds are judged on their own.
            window = _EVALUATIONS if len(left) <= 6 * period else 4 * period
            pace = min(1.0, excess / left[-1 - window]) ** (1 / window)
            if not excess * pace**patience <= 2:
                return False
        if len(left) >= min(most, 2 * patience):
            return False
    return True


def _by_policy_iteration(
    problem: Problem, values: Floats, start: Ints, target: float, effort: Effort
) -> Found:
    most = effort.max_iterations or MOST_ROUNDS
    if problem.n_states <= SMALL or problem.is_local(0.7) or problem.deterministic:
        policy = start.copy()
        _finish(policy_iteration(problem, values, policy, target), most)
        return Found(values, "policy-iteration", policy)
    graph = graphs.graph_of(problem)
    graph.data[graph.indptr[-2] :] = 0.0  # The last state may be the end, which neighbours many.
    order = csgraph.reverse_cuthill_mckee(graph + graph.T, True).astype(np.int64)
    local, values, back = problem.reordered(order), values[order], inverse(order)
    moved = local.first[:-1] - problem.first[order]
    policy = start[order] + moved
    _finish(policy_iteration(local, values, policy, target), most)
    return Found(values[back], "policy-iteration", (policy - moved)[back])


def _ending_policy(problem: Problem) -> Ints:
    """A policy that ends every episode, and soon enough for its values to be computed."""
    ends, zeros = graphs.ends(problem), np.zeros(problem.n_states)
    policy = graphs.heading_for(problem, ends)
    gamma = 1.0 - 0.1 / _LONG_EPISODE
    costs = np.where(problem.rewards > -np.inf, -1.0, -np.inf)
    hurry = problem._replace(rewards=costs, gamma=gamma, least=0.0, most=gamma)
    if policy_values(hurry.following(policy), zeros, 0.1).min() > -_LONG_EPISODE:
        return policy
    quickest = policy.copy()
    _finish(policy_iteration(hurry, zeros, quickest, 0.01), MOST_ROUNDS)
    chain = problem.following(quickest)
    return np.where(graphs.distances(chain, graphs.ends(chain))[1] < 0, policy, quickest)

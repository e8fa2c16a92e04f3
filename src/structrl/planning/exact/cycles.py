"""Solving with γ = 1, where a cycle may be free, pay for ever, or have no way out."""

from collections.abc import Callable

import numpy as np

from structrl.core.arrays import Flags, Indices
from structrl.core.errors import StructRLError
from structrl.planning.exact import graphs
from structrl.planning.exact.bounds import Bounded, undiscounted
from structrl.planning.exact.methods import Effort
from structrl.planning.exact.policy_iteration import PayingCycleError
from structrl.planning.exact.problem import Problem


def total_reward(
    problem: Problem, tolerance: float, effort: Effort, label: Callable[[int], str]
) -> Bounded:
    """The most reward that any policy expects in all. The last state of `problem` is the end."""
    problem = _absorbing_as_ends(problem)._replace(most=max(problem.most, 1.0))
    trapped = graphs.distances(problem, graphs.ends(problem))[1] < 0
    if trapped.any():
        raise StructRLError(
            f"With gamma = 1 every state must be able to end, and state "
            f"{label(int(trapped.argmax()))} cannot. Use a gamma below 1, or a horizon."
        )
    if _may_pay_for_ever(problem):  # Only policy iteration can tell; sweeps would just diverge.
        effort = effort._replace(method="policy-iteration")
    groups, free = graphs.end_components(problem, problem.rewards == 0)
    try:
        if not free.any():
            return undiscounted(problem, tolerance, effort)
        return _with_free_cycles(problem, groups, free, tolerance, effort, label)
    except PayingCycleError as error:
        state = int((groups == error.state).argmax()) if free.any() else error.state
        raise StructRLError(
            f"With gamma = 1 the values are infinite: a cycle through state {label(state)} pays "
            "for ever. Use a gamma below 1, or a horizon."
        ) from None


def _absorbing_as_ends(problem: Problem) -> Problem:
    """A state whose every action stays and pays 0 is how a bare matrix writes an end."""
    stays = ~graphs.leaving(problem, np.arange(problem.n_states, dtype=np.int32))
    idle = stays & ((problem.rewards == 0) | (problem.rewards == -np.inf))
    absorbing = np.logical_and.reduceat(idle, problem.first[:-1])
    rerouted = np.repeat(absorbing, np.diff(problem.offsets[problem.first]))
    if not rerouted.any():
        return problem
    end = np.int32(problem.n_states - 1)
    return problem._replace(targets=np.where(rerouted, end, problem.targets))


def _may_pay_for_ever(problem: Problem) -> bool:
    goes_on = problem.onward(graphs.ends(problem).astype(float)) == 0
    pays = goes_on & (problem.rewards > 0)
    return bool(pays.any() and (pays & graphs.end_components(problem, goes_on)[1]).any())


def _with_free_cycles(
    problem: Problem,
    groups: Indices,
    free: Flags,
    tolerance: float,
    effort: Effort,
    label: Callable[[int], str],
) -> Bounded:
    """States that reach each other for free share a value, so each such group becomes one state.

    Circling for ever is worth 0, and is chosen only where every way out is worth less.
    """
    owners, n_groups = problem.owners(), int(groups.max()) + 1
    circles = np.unique(groups[owners[free]])
    exits = np.flatnonzero(~free & (problem.rewards > -np.inf))
    stop, stays = len(problem.rewards) - 1, circles[:0]
    while True:
        pairs = np.append(exits, np.full(len(stays), stop))
        homes = np.append(groups[owners[exits]], stays)
        pairs = pairs[np.argsort(homes, kind="stable")]
        first = np.append(0, np.bincount(homes, minlength=n_groups).cumsum())
        merged = problem.select(pairs, first, groups.astype(np.int64))
        best = undiscounted(merged, tolerance / 2, effort)
        losing = circles[best.values[circles] < -best.bound]
        if len(stays) or not len(losing):
            break
        stays = losing

    chosen = pairs[best.policy][groups]
    leaves = owners[chosen] == np.arange(problem.n_states)
    circling = (chosen == stop) & ~leaves
    policy = graphs.heading_for(graphs.only(problem, free), leaves | circling)
    caveats = best.caveats
    if circling.any():
        caveats += (
            f"From state {label(int(circling.argmax()))} the best policy never ends: a free cycle "
            "beats every way out.",
        )
    bound = best.bound - min(0.0, best.values[circles].min())
    policy = np.where(leaves, chosen, policy)
    return Bounded(best.values[groups], policy, bound, best.method, caveats)

"""Values with a proved bound on their error. No method is trusted: its result is checked here."""

from typing import NamedTuple

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.planning.exact.methods import Effort, converge
from structrl.planning.exact.policy_iteration import PayingCycleError
from structrl.planning.exact.precision import beyond_precision, remainder
from structrl.planning.exact.problem import EPSILON, TINY, NotConvergedError, Problem, largest

_REFINEMENTS = 4
_PROOF_ROUNDS = 100


class Bounded(NamedTuple):
    values: Floats
    policy: Ints
    bound: float
    method: str
    caveats: tuple[str, ...] = ()


def discounted(problem: Problem, tolerance: float, effort: Effort) -> Bounded:
    """A backup shrinks errors by the largest discount ρ, so |TV − V*| ≤ ρ |TV − V| / (1 − ρ)."""
    if problem.most >= 1.0:
        raise NotConvergedError(
            "The values have not converged: a step's discount is too near 1 to tell from it. "
            "Use gamma = 1, or a smaller one."
        )
    horizon = 1.0 / (1.0 - problem.most)
    rest, values, method, slack = problem, np.zeros(problem.n_states), "", 0.0
    for _ in range(_REFINEMENTS):
        found = converge(rest, 0.8 * tolerance / horizon, effort)
        backed_up, policy = rest.backup(found.values)
        residual = largest(backed_up - found.values)
        values, method = values + backed_up, method or found.method
        size = largest(values)
        noise = rest.rounding * (largest(backed_up) + residual) + slack
        bound = (problem.most * residual + noise) * horizon + EPSILON * size
        if bound <= tolerance:
            return Bounded(values, policy, bound, method)
        if not EPSILON * size < tolerance:
            raise beyond_precision(values, 2 * EPSILON * size, tolerance)
        rest, slack = remainder(problem, values), problem.rounding**2 * size
    raise beyond_precision(values, bound, tolerance)


def undiscounted(problem: Problem, tolerance: float, effort: Effort) -> Bounded:
    """For a problem in which every state can end, and no cycle is free."""
    scale = largest(problem.backup(np.zeros(problem.n_states))[0])
    found = converge(problem, problem.rounding * scale, effort)
    rest, step, values, slack = problem, found, np.zeros(problem.n_states), 0.0
    for attempt in range(_REFINEMENTS):
        policy, bound = _proof(rest, step.values, step.policy, effort, slack)
        values = values + step.values
        size = largest(values)
        bound += EPSILON * size
        if bound <= tolerance:
            return Bounded(values, policy, bound, found.method)
        # Where the proof fails outright, gains as small as rounding must not be followed.
        fragile = bound > 1e-3 * max(size, tolerance) and len(problem.rewards) > len(values)
        by_policy = effort._replace(method="policy-iteration")
        if fragile:
            if found.policy is None:
                return undiscounted(problem, tolerance, by_policy)
            if attempt:
                return _among_ties(problem, found.policy, tolerance, effort)
        rest, slack = remainder(problem, values), problem.rounding**2 * size
        # Six more digits are plenty for one round.
        step = converge(rest, problem.noise(values) * (1 if fragile else 1e-6), by_policy, policy)
    raise beyond_precision(values, bound, tolerance)


def _proof(
    problem: Problem, values: Floats, policy: Ints | None, effort: Effort, slack: float
) -> tuple[Ints, float]:
    """A policy, and a bound on how far its values and the optimal ones lie from `values`.

    Let e bound the residual. Solve, to a residual of e, the problem whose rewards are the
    advantages plus 3e, and call its values g. No backup raises V + g, so V* ≤ V + g. And g falls
    by at least e with each step of the policy, which therefore ends and is worth at least V − g.
    """
    bonus = remainder(problem, values)
    gains, greedy = bonus.backup(np.zeros(len(values)))
    start, policy = policy, greedy if policy is None else policy
    error = max(largest(gains), largest(bonus.rewards[policy]), TINY)
    error += slack + problem.rounding**2 * largest(values)
    bonus.rewards[:] += 3 * error
    method = "policy-iteration" if effort.method == "policy-iteration" else "auto"
    try:
        margins = converge(bonus, error / 2, Effort(method, _PROOF_ROUNDS), start).values
    except (NotConvergedError, PayingCycleError):
        return policy, np.inf
    proved = largest(bonus.backup(margins)[0] - margins) + bonus.noise(margins) <= error
    return policy, largest(margins) if proved else np.inf


def _among_ties(problem: Problem, policy: Ints, tolerance: float, effort: Effort) -> Bounded:
    """Where tied actions can put off the end so long that rounding would outweigh any proof."""
    own = undiscounted(problem.following(policy), tolerance, effort._replace(method="auto"))
    gain = largest(problem.backup(own.values)[0] - own.values)
    if gain > 1e5 * problem.noise(own.values):
        raise beyond_precision(own.values, np.inf, tolerance)
    caveat = (
        "Tied actions can put off the end almost for ever. The error bound is for this policy's "
        f"own values; no action improves on them by more than {gain:.1g} a step."
    )
    return Bounded(own.values, policy, own.bound, "policy-iteration", (caveat,))

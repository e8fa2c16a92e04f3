"""Backward induction, for a fixed number of decisions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structrl.core.errors import TooLargeError
from structrl.planning.exact.bounds import Bounded
from structrl.planning.exact.precision import beyond_precision
from structrl.planning.exact.problem import Problem

MOST_DECISIONS = 10**9  # states × horizon
MOST_STEPS = 10**7


def empty_plan(horizon: int, n_states: int, n_actions: int) -> NDArray[Any]:
    if horizon * n_states > MOST_DECISIONS or horizon > MOST_STEPS:
        raise TooLargeError(
            f"A horizon of {horizon:,} with {n_states:,} states is too long: the limits are "
            f"{MOST_STEPS:,} steps, and {MOST_DECISIONS:,} for steps × states."
        )
    return np.zeros((horizon, n_states), np.min_scalar_type(n_actions - 1))


def backward_induction(
    problem: Problem, horizon: int, tolerance: float, plan: NDArray[Any] | None = None
) -> Bounded:
    """The values with `horizon` steps to go. `plan[t]` gets the actions after t steps."""
    values, bound = np.zeros(problem.n_states), 0.0
    for step in reversed(range(horizon)):
        later, (values, policy) = values, problem.backup(values)
        if plan is not None:
            plan[step] = (policy - problem.first[:-1])[: plan.shape[1]]
        bound = problem.most * bound + max(problem.noise(values), problem.noise(later))
    if not bound <= tolerance:
        raise beyond_precision(values, bound, tolerance)
    return Bounded(values, policy, bound, "backward-induction")

"""Exact values and policies."""

from dataclasses import replace

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number, one_of, whole
from structrl.core.factored import FactoredDomain
from structrl.core.model import Model
from structrl.planning.backups import solve_through_factors
from structrl.planning.exact.bounds import Bounded, discounted
from structrl.planning.exact.cycles import total_reward
from structrl.planning.exact.horizon import backward_induction, empty_plan
from structrl.planning.exact.methods import METHODS, Effort
from structrl.planning.exact.problem import problem_of
from structrl.planning.solution import Solution

__all__ = ["Solution", "solve", "solve_model"]


def solve(
    domain: Domain,
    gamma: float | None = None,
    *,
    tolerance: float = 1e-6,
    method: str = "auto",
    horizon: int | None = None,
    max_iterations: int | None = None,
) -> Solution:
    """The solution of V(s) = max over a of E[r + γ^duration · V(s′)], and a policy that attains it.

    Every value is within `error_bound`, which is at most `tolerance`; or else NotConvergedError is
    raised. `method` is "auto", "value-iteration" or "policy-iteration". With `horizon`, only that
    many steps count. A FactoredDomain is solved through its factors, and another domain without
    a table may bring its own `exact_solver()`.
    """
    gamma = domain.checked_gamma(gamma)
    tolerance = number("tolerance", tolerance, 0.0, above=True)
    by_default = (method, horizon, max_iterations) == ("auto", None, None)
    if isinstance(domain, FactoredDomain) and gamma < 1.0 and by_default:
        found = solve_through_factors(domain, gamma, tolerance)
        solution = Solution(
            domain.state_space, domain.action_space, gamma, *found, "factored-backups"
        )
    elif by_default and hasattr(domain, "exact_solver") and domain.model is None:
        solution = domain.exact_solver()(gamma, tolerance)
    else:
        solution = solve_model(
            domain.require_model("solve"),
            gamma,
            tolerance=tolerance,
            method=method,
            horizon=horizon,
            max_iterations=max_iterations,
        )
    return with_caveats(solution, domain)


def solve_model(
    model: Model,
    gamma: float,
    *,
    tolerance: float = 1e-6,
    method: str = "auto",
    horizon: int | None = None,
    max_iterations: int | None = None,
) -> Solution:
    """`solve` for a bare table."""
    gamma = number("gamma", gamma, 0.0, 1.0)
    tolerance = number("tolerance", tolerance, 0.0, above=True)
    cap = None if max_iterations is None else whole("max_iterations", max_iterations, 1)
    effort = Effort(one_of("method", method, METHODS), cap)
    problem, plan = problem_of(model, gamma), None
    with np.errstate(over="ignore", invalid="ignore"):  # Values that overflow fail the bound.
        if horizon is not None:
            if method == "policy-iteration" or cap is not None:
                raise StructRLError(
                    "A horizon is solved by backward induction: leave out method and "
                    "max_iterations."
                )
            plan = empty_plan(whole("horizon", horizon, 1), model.n_states, model.n_actions)
            best = backward_induction(problem, len(plan), tolerance, plan)
        elif gamma < 1.0:
            best = discounted(problem, tolerance, effort)
        else:
            best = total_reward(problem, tolerance, effort, model.states.label)
    return replace(solution_of(model, gamma, best), plan=plan)


def solution_of(model: Model, gamma: float, best: Bounded) -> Solution:
    values = best.values[: model.n_states] + 0.0  # no −0
    choices = best.policy[: model.n_states] % model.n_actions
    possible = model.start_probabilities > 0
    worth = values[model.start_states[possible]] * model.start_probabilities[possible]
    return Solution(
        model.states,
        model.actions,
        gamma,
        values,
        choices,
        start_value=float(worth.sum()) if len(worth) else None,
        error_bound=float(best.bound),
        method=best.method,
        has_action=model.has_action,
        caveats=best.caveats,
    )


def with_caveats(solution: Solution, domain: Domain) -> Solution:
    return replace(solution, caveats=(*domain.caveats(), *solution.caveats))

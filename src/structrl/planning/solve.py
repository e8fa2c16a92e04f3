"""Exact values and policies."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from structrl.core.arrays import Ints
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number
from structrl.core.model import Model
from structrl.planning.solution import Solution

__all__ = ["Solution", "solve", "solve_model"]


def solve(domain: Domain, gamma: float | None = None, *, tolerance: float = 1e-6) -> Solution:
    """The optimal values, within `tolerance`, and an optimal policy."""
    gamma = domain.checked_gamma(gamma)
    solution: Solution
    if domain.model is None and hasattr(domain, "exact_solver"):
        solution = domain.exact_solver()(gamma, number("tolerance", tolerance, 0.0, above=True))
    else:
        solution = solve_model(domain.require_model("solve"), gamma, tolerance=tolerance)
    return replace(solution, caveats=tuple(getattr(domain, "caveats", tuple)()))


def solve_model(model: Model, gamma: float, *, tolerance: float = 1e-6) -> Solution:
    """Policy iteration with exact evaluation."""
    tolerance = number("tolerance", tolerance, 0.0, above=True)
    n, width = model.n_states, model.n_actions
    weights = model.probabilities * model.discounts(gamma)
    moves = sparse.csr_array((weights, model.next_states, model.offsets), (n * width, n))
    rewards = model.expected(model.outcome_rewards(gamma))
    choices = _ending_policy(model) if gamma == 1 else model.available.argmax(axis=1)
    states = np.arange(n)
    while True:
        system = (sparse.eye_array(n) - moves[states * width + choices]).tocsc()
        targets = np.column_stack([rewards[states, choices], np.ones(n)])
        values, horizon = linalg.spsolve(system, targets).reshape(n, 2).T
        q = np.where(model.available, rewards + (moves @ values).reshape(n, width), -np.inf)
        gain = np.maximum(q.max(axis=1) - values, 0.0)
        bound = gain.max() * (horizon.max() if gamma == 1 else 1 / (1 - gamma))
        if not np.isfinite(bound):
            raise StructRLError("With gamma = 1, a cycle pays for ever.")
        better = gain > 1e-13 * np.abs(values).max()
        if not better.any():
            break
        choices = np.where(better, q.argmax(axis=1), choices)
    if bound > tolerance:
        raise StructRLError(f"The values did not converge: their error may be {bound:g}.")
    starts = model.start_states
    start_value = float(values[starts] @ model.start_probabilities) if len(starts) else None
    return Solution(
        model.states,
        model.actions,
        gamma,
        values.copy(),
        choices,
        start_value,
        bound,
        "policy-iteration",
        model.has_action,
    )


def _ending_policy(model: Model) -> Ints:
    """Actions under which every episode ends, from a search backwards from the ends."""
    n = model.n_states
    pairs = np.repeat(np.arange(n * model.n_actions), np.diff(model.offsets))
    sources, targets = pairs // model.n_actions, np.where(model.terminated, n, model.next_states)
    graph = sparse.csr_array((np.ones(len(pairs)), (targets, sources)), (n + 1, n + 1))
    toward = csgraph.breadth_first_order(graph, n)[1][:n]
    trapped = (toward < 0) & model.available.any(axis=1)
    if trapped.any():
        state = model.states.label(int(trapped.argmax()))
        raise StructRLError(f"With gamma = 1 every state must be able to end; {state} cannot.")
    choices = np.zeros(n, np.int64)
    leads = targets == toward[sources]
    choices[sources[leads]] = pairs[leads] % model.n_actions
    return choices

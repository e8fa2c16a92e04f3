"""The best that a learning curve can reach. None stands for what cannot be computed quickly."""

from dataclasses import replace

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.model import Model
from structrl.planning.exact.problem import largest, problem_of
from structrl.planning.solve import solve_model

_MOST_OUTCOMES = 2_000_000
_MOST_ENDLESS_OUTCOMES = 500_000  # A problem without an end is slower to solve.
_MOST_WORK = 10**9  # outcomes × steps
_STEP_OVERHEAD = 10_000  # what a step costs beside its outcomes, in outcomes
_MOST_ITERATIONS = 200
_LONG_RUN = 1e8


def best_episode_return(domain: Domain) -> float | None:
    """The most undiscounted reward per episode that any policy expects."""
    model = _within_reach(domain)
    if model is None:
        return None
    if not domain.step_limit:
        return _start_value(model, 1.0, 1e-6 * largest(model.rewards))
    problem = problem_of(model, 1.0)
    values = np.zeros(problem.n_states)
    for step in range(domain.step_limit):
        if step * (len(model.rewards) + _STEP_OVERHEAD) > _MOST_WORK:
            return None
        later, values = values, problem.backup(values)[0]
        if (values == later).all():
            break
    return float(values[model.start_states] @ model.start_probabilities)


def best_reward_per_step(domain: Domain) -> float | None:
    """The most reward per step that any policy keeps up from the starts, where nothing ends.

    It is the limit of (1 − γ) V* as γ nears 1, or under a time limit the best return per step.
    """
    model = _within_reach(domain)
    if model is None or model.can_end:
        return None
    if domain.step_limit:
        best = best_episode_return(domain)
        return None if best is None else best / domain.step_limit
    if len(model.rewards) > _MOST_ENDLESS_OUTCOMES:
        return None
    # Over so many steps, probabilities that sum to 1 only roughly would leak.
    totals = np.repeat(model.expected(np.ones(len(model.rewards))), np.diff(model.offsets))
    steps = replace(
        model, probabilities=model.probabilities / totals, durations=None, exponential=None
    )
    value = _start_value(steps, 1 - 1 / _LONG_RUN, 1e-5 * _LONG_RUN * largest(model.rewards))
    return None if value is None else value / _LONG_RUN


def _within_reach(domain: Domain) -> Model | None:
    model = domain.model
    if model is None or model.reward_rates is not None or not len(model.start_states):
        return None
    return model if len(model.rewards) <= _MOST_OUTCOMES else None


def _start_value(model: Model, gamma: float, tolerance: float) -> float | None:
    try:
        best = solve_model(
            model, gamma, tolerance=tolerance or 1.0, max_iterations=_MOST_ITERATIONS
        )
    except StructRLError:
        return None
    return best.start_value

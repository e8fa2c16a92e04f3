"""Exact planning on a domain in any form."""

from typing import Any

from structrl.core.agent import checked_settings
from structrl.planning import evaluate as evaluation
from structrl.planning import solve as exact
from structrl.planning.solution import Solution
from structrl.registry.domains import make_domain


def solve(domain: Any, gamma: float | None = None, **options: Any) -> Solution:
    """The optimal values, within `tolerance` (1e-6), and an optimal policy.

    `method` is "auto", "value-iteration" or "policy-iteration". With `horizon`, only that many
    steps count. Reaching `max_iterations` raises NotConvergedError.
    """
    checked_settings(exact.solve, options)
    return exact.solve(make_domain(domain), gamma, **options)


def evaluate(domain: Any, policy: Any, gamma: float | None = None, **options: Any) -> Solution:
    """The values of a policy, within `tolerance` (1e-6), over `horizon` steps or for ever.

    `policy` is an agent, a Solution, or a function or mapping from a state to an action or to a
    mapping from actions to probabilities.
    """
    checked_settings(evaluation.evaluate, options)
    return evaluation.evaluate(make_domain(domain), policy, gamma, **options)

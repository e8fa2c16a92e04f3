"""The best that a learning curve can reach."""

import numpy as np
from scipy import sparse

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.planning.solve import solve

_MOST_WORK = 10**9


def best_episode_return(domain: Domain) -> float | None:
    """The most undiscounted reward per episode that any policy expects, if it can be computed."""
    model = domain.model
    if model is None or model.reward_rates is not None:
        return None
    if not domain.step_limit:
        try:
            return solve(domain, 1.0).start_value
        except StructRLError:
            return None
    if domain.step_limit * len(model.rewards) > _MOST_WORK:
        return None
    weights = model.probabilities * model.discounts(1.0)
    shape = model.n_states * model.n_actions, model.n_states
    moves = sparse.csr_array((weights, model.next_states, model.offsets), shape)
    rewards, values = model.expected(model.rewards), np.zeros(model.n_states)
    for _ in range(domain.step_limit):
        q = np.where(model.available, rewards + (moves @ values).reshape(rewards.shape), -np.inf)
        values = np.nan_to_num(q.max(axis=1), neginf=0.0)
    return float(values[model.start_states] @ model.start_probabilities)

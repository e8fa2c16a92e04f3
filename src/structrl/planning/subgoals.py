"""The option that leads to a subgoal."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from structrl.core.arrays import Flags, Floats
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number
from structrl.core.model import Model
from structrl.core.options import Option, state_flags
from structrl.core.spaces import RangeSpace
from structrl.planning.solve import solve_model


def subgoal_option(
    domain: Domain,
    goal: Any,
    *,
    within: Any = None,
    initiation: Any = None,
    name: str | None = None,
    gamma: float = 0.9,
) -> Option:
    """The option that maximises its discounted arrival at `goal`, planned on the domain's table.

    `goal`, `within` and `initiation` are each a state, a set or list of states, a predicate or an
    array of flags. The option stops at the goal and outside `within`. It starts in `initiation`,
    by default `within`, wherever it can reach the goal. The domain's rewards play no part. Where
    the goal is far, `gamma` is raised so that its value still tells the actions apart.
    """
    model = domain.require_model("An option made from a subgoal")
    gamma = number("gamma", gamma, 0.0, 1 - 1e-9, above=True)
    at_goal = state_flags(model.states, goal)
    if not at_goal.any():
        raise StructRLError("The subgoal holds in no state.")
    inside = ~at_goal if within is None else ~at_goal & state_flags(model.states, within)
    starts = inside if initiation is None else ~at_goal & state_flags(model.states, initiation)
    distances = _distances(model, at_goal, inside)
    acting = (inside | starts) & np.isfinite(distances)
    name = name or f"to {model.states.label(int(at_goal.argmax()))}"
    if not (starts & acting).any():
        raise StructRLError(f"Option {name!r} cannot reach its subgoal from any of its starts.")
    gamma = max(gamma, 1 - 4 / distances[acting].max())
    policy = np.full(model.n_states, -1)
    arrival = _arrival_model(model, at_goal, inside & acting, acting)
    policy[acting] = solve_model(arrival, gamma, tolerance=1e-9).choices
    stops = ~(inside & acting)
    return Option.from_arrays(
        domain, name, policy=policy, termination=stops, initiation=starts & acting
    )


def _sources(model: Model) -> Any:
    return np.repeat(np.arange(model.n_states), np.diff(model.offsets[:: model.n_actions]))


def _distances(model: Model, at_goal: Flags, inside: Flags) -> Floats:
    """The fewest steps to the goal, without leaving the region or ending the episode."""
    reached = model.next_states
    useful = (model.probabilities > 0) & (at_goal[reached] | (inside[reached] & ~model.terminated))
    edges = np.ones(useful.sum()), (reached[useful], _sources(model)[useful])
    backwards = sparse.csr_array(edges, (model.n_states, model.n_states))
    goals = np.flatnonzero(at_goal)
    distances: Floats = csgraph.dijkstra(backwards, indices=goals, unweighted=True, min_only=True)
    return distances


def _arrival_model(model: Model, at_goal: Flags, goes_on: Flags, acting: Flags) -> Model:
    """The `acting` states alone, where arriving pays 1 and stopping anywhere ends the episode."""
    kept = acting[_sources(model)]
    reached = model.next_states[kept]
    counts = np.diff(model.offsets).reshape(model.n_states, -1)[acting]
    numbers = np.maximum(acting.cumsum() - 1, 0).astype(np.int32)
    return Model(
        RangeSpace(int(acting.sum())),
        model.actions,
        np.concatenate([[0], counts.cumsum()]),
        numbers[reached],
        model.probabilities[kept],
        at_goal[reached].astype(float),
        model.terminated[kept] | ~goes_on[reached],
        np.zeros(0, np.int32),
        np.zeros(0),
    )

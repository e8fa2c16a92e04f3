"""What an option earns and where it ends, worked out exactly."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from structrl.core.arrays import Flags, Floats
from structrl.core.errors import StructRLError, TooLargeError
from structrl.core.model import Model
from structrl.core.option_table import OptionTable
from structrl.core.spaces import Space

MAX_ARRIVALS = 50_000_000  # states where an option runs × states where it can stop

NO_STARTS = np.zeros(0, np.int32), np.zeros(0)


class OptionModel(NamedTuple):
    """R(s), and M(s, x) = E[γ^duration · 1(stops in x)] over the episodes that go on."""

    rewards: Floats
    arrivals: Any  # sparse, (S, S)


def action_models(model: Model, gamma: float) -> list[OptionModel]:
    weights = model.probabilities * model.discounts(gamma)
    shape = model.n_states * model.n_actions, model.n_states
    moves = sparse.csr_array((weights, model.next_states, model.offsets), shape)
    rewards = model.expected(model.outcome_rewards(gamma))
    return [
        OptionModel(rewards[:, action], moves[action :: model.n_actions])
        for action in range(model.n_actions)
    ]


def mixture(parts: list[OptionModel], chances: Any) -> OptionModel:
    """Taking one of `parts`, by the sparse (S, parts) `chances`."""
    size, chances = chances.shape[0], sparse.csc_array(chances)
    rewards, arrivals = np.zeros(size), sparse.csr_array((size, size))
    for part in np.flatnonzero(np.diff(chances.indptr)):
        weights = chances[:, [part]].toarray().ravel()
        rewards += weights * parts[part].rewards
        arrivals += sparse.diags_array(weights) @ parts[part].arrivals
    return OptionModel(rewards, arrivals)


def first_choice(
    table: OptionTable, option: int, ready: Flags, parts: list[OptionModel]
) -> OptionModel:
    """The model of the first thing that `option` takes."""
    states, options = np.divmod(table.choosers, len(table.names))
    own = (options == option) & ready[states]
    entries = table.chances[own], (states[own], table.taken[own])
    return mixture(parts, sparse.csc_array(entries, (len(ready), len(parts))))


def in_sequence(steps: list[tuple[OptionModel, Flags]]) -> OptionModel:
    """Each model in turn, stopping early in a state outside the next one's flags."""
    size = len(steps[0][1])
    rewards, arrivals = np.zeros(size), sparse.eye_array(size, format="csr")
    for step, can_start in reversed(steps):
        moves = sparse.diags_array(can_start * 1.0) @ step.arrivals
        rewards = can_start * step.rewards + moves @ rewards
        arrivals = moves @ arrivals + sparse.diags_array(~can_start * 1.0)
    return OptionModel(rewards, arrivals)


def until_stopped(step: OptionModel, stops: Floats, name: str, states: Space) -> OptionModel:
    """Repeating `step`: (I − M₁·(1 − β)) · [R, M] = [R₁, M₁·β]. `states` is for messages."""
    size = len(stops)
    inside = np.flatnonzero(stops < 1)
    goes_on = sparse.csr_array(step.arrivals @ sparse.diags_array(1 - stops))[:, inside]
    ends = sparse.csr_array(step.arrivals @ sparse.diags_array(stops))
    if not len(inside):
        return OptionModel(step.rewards, ends)
    exits = np.unique(ends[inside].nonzero()[1])
    if len(inside) * len(exits) > MAX_ARRIVALS:
        raise TooLargeError(
            f"{name} runs in {len(inside):,} states and can stop in {len(exits):,}; an exact model "
            f"may have {MAX_ARRIVALS:,} entries."
        )
    loops = goes_on[inside]
    if (trapped := _never_leaves(loops)).any():
        state = states.label(int(inside[trapped.argmax()]))
        raise StructRLError(f"With gamma = 1 everything must end. {name} never does from {state}.")
    system = linalg.splu(sparse.csc_array(sparse.eye_array(len(inside)) - loops))
    solved = system.solve(np.column_stack([step.rewards[inside], ends[inside][:, exits].toarray()]))
    rows, columns = np.nonzero(solved[:, 1:] > 0)
    later = sparse.csr_array(
        (solved[rows, columns + 1], (rows, exits[columns])), (len(inside), size)
    )
    return OptionModel(step.rewards + goes_on @ solved[:, 0], ends + goes_on @ later)


def _never_leaves(loops: Any) -> Flags:
    leaks = np.flatnonzero(loops.sum(axis=1) < 1 - 1e-12)
    if not len(leaks):
        return np.ones(loops.shape[0], bool)
    steps = csgraph.dijkstra((loops > 0).T, indices=leaks, unweighted=True, min_only=True)
    return np.isinf(steps)  # type: ignore[no-any-return]


def as_table(
    models: list[OptionModel],
    available: Flags,
    states: Space,
    names: Space,
    starts: tuple[Any, Any] = NO_STARTS,
) -> tuple[Model, float]:
    """An ordinary table and discount with the same values, whose actions are these models.

    One discount, the largest, serves them all: the rest of each one's becomes a chance of ending.
    """
    size, count = available.shape
    pairs = (np.arange(size)[:, None] + size * np.arange(count)).ravel()
    moves = sparse.vstack([each.arrivals for each in models], "csr")[pairs]
    moves = sparse.diags_array(available.ravel() * 1.0) @ moves
    largest = float(moves.sum(axis=1).max())
    gamma = 1.0 if largest > 1 - 1e-9 else max(largest, 0.5)
    ending = available.ravel() - moves.sum(axis=1) / gamma
    ending[ending < 1e-9] = 0.0
    moves = sparse.hstack([moves / gamma, sparse.csr_array(ending[:, None])], "csr")
    moves.eliminate_zeros()
    reached = (moves.indices % size).astype(np.int32)
    rewards = np.column_stack([each.rewards for each in models]).ravel()
    rewards = np.repeat(rewards, np.diff(moves.indptr))
    ends = (moves.indices == size) | (available.sum(axis=1) == 0)[reached]
    offsets = moves.indptr.astype(np.int64)
    return Model(states, names, offsets, reached, moves.data, rewards, ends, *starts), gamma

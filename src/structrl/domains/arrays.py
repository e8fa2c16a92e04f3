"""A domain from arrays of transitions and rewards."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from structrl.core.errors import StructRLError, one_of
from structrl.core.limits import check_size
from structrl.core.model import PairRewardModel
from structrl.core.spaces import RangeSpace
from structrl.core.tabled import TabledDomain
from structrl.core.tabulate import start_distribution


def from_arrays(
    transitions: Any,
    rewards: Any,
    layout: str = "sas",
    *,
    starts: Any = None,
    terminal: Any = (),
    available: Any = None,
    gamma: float | None = None,
    max_steps: int | None = None,
) -> TabledDomain:
    """States and actions are numbers from 0, and `rewards` is (S, A).

    "sas" takes an (S, A, S) array, or a sparse matrix whose row s·A + a holds the pair (s, a).
    "ass" takes an (A, S, S) array, a list of A sparse matrices, or those stacked.
    `starts` lists states, maps them to probabilities or has a float for each; by default episodes
    start anywhere. Reaching a state in `terminal`, a list or a mask, ends the episode. `available`
    is an (S, A) mask of actions.
    """
    one_of("layout", layout, ("sas", "ass"))
    rewards = _numbers("rewards", rewards.toarray() if sparse.issparse(rewards) else rewards)
    if rewards.ndim != 2 or not rewards.size:
        raise StructRLError(f"rewards must have the shape (S, A), not {rewards.shape}.")
    n_states, n_actions = rewards.shape
    check_size("This model", n_states, n_actions)
    states = RangeSpace(n_states)
    exists = np.ones(rewards.shape, bool) if available is None else np.array(available, bool)
    if exists.shape != rewards.shape:
        raise StructRLError(f"available must have the shape {rewards.shape}, not {exists.shape}.")
    exists[states.numbers_of(terminal)] = False
    matrix = _pairs_by_states(transitions, layout, n_states, n_actions)
    if not exists.all():
        matrix.data[~np.repeat(exists.ravel(), np.diff(matrix.indptr))] = 0.0
    matrix.eliminate_zeros()
    empty = exists.ravel() & (matrix.indptr[1:] == matrix.indptr[:-1])
    if empty.any():
        state, action = divmod(int(empty.argmax()), n_actions)
        raise StructRLError(
            f"The probabilities of action {action} in state {state} sum to 0, not to 1. "
            "Mark the state as terminal, or the action as not available."
        )
    goes_on = np.diff(matrix.indptr[::n_actions]) > 0
    if starts is None:
        start_states = np.flatnonzero(goes_on)
        chances = np.full(len(start_states), 1 / max(1, len(start_states)))
    else:
        distribution = _start_distribution(starts, states)
        start_states = np.array([states.index(state) for state in distribution])
        chances = _numbers("starts", list(distribution.values()))
    domain = TabledDomain(
        PairRewardModel(
            states,
            RangeSpace(n_actions, kind="action"),
            offsets=matrix.indptr.astype(np.int64, copy=False),
            next_states=matrix.indices.astype(np.int32, copy=False),
            probabilities=matrix.data,
            rewards=rewards.copy(),
            terminated=np.zeros(matrix.nnz, bool) if goes_on.all() else ~goes_on[matrix.indices],
            start_states=start_states.astype(np.int32),
            start_probabilities=chances,
        )
    )
    domain.name, domain.max_steps = "arrays", max_steps
    domain.gamma = None if gamma is None else domain.checked_gamma(gamma)
    return domain


def _start_distribution(starts: Any, states: RangeSpace) -> dict[Any, float]:
    one_each = isinstance(starts, list | tuple | np.ndarray) and len(starts) == len(states)
    if one_each and any(isinstance(each, float | np.floating) for each in starts):
        starts = dict(enumerate(starts))
    return start_distribution(starts if isinstance(starts, Mapping) else states.numbers_of(starts))


def _numbers(name: str, values: Any) -> Any:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise StructRLError(f"{name} must be an array of numbers: {error}") from error


def _pairs_by_states(transitions: Any, layout: str, n_states: int, n_actions: int) -> Any:
    """A copy of the transitions as a sparse matrix with row s·A + a."""
    flat = n_states * n_actions, n_states
    cube = (n_states, n_actions, n_states) if layout == "sas" else (n_actions, n_states, n_states)
    in_blocks = isinstance(transitions, list | tuple) or getattr(transitions, "dtype", 0) == "O"
    if in_blocks and any(map(sparse.issparse, transitions)):
        # Blocks in the other layout stack to the same shape, with their rows in another order.
        if wrong := {np.shape(block) for block in transitions} - {cube[1:]}:
            raise StructRLError(
                f"In the layout {layout!r} each matrix of a list has the shape {cube[1:]}, not "
                f'{wrong.pop()}. One matrix per action is layout="ass".'
            )
        transitions = sparse.vstack(list(transitions))
    elif not sparse.issparse(transitions):
        transitions = _numbers("transitions", transitions)
    if transitions.shape not in (flat, cube):
        raise StructRLError(
            f"With rewards for {n_states} states and {n_actions} actions, {layout!r} transitions "
            f"have the shape {cube} or {flat}, not {transitions.shape}."
        )
    matrix = sparse.csr_array(transitions.reshape(flat), dtype=float, copy=True)
    if layout == "ass":
        matrix = matrix[np.arange(flat[0]).reshape(n_actions, n_states).T.ravel()]
    return matrix

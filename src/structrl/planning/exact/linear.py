"""The values of one policy: the linear system (I − γP) V = r."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from structrl.core.arrays import Floats, Indices
from structrl.core.compiling import compiled
from structrl.planning.exact.problem import EPSILON, NotConvergedError, Problem, largest

SMALL = 600  # states, up to which a factorisation is cheap whatever the graph
_RESTARTS, _STEPS = 8, 150


def policy_values(chain: Problem, guess: Floats, target: float) -> Floats:
    """Values of a problem with one pair per state, with a residual within `target`.

    BiCGSTAB, preconditioned by an incomplete LU factorisation that is exact on chains and queues.
    Small systems, and those on which it stalls, are factorised in full.
    """
    size = chain.n_states
    if size > SMALL and chain.deterministic:
        return _by_doubling(chain)
    parts = chain.gamma * chain.weights, chain.targets, chain.offsets.astype(np.int32)
    moves = sparse.csr_array(parts, (size, size))
    with np.errstate(all="ignore"):
        found = None if size <= SMALL else _iterated(chain, moves, guess, target)
        return _factorised(chain, moves) if found is None else found


def _by_doubling(chain: Problem) -> Floats:
    """With one successor each, the sum over 2n steps follows from that over n."""
    moves = np.diff(chain.offsets) > 0
    ahead, discounts = np.arange(chain.n_states), np.zeros(chain.n_states)
    ahead[moves], discounts[moves] = chain.targets, chain.gamma * chain.weights
    values = chain.rewards.copy()
    for _ in range(64):
        if discounts.max() < EPSILON**2:
            break
        values += discounts * values[ahead]
        discounts *= discounts[ahead]
        ahead = ahead[ahead]
    return values


def _factorised(chain: Problem, moves: Any) -> Floats:
    try:
        # The matrix is diagonally dominant, so it needs no pivoting.
        system = (sparse.eye_array(chain.n_states, format="csr") - moves).tocsc()
        factors = linalg.splu(system, diag_pivot_thresh=0.0)
    except RuntimeError as error:
        raise NotConvergedError(
            "The values have not converged: episodes last too long for floating point."
        ) from error
    values: Floats = factors.solve(chain.rewards)
    values += factors.solve(chain.rewards + moves @ values - values)
    return values


def _iterated(chain: Problem, moves: Any, values: Floats, target: float) -> Floats | None:
    moves = moves.copy()
    moves.sum_duplicates()
    rows = moves.indptr, moves.indices, moves.data
    scales = np.empty(len(values))
    _factorise_diagonal(*rows, moves.indptr.copy(), scales)

    def precondition(vector: Floats) -> Floats:
        result = np.empty(len(vector))
        _substitute(*rows, scales, vector, result)
        return result

    system = linalg.LinearOperator(moves.shape, lambda x: x - moves @ x, dtype=float)
    nearly_inverse = linalg.LinearOperator(moves.shape, precondition, dtype=float)
    before = np.inf
    for attempt in range(_RESTARTS):
        residual = chain.rewards + moves @ values - values
        size, enough = largest(residual), max(target, chain.noise(values) / 2)
        if size <= enough:
            return values
        if attempt == 0:
            values = values + precondition(residual)
            continue
        if not size < 10 * before:
            break
        before, share = size, max(0.3 * enough / size, 1e-10)
        step = linalg.bicgstab(
            system, residual / size, rtol=share, maxiter=_STEPS, M=nearly_inverse
        )
        values = values + size * step[0]
    return None


@compiled
def _factorise_diagonal(
    rows: Indices, columns: Indices, weights: Floats, cursors: Indices, scales: Floats
) -> None:
    """The reciprocal pivots of an LU factorisation that updates only the diagonal."""
    for row in range(len(scales)):
        pivot = 1.0
        for entry in range(rows[row], rows[row + 1]):
            column = columns[entry]
            if column == row:
                pivot -= weights[entry]
            elif column < row:
                mirror = cursors[column]
                while mirror < rows[column + 1] and columns[mirror] < row:
                    mirror += 1
                cursors[column] = mirror
                if mirror < rows[column + 1] and columns[mirror] == row:
                    pivot -= weights[entry] * weights[mirror] * scales[column]
        scales[row] = 1.0 / pivot


@compiled
def _substitute(
    rows: Indices, columns: Indices, weights: Floats, scales: Floats, given: Floats, result: Floats
) -> None:
    for row in range(len(given)):
        total, entry = given[row], rows[row]
        while entry < rows[row + 1] and columns[np.uint32(entry)] < row:
            total += weights[np.uint32(entry)] * result[np.uint32(columns[np.uint32(entry)])]
            entry += 1
        result[row] = total * scales[row]
    for row in range(len(given) - 1, -1, -1):
        total, entry = 0.0, rows[row + 1] - 1
        while entry >= rows[row] and columns[np.uint32(entry)] > row:
            total += weights[np.uint32(entry)] * result[np.uint32(columns[np.uint32(entry)])]
            entry -= 1
        result[row] += total * scales[row]

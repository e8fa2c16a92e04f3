"""Problems for the solver's benchmark: a sparse matrix with row s·A + a, and rewards."""

import numpy as np
from scipy import sparse

import structrl as srl


def matrix_of(targets, probabilities):
    """From (S, A, K) successors and their probabilities."""
    states, actions, width = targets.shape
    rows = np.arange(0, targets.size + 1, width, dtype=np.int32)
    chances = np.broadcast_to(probabilities, targets.shape).flatten()
    parts = chances, targets.astype(np.int32, copy=False).ravel(), rows
    matrix = sparse.csr_matrix(parts, (states * actions, states))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def grid(size, slip=0.2):
    """A move goes sideways with probability `slip` and costs 1, until the far corner."""
    side = round(size**0.5)
    row, column = np.divmod(np.arange(side * side, dtype=np.int32), side)
    steps = (-1, 0), (0, 1), (1, 0), (0, -1)
    moved = [(row + i).clip(0, side - 1) * side + (column + j).clip(0, side - 1) for i, j in steps]
    targets = np.stack(moved, 1).take((np.arange(4)[:, None] + [0, 1, 3]) % 4, axis=1)
    rewards = np.full((side * side, 4), -1.0)
    targets[-1], rewards[-1] = side * side - 1, 0.0
    return matrix_of(targets, [1 - slip, slip / 2, slip / 2]), rewards


def shuffled(matrix, rewards):
    order = np.random.default_rng(0).permutation(len(rewards))
    rows = order[:, None] * rewards.shape[1] + np.arange(rewards.shape[1])
    return matrix[rows.ravel()][:, order].sorted_indices(), rewards[order]


def shuffled_grid(size):
    return shuffled(*grid(size))


def random_sparse(size, width=5):
    """Four actions, each with a random reward and `width` random successors."""
    rng = np.random.default_rng(0)
    targets = rng.integers(size, size=(size, 4, width), dtype=np.int32)
    return matrix_of(targets, rng.dirichlet(np.ones(width), (size, 4))), rng.random((size, 4))


def chain(size):
    """RiverSwim: a small reward downstream, and a large one upstream against the current."""
    states = np.arange(size)[:, None, None]
    targets = (states + np.array([[-1, -1, -1], [-1, 0, 1]])).clip(0, size - 1)
    rewards = np.zeros((size, 2))
    rewards[0, 0], rewards[-1, 1] = 0.005, 1.0
    return matrix_of(targets, [[1.0, 0.0, 0.0], [0.05, 0.6, 0.35]]), rewards


def queue(size):
    """Choose one of four speeds of service. Speed costs, and so does each waiting customer."""
    arrival, service = 0.3, np.array([0.1, 0.3, 0.5, 0.7])
    waiting = np.arange(size)[:, None]
    targets = np.repeat((waiting + np.array([-1, 0, 1])).clip(0, size - 1)[:, None], 4, axis=1)
    down, up = service * (1 - arrival), arrival * (1 - service)
    rewards = -0.01 * waiting - service**2
    return matrix_of(targets, np.column_stack([down, 1 - down - up, up])), rewards


def taxi(_):
    """Taxi 10×10 in the rain, with one absorbing state after a delivery."""
    model = srl.make_domain("taxi(size=10, rainy=True)").model
    end, actions = model.n_states, model.n_actions
    rows = np.append(model.offsets, model.offsets[-1] + 1 + np.arange(actions))
    targets = np.append(np.where(model.terminated, end, model.next_states), [end] * actions)
    matrix = sparse.csr_matrix((np.append(model.probabilities, np.ones(actions)), targets, rows))
    return matrix, np.vstack([model.expected(model.rewards), np.zeros(actions)])


FAMILIES = {
    "slippery grid": grid,
    "shuffled grid": shuffled_grid,
    "random sparse": random_sparse,
    "chain": chain,
    "queue": queue,
    "taxi 10×10": taxi,
}

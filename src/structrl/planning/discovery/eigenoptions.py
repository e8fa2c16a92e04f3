"""Options that climb the graph's smoothest functions (Machado, Bellemare and Bowling, 2017)."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse import linalg as sparse_linalg

from structrl.core.arrays import Floats
from structrl.core.errors import number
from structrl.core.model import Model
from structrl.core.options import ArrayOption
from structrl.core.rng import derive_seed
from structrl.core.spaces import RangeSpace
from structrl.planning.discovery.found import Discovery
from structrl.planning.discovery.graph import MoveGraph
from structrl.planning.solve import solve_model

DENSE_STATES = 300
WIDEST_FACTORED = 2000  # states at one distance; a wider graph's factors fill in
TOLERANCE = 1e-9


def eigenoptions(model: Model, count: int, seed: int, *, gamma: float = 0.9) -> Discovery:
    """For each low eigenvector e of the normalised Laplacian, and for −e: the policy that earns
    most from the rewards e(s′) − e(s), and that stops where nothing more can be earned.

    Departures. e is divided by the root of each state's degree, since it would otherwise dip along
    every wall. Each connected part of the graph has its own eigenvectors, and its first, which is
    constant, is left out. The eigenvalues that are reported are those of the largest part.
    """
    gamma = number("gamma", gamma, 0.0, 1 - 1e-6)
    graph = MoveGraph(model)
    generator = np.random.default_rng(derive_seed(seed, "eigenvectors"))
    values, vectors = _smoothest(graph.undirected, (count + 1) // 2, generator)
    options, eigenvalues, potentials = [], [], []
    for position in range(min(count, 2 * len(values))):
        which, negated = divmod(position, 2)
        potential = -vectors[which] if negated else vectors[which]
        best = solve_model(_climbing(model, graph, potential), gamma, tolerance=TOLERANCE)
        climbs = (best.choices < model.n_actions) & (best.values > 2 * TOLERANCE)
        if climbs.any():
            name = f"{'down' if negated else 'up'} eigenvector {which + 1}"
            policy = np.where(climbs, best.choices, -1)
            options.append(ArrayOption(name, model.states, model.actions, policy, ~climbs))
            eigenvalues.append(float(values[which]))
            potentials.append(potential)
    found = np.array(potentials)
    return Discovery("eigenoptions", options, eigenvalues=eigenvalues, potentials=found)


def _smoothest(adjacency: Any, count: int, generator: Any) -> tuple[Floats, Floats]:
    """Eigenvalues, and one row per eigenvector, scaled to a largest size of 1 in each part."""
    parts = csgraph.connected_components(adjacency, directed=False)[1]
    order, sizes = np.argsort(parts, kind="stable"), np.bincount(parts)
    in_blocks, ends = adjacency[order][:, order], sizes.cumsum()
    values, vectors = np.zeros(0), np.zeros((min(count, sizes.max() - 1), len(parts)))
    for part in np.argsort(sizes, kind="stable")[(sizes == 1).sum() :]:
        block = slice(ends[part] - sizes[part], ends[part])
        values, found = _lowest(in_blocks[block, block], min(count, sizes[part] - 1), generator)
        extremes = found[np.arange(len(found)), np.abs(found).argmax(axis=1)]
        vectors[: len(found), order[block]] = found / extremes[:, None]
    return values, vectors


def _lowest(adjacency: Any, count: int, generator: Any) -> tuple[Floats, Floats]:
    """The eigenpairs after the first, of a connected graph."""
    laplacian, root_degrees = csgraph.laplacian(adjacency, normed=True, return_diag=True)
    size = len(root_degrees)
    start = generator.standard_normal(size)
    if size <= max(DENSE_STATES, 2 * count + 2):
        values, vectors = linalg.eigh(laplacian.toarray(), subset_by_index=(0, count))
    elif np.bincount(csgraph.dijkstra(adjacency, indices=0).astype(int)).max() <= WIDEST_FACTORED:
        values, vectors = sparse_linalg.eigsh(laplacian.tocsc(), count + 1, sigma=-1e-10, v0=start)
    else:  # A wide graph is shallow, so plain Lanczos steps soon cross it.
        mixing = (sparse.eye_array(size) - laplacian).tocsr()
        values, vectors = sparse_linalg.eigsh(mixing, count + 1, which="LA", v0=start, tol=1e-4)
        values = 1 - values
    kept = np.argsort(values)[1:]
    return values[kept], vectors.T[kept] / root_degrees


def _climbing(model: Model, graph: MoveGraph, potential: Floats) -> Model:
    """The table with the rise in `potential` as its reward, and a last action that stops."""
    rises = np.where(model.terminated, 0.0, potential[model.next_states] - potential[graph.origins])
    counts = np.diff(model.offsets).reshape(model.n_states, -1)
    ends = model.offsets[model.n_actions :: model.n_actions]
    return Model(
        RangeSpace(model.n_states),
        RangeSpace(model.n_actions + 1),
        np.append(0, np.pad(counts, ((0, 0), (0, 1)), constant_values=1).cumsum()),
        np.insert(model.next_states, ends, 0),
        np.insert(model.probabilities, ends, 1.0),
        np.insert(rises, ends, 0.0),
        np.insert(model.terminated, ends, True),
        np.zeros(0, np.int32),
        np.zeros(0),
    )

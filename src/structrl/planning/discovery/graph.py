"""The graph of a table's moves."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.model import Model


class MoveGraph:
    """An edge joins two different states if a step leads from one to the other and goes on.

    Its cost is the number of tries that its likeliest action is expected to need.
    """

    def __init__(self, model: Model) -> None:
        size, reached = model.n_states, model.next_states
        per_state = np.diff(model.offsets[:: model.n_actions])
        self.origins: Ints = np.repeat(np.arange(size), per_state)  # of each outcome
        moves = (model.probabilities > 0) & ~model.terminated & (reached != self.origins)
        keys = self.origins[moves] * size + reached[moves]
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        costs = 1 / np.maximum.reduceat(model.probabilities[moves][order], firsts)
        self.tails, self.heads = (e.astype(np.int32) for e in np.divmod(keys[order[firsts]], size))
        self.forward: Any = sparse.csr_array((costs, (self.tails, self.heads)), (size, size))
        self.backward: Any = self.forward.T.tocsr()
        self.undirected: Any = (self.forward + self.backward).sign()

    def steps_to(self, state: int) -> Floats:
        """The fewest edges from each state; infinite where there is no way."""
        steps: Floats = csgraph.dijkstra(self.backward, indices=state, unweighted=True)
        return steps

    def around(self, state: int, radius: int) -> Flags:
        """The states within `radius` edges, in either direction."""
        near: Flags = csgraph.dijkstra(self.undirected, indices=state, limit=radius) <= radius
        return near

    def between(self, members: Flags, state: int) -> Flags:
        """The states on any shortest path from a member to `state`: on a grid, a bounding box."""
        steps = self.steps_to(state)
        nearer = steps[self.heads] < steps[self.tails]
        edges = np.ones(nearer.sum()), (self.tails[nearer], self.heads[nearer])
        downhill = sparse.csr_array(edges, self.forward.shape)
        found = csgraph.dijkstra(downhill, indices=np.flatnonzero(members), min_only=True)
        on_the_way: Flags = np.isfinite(found)
        return on_the_way

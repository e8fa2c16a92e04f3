"""Subgoals that lie on many shortest paths (Şimşek and Barto, 2008)."""

from typing import Any

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import check_interrupt, compiled
from structrl.core.errors import whole
from structrl.core.model import Model
from structrl.core.rng import derive_seed
from structrl.core.tabled import TabledDomain
from structrl.planning.discovery.found import Discovery
from structrl.planning.discovery.graph import MoveGraph
from structrl.planning.subgoals import subgoal_option

EXACT_STATES = 2000
SAMPLED_SOURCES = 200


def betweenness(
    model: Model,
    count: int,
    seed: int,
    *,
    sources: int | None = None,
    nearest: int | None = None,
    spacing: int = 2,
) -> Discovery:
    """The `count` highest local maxima of b(v) = Σ over s, t of (shortest s–t paths via v) / (all).

    The sum is over ordered pairs. Above 2,000 states it is estimated from 200 `sources`. An option
    starts in the `nearest` states from which its subgoal can be reached: by default twice an even
    share, for a subgoal has two sides. A maximum within `spacing` of a higher one is passed over.
    """
    size, spacing = model.n_states, whole("spacing", spacing)
    usual = size if size <= EXACT_STATES else SAMPLED_SOURCES
    sources = min(size, usual if sources is None else whole("sources", sources, 1))
    nearest = max(1, 2 * size // count) if nearest is None else whole("nearest", nearest, 1)
    graph, domain = MoveGraph(model), TabledDomain(model)
    generator = np.random.default_rng(derive_seed(seed, "sources"))
    drawn = np.sort(generator.choice(size, sources, replace=False))
    edges = graph.forward.indptr.astype(np.int64), graph.forward.indices.astype(np.int64)
    scores = _dependencies(*edges, drawn) * size / sources
    highest_neighbour = graph.undirected.multiply(scores).max(axis=1).toarray().ravel()
    eligible = (scores > 0) & (scores >= highest_neighbour * (1 - 1e-12))
    options: list[Any] = []
    subgoals = []
    while len(options) < count and eligible.any():
        subgoal = int((scores * eligible).argmax())
        steps = graph.steps_to(subgoal)
        region = steps <= np.sort(steps[np.isfinite(steps)])[: nearest + 1][-1]
        subgoals.append(model.states[subgoal])
        options.append(subgoal_option(domain, steps == 0, within=region))
        eligible &= ~graph.around(subgoal, spacing)
    return Discovery("betweenness", options, subgoals, scores)


@compiled
def _dependencies(offsets: Ints, heads: Ints, sources: Ints) -> Floats:
    """Brandes's (2001) algorithm. Paths are counted in logarithms: a wide grid has 2^1000."""
    size = len(offsets) - 1
    totals, log_paths, dependency = np.zeros(size), np.zeros(size), np.zeros(size)
    depth, queue = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for source in sources:
        check_interrupt()
        depth[source], log_paths[source], queue[0] = 1, 0.0, source
        done, queued = 0, 1
        while done < queued:
            tail = queue[done]
            done += 1
            for edge in range(offsets[tail], offsets[tail + 1]):
                head = heads[edge]
                if depth[head] == 0:
                    depth[head], log_paths[head] = depth[tail] + 1, log_paths[tail]
                    queue[queued] = head
                    queued += 1
                elif depth[head] == depth[tail] + 1:
                    log_paths[head] = np.logaddexp(log_paths[head], log_paths[tail])
        for position in range(queued - 1, 0, -1):
            tail, share = queue[position], 0.0
            for edge in range(offsets[tail], offsets[tail + 1]):
                head = heads[edge]
                if depth[head] == depth[tail] + 1:
                    share += np.exp(log_paths[tail] - log_paths[head]) * (1 + dependency[head])
            dependency[tail] = share
            totals[tail] += share
        for position in range(queued):
            depth[queue[position]] = 0
    return totals

"""Subgoals where the paths of random tasks crowd (Stolle and Precup, 2002)."""

from typing import Any

import numpy as np
from scipy.sparse import csgraph

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import Compiled, check_interrupt, compiled
from structrl.core.errors import whole
from structrl.core.model import Model
from structrl.core.rng import Rng, derive_seed
from structrl.core.tabled import TabledDomain
from structrl.planning.discovery.found import Discovery
from structrl.planning.discovery.graph import MoveGraph
from structrl.planning.subgoals import subgoal_option

MOST_VISITS = 10_000_000  # no further task is drawn once the paths are this long
PATIENCE = 10  # a run is given up after this many times its expected cost
NEAR_TIE = 0.8  # of the most visits


def bottlenecks(
    model: Model, count: int, seed: int, *, tasks: int = 500, runs: int = 10, spacing: int = 2
) -> Discovery:
    """Walk `runs` times to each of `tasks` random targets. Then, `count` times over:

    1. The most visited state, or one within two steps that has nearly as many visits and fewer
       neighbours, becomes the subgoal z: the cells before a doorway are a little busier than it.
    2. The states that precede z more often than the average state does may start its option, and
       so may those on a shortest path from them to z.
    3. The paths through z leave the count, and no state within `spacing` of z is chosen again.

    Departures. Each run has its own start, and counts a state once. A task is solved by heading
    down the costs of shortest paths, which is optimal where moves are sure. The options' policies
    are solved exactly.
    """
    tasks, runs = whole("tasks", tasks, 1, 10**6), whole("runs", runs, 1, 10**6)
    spacing, size = whole("spacing", spacing), model.n_states
    graph, domain = MoveGraph(model), TabledDomain(model)
    paths = _paths(model, graph, tasks, runs, seed)
    visited = np.concatenate([np.zeros(0, np.int32), *paths])
    path_of = np.repeat(np.arange(len(paths), dtype=np.int32), list(map(len, paths)))
    counted, eligible = np.ones(len(paths), bool), np.ones(size, bool)
    options: list[Any] = []
    subgoals = []
    while len(options) < count:
        visits = np.bincount(visited[counted[path_of]], minlength=size) * eligible
        if not visits.any():
            break
        subgoal = _narrowest(graph, visits)
        hits, arrivals = np.flatnonzero(visited == subgoal), np.zeros(len(paths), np.int64)
        arrivals[path_of[hits]] = hits
        before = np.bincount(visited[np.arange(len(visited)) < arrivals[path_of]], minlength=size)
        counted[path_of[hits]] = False
        if before.any():
            region = graph.between(before > before.mean(), subgoal)
            subgoals.append(model.states[subgoal])
            options.append(subgoal_option(domain, np.arange(size) == subgoal, within=region))
            eligible &= ~graph.around(subgoal, spacing)
    scores = np.bincount(visited, minlength=size).astype(float)
    return Discovery("bottlenecks", options, subgoals, scores)


def _narrowest(graph: MoveGraph, visits: Ints) -> int:
    busy = graph.around(int(visits.argmax()), 2) & (visits >= NEAR_TIE * visits.max())
    states = np.flatnonzero(busy)
    degrees = np.diff(graph.undirected.indptr)[states]
    return int(states[np.lexsort((-visits[states], degrees))[0]])


def _paths(model: Model, graph: MoveGraph, tasks: int, runs: int, seed: int) -> list[Indices]:
    """The states of each run that reached its target, in the order of their first visits."""
    generator = np.random.default_rng(derive_seed(seed, "random tasks"))
    walker, reachable = _Walker(model, seed), np.unique(graph.heads)
    draws = generator.choice(reachable, tasks if len(reachable) else 0)
    targets, repeats = np.unique(draws, return_counts=True)
    paths, total = [], 0
    for each in generator.permutation(len(targets)):
        costs = csgraph.dijkstra(graph.backward, indices=targets[each])
        starts = np.flatnonzero(np.isfinite(costs) & (costs > 0))
        lost = 2 * costs[starts].max()
        for start in generator.choice(starts, runs * repeats[each]):
            if length := walker.walk(start, costs, lost):
                paths.append(walker.path[:length].copy())
                total += length
            if total > MOST_VISITS:
                return paths
    return paths


class _Walker(Compiled):
    """`costs` is the cost from each state to the target, and `lost` that of a dead end."""

    n_actions: int
    offsets: Ints  # these five as in Model
    next_states: Indices
    probabilities: Floats
    cumulative: Floats
    terminated: Flags
    rng: Rng
    runs: int
    last_run: Ints  # that visited each state
    path: Indices

    def __init__(self, model: Model, seed: int) -> None:
        self.n_actions, self.offsets = model.n_actions, model.offsets
        self.next_states, self.terminated = model.next_states, model.terminated
        self.probabilities, self.cumulative = model.probabilities, model.cumulative
        self.rng, self.runs = Rng(seed, "walks"), 0
        self.last_run = np.zeros(model.n_states, np.int64)
        self.path = np.zeros(model.n_states, np.int32)

    @compiled
    def walk(self, state: int, costs: Floats, lost: float) -> int:
        """Write a run into `path`, and return its length, or 0 if it fails."""
        check_interrupt()
        self.runs += 1
        length = 0
        for _ in range(int(min(PATIENCE * (costs[state] + 10), 100.0 * len(costs)))):
            if self.last_run[state] != self.runs:
                self.last_run[state], self.path[length] = self.runs, state
                length += 1
            if costs[state] == 0:
                return length
            pair = self._best_pair(state, costs, lost)
            first, end = self.offsets[pair], self.offsets[pair + 1]
            outcome = self.rng.from_cumulative(self.cumulative, first, end)
            state = self.next_states[outcome]
            if self.terminated[outcome] or costs[state] == np.inf:
                break
        return 0

    @compiled
    def _best_pair(self, state: int, costs: Floats, lost: float) -> int:
        """The action with the least cost, if it is repeated until it leaves the state."""
        least, chosen, ties = np.inf, 0, 0
        for pair in range(state * self.n_actions, (state + 1) * self.n_actions):
            total, leaves = 1.0, 0.0
            for outcome in range(self.offsets[pair], self.offsets[pair + 1]):
                reached, ends = self.next_states[outcome], self.terminated[outcome]
                if ends or reached != state:
                    leaves += self.probabilities[outcome]
                    later = lost if ends else min(costs[reached], lost)
                    total += self.probabilities[outcome] * later
            if leaves == 0:
                continue
            if total / leaves < least * (1 - 1e-12):
                least, ties = total / leaves, 0
            if total / leaves <= least * (1 + 1e-12):
                ties += 1
                chosen = pair if self.rng.below(ties) == 0 else chosen
        return chosen

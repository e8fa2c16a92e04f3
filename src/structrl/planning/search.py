"""Planning by search from the current state, in a model that imagines one step at a time."""

from typing import Any, Protocol

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, grown
from structrl.core.compiling import Compiled, check_interrupt, compiled
from structrl.planning.optimistic import FLOOR_STEPS, SweepPlanner

UNKNOWN, BARRED = -1, -2
WORTHLESS = -1e12
SEEKING_DISCOUNT = 0.95
# Chances along a path, relative to the likeliest outcome of each step.
NEGLIGIBLE, LIKELY = 1e-3, 0.1
KEPT_SEARCHES = 8


class Imagining(Protocol):
    """A model that forward search can use. States are its own numbers, from 0."""

    version: int  # changes whenever a prediction does
    reward: float  # the rest describe the step last imagined
    ending: float  # the chance that the episode ends
    hope: float  # the chance of an outcome whose worth is unknown
    discount: float
    successors: Indices
    chances: Floats

    def imagine(self, state: int, action: int, level: int) -> int:
        """The number of successors, or `BARRED`, or `UNKNOWN` at this level of doubt."""


class ForwardSearch(Compiled):
    """Expands states layer by layer, until the best plan stays within what has been expanded.

    Unexpanded states are optimistic, so that plan is optimal in the model. After `budget` states it
    stops and values the rest at 0. With `level` above 0 it ignores rewards, and seeks the nearest
    pair that is unknown at that level. It expands `at_least` states before it first solves.
    """

    graph: SweepPlanner
    undiscounted: bool
    optimism: float
    curious: bool  # whether unknown pairs are optimistic, or worthless
    budget: int
    at_least: int
    level: int
    version: int
    n_nodes: int
    n_expanded: int
    n_roots: int
    cut_short: bool
    scale: float  # the largest |reward|
    best_reward: float
    worst_node: float  # the least, over nodes, of the best reward
    node_of: Indices  # by the model's state; −1 outside the graph
    state_of: Indices  # by node, like the rest
    roots: Indices  # the states asked about, from which the graph can be built again
    settled: Flags  # whether the node's best actions are known
    hopeless: Flags  # whether its plan reaches no goal, no gain and nothing unknown
    promise: Floats  # (nodes, actions): infinite if unknown or a gain, else an ending's reward
    reach: Floats
    trail: Indices

    def __init__(
        self, n_actions: int, gamma: float, optimism: float, budget: int, at_least: int = 1
    ) -> None:
        self.graph = SweepPlanner(0, n_actions, gamma, optimism, None)
        self.undiscounted, self.optimism, self.curious = gamma == 1.0, optimism, True
        self.budget, self.at_least, self.level, self.version = budget, at_least, 0, -1
        self.n_nodes, self.n_expanded, self.n_roots, self.cut_short = 0, 0, 0, False
        self.scale, self.best_reward, self.worst_node = 0.0, -np.inf, 0.0
        self.node_of, self.state_of = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.roots, self.trail = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.settled, self.hopeless = np.zeros(0, bool), np.zeros(0, bool)
        self.promise, self.reach = np.zeros((0, n_actions)), np.zeros(0)

    def set_optimism(self, value: float) -> None:
        self.optimism, self.version = value, -1

    def _grow(self, state: int) -> None:
        size = max(self.n_nodes + 1, 1024)
        self.node_of = grown(self.node_of, max(state + 1, 1024), -1)
        self.state_of, self.roots = grown(self.state_of, size), grown(self.roots, size)
        self.settled, self.hopeless = grown(self.settled, size), grown(self.hopeless, size)
        self.promise, self.reach = grown(self.promise, size), grown(self.reach, size)
        self.trail = grown(self.trail, size)
        self.graph.reserve(len(self.trail))

    @compiled
    def plan(self, learner: Any) -> None:
        if learner.version != self.version or self.level:
            self._clear()
            self.version = learner.version

    @compiled
    def action_values(self, learner: Any, state: int) -> Floats:
        node = self.node_of[state] if state < len(self.node_of) else -1
        if node < 0 or not self.settled[node]:
            if node < 0 or self.cut_short or not self._settle(node):
                if self.n_expanded < self.n_nodes or self.n_nodes > KEPT_SEARCHES * self.budget:
                    self._clear()
                node = self._enter(state)
                self._search(learner, node)
            self.roots[self.n_roots] = state
            self.n_roots += 1
        return self.graph.q[node]  # type: ignore[no-any-return]

    @compiled
    def _clear(self) -> None:
        for node in range(self.n_nodes):
            self.node_of[self.state_of[node]] = -1
        self.n_nodes, self.n_expanded, self.n_roots, self.cut_short = 0, 0, 0, False
        self.scale, self.best_reward, self.worst_node = 0.0, -np.inf, 0.0
        for edge in range(self.graph.n_edges):
            self.graph.weights[edge] = 0.0
        self.graph.n_edges = 0
        self.graph.undiscounted = self.undiscounted and not self.level
        self.graph.optimism = 1.0 if self.level else self.optimism

    @compiled
    def _enter(self, state: int) -> int:
        if state >= len(self.node_of) or self.n_nodes == len(self.state_of):
            self._grow(state)
        if self.node_of[state] < 0:
            graph, node = self.graph, self.n_nodes
            self.n_nodes += 1
            self.node_of[state], self.state_of[node], self.settled[node] = node, state, False
            graph.first_incoming[node] = graph.edge_to[node] = -1
            for action in range(graph.n_actions):
                graph.first_edge[node, action], graph.known[node, action] = -1, False
        return int(self.node_of[state])

    @compiled
    def _search(self, learner: Any, root: int) -> None:
        goal = root + min(self.at_least, self.budget)
        while True:
            while self.n_expanded < min(goal, self.n_nodes) and self.n_nodes - root <= self.budget:
                check_interrupt()
                for node in range(self.n_expanded, self.n_nodes):
                    self._expand(learner, node)
                    self.n_expanded += 1
            self.cut_short = self.n_expanded < self.n_nodes and self.n_nodes - root > self.budget
            self._solve(root)
            if self._settle(root) or self.cut_short:
                break
            goal = root + 3 * (self.n_expanded - root)
        if self.cut_short:
            # The first few states still see nearly as far, so one search serves a few steps.
            for node in range(root, root + 1 + (self.at_least == 1) * (self.budget // 64)):
                if node < self.n_expanded and not self.settled[node]:
                    self.settled[node], self.hopeless[node] = True, False

    @compiled
    def _expand(self, learner: Any, node: int) -> None:
        graph, best = self.graph, -np.inf
        for action in range(graph.n_actions):
            count = learner.imagine(self.state_of[node], action, self.level)
            self.promise[node, action] = np.inf if count == UNKNOWN else -np.inf
            if count == BARRED or (count == UNKNOWN and not self.curious):
                graph.begin(node, action, WORTHLESS)
            elif count == UNKNOWN:
                graph.q[node, action] = graph.optimism
            elif self.level:
                graph.begin(node, action, learner.hope)
            else:
                reward = learner.reward
                hoped = learner.hope * (self.optimism if self.curious else 0.0)
                graph.begin(node, action, reward + hoped)
                best, self.scale = max(best, reward), max(self.scale, abs(reward))
                if learner.hope > 0 or reward > 0:
                    self.promise[node, action] = np.inf
                elif learner.ending > 0:
                    self.promise[node, action] = reward
            discount = SEEKING_DISCOUNT if self.level else learner.discount
            for each in range(count):
                graph.add(self._enter(learner.successors[each]), discount * learner.chances[each])
        if best > -np.inf:
            self.best_reward = max(self.best_reward, best)
            self.worst_node = min(self.worst_node, best / max(1.0 - learner.discount, 1e-12))

    @compiled
    def _solve(self, root: int) -> None:
        """Values rise from below, since from above a dead end would take very long to sink."""
        graph = self.graph
        graph.n_nodes = self.n_nodes
        graph.scale = 1e-6 if self.level else self.scale or abs(self.optimism)
        floor = -graph.scale * max(FLOOR_STEPS, graph.n_nodes) if graph.undiscounted else -np.inf
        unexpanded = min(graph.optimism, 0.0) if self.cut_short else graph.optimism
        for node in range(self.n_expanded, self.n_nodes):
            graph.values[node] = unexpanded
        # Rewards lie far from the root, so the sweep begins there.
        for position in range(graph.queue_length):
            graph.queued[graph.queue[(graph.queue_start + position) % len(graph.queue)]] = False
        graph.queue_length = 0
        for node in range(self.n_expanded - 1, root - 1, -1):
            graph.values[node] = max(self.worst_node, floor)
            graph.touch(node)
        graph.repair()

    @compiled
    def _settle(self, root: int) -> bool:
        """Follow the best actions from `root`. If they stay within the graph, they are final."""
        graph, reach, trail = self.graph, self.reach, self.trail
        reach[root], trail[0] = 1.0, root
        count, done, inside, promise = 1, 0, True, -np.inf
        while done < count and inside:
            node = trail[done]
            done += 1
            inside = node < self.n_expanded
            best = -np.inf
            for action in range(graph.n_actions):
                best = max(best, graph.q[node, action])
            for action in range(graph.n_actions * inside):
                if graph.q[node, action] == best:
                    promise = max(promise, self.promise[node, action])
                    count = self._follow(node, action, count)
        least = graph.optimism - 1e-6 * graph.scale
        hopeless = graph.values[root] < least and (promise < self.best_reward or promise == -np.inf)
        for position in range(count):
            node = trail[position]
            if inside and reach[node] >= LIKELY and not self.settled[node]:
                self.settled[node], self.hopeless[node] = True, hopeless
            reach[node] = 0.0
        return inside

    @compiled
    def _follow(self, node: int, action: int, count: int) -> int:
        graph = self.graph
        likeliest, edge = 1e-300, graph.first_edge[node, action]
        while edge >= 0:
            if graph.edges[edge, 1] != node:
                likeliest = max(likeliest, graph.weights[edge])
            edge = graph.edges[edge, 2]
        edge = graph.first_edge[node, action]
        while edge >= 0:
            successor = graph.edges[edge, 1]
            reach = self.reach[node] * min(graph.weights[edge] / likeliest, 1.0)
            if reach >= NEGLIGIBLE and self.reach[successor] == 0.0:
                self.trail[count] = successor
                count += 1
            if reach >= NEGLIGIBLE:
                self.reach[successor] = max(self.reach[successor], reach)
            edge = graph.edges[edge, 2]
        return count

    @compiled
    def leads_nowhere(self, state: int) -> bool:
        """Whether the plan from a state, whose values were just asked for, promises nothing."""
        return bool(self.hopeless[self.node_of[state]])

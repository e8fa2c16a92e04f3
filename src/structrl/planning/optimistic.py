"""Planning that is optimistic about the unknown, and repairs only what a new fact changed."""

from typing import Any, Protocol

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints, grown
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, check_interrupt, compiled, inlined

# With γ = 1 a cycle of free steps would keep its optimistic value for ever, so those steps are
# discounted a little. A trap of costly steps would sink for ever, so values stop at a floor.
FREE_STEP_DISCOUNT = 0.999
FLOOR_STEPS = 10_000
RELATIVE_TOLERANCE = 1e-6


class Planner(Protocol):
    """What the R-max agent asks of a planner. Nodes are the model learner's numbers for states."""

    def plan(self, learner: Any) -> None:
        """Bring the values up to date with what the learner has reported."""

    def action_values(self, learner: Any, node: int) -> Floats: ...

    def set_optimism(self, value: float) -> None:
        """From now on an unknown pair is worth `value`."""


class SweepPlanner(Compiled):
    """Value iteration in place, over only the nodes whose successors changed.

    The learner describes a pair with `begin`, then `add` per successor, or withdraws it with
    `forget`. A pair that was never described is unknown. Memory follows pairs and successors.
    """

    n_nodes: int
    n_actions: int
    undiscounted: bool
    optimism: float
    scale: float  # the largest |reward| described
    backups: int
    choices: Choices
    q: Floats  # (nodes, actions), like the next three
    rewards: Floats
    known: Flags
    first_edge: Indices
    values: Floats  # (nodes,), like the next three
    first_incoming: Indices
    queued: Flags
    queue: Indices
    queue_start: int
    queue_length: int
    # An edge joins a pair to a successor, in one list per pair and one per successor. It is kept
    # when its weight falls to 0, so describing a pair again allocates nothing.
    n_edges: int
    edges: Indices  # (edges, 4): source node, target node, next of the pair, next of the target
    weights: Floats  # probability × discount
    edge_to: Indices  # (nodes,): the edge from the pair being described, else −1 or a stale edge
    edge_pair: Ints
    described: int  # the pair that `add` extends

    def __init__(
        self, n_nodes: int, n_actions: int, gamma: float, optimism: float, choices: Choices | None
    ) -> None:
        """`choices` limits each node's actions; pass None if nodes are not the agent's states."""
        self.n_nodes, self.n_actions, self.undiscounted = 0, n_actions, gamma == 1.0
        self.optimism, self.scale, self.backups = optimism, 0.0, 0
        self.choices = Choices(n_actions) if choices is None else choices
        self.q, self.rewards = np.zeros((0, n_actions)), np.zeros((0, n_actions))
        self.known = np.zeros((0, n_actions), bool)
        self.first_edge = np.zeros((0, n_actions), np.int32)
        self.values, self.queued = np.zeros(0), np.zeros(0, bool)
        self.first_incoming, self.edge_to = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.queue, self.queue_start, self.queue_length = np.zeros(0, np.int32), 0, 0
        self.n_edges, self.described = 0, 0
        self.edges, self.weights = np.zeros((1024, 4), np.int32), np.zeros(1024)
        self.edge_pair = np.zeros(1024, np.int64)
        self._grow_nodes(n_nodes)
        self.n_nodes = n_nodes

    def _grow_nodes(self, count: int) -> None:
        self.q, self.rewards = grown(self.q, count, self.optimism), grown(self.rewards, count)
        self.known, self.first_edge = grown(self.known, count), grown(self.first_edge, count, -1)
        self.values, self.queued = (
            grown(self.values, count, self.optimism),
            grown(self.queued, count),
        )
        self.first_incoming = grown(self.first_incoming, count, -1)
        self.edge_to = grown(self.edge_to, count, -1)
        self.queue, self.queue_start = grown(np.roll(self.queue, -self.queue_start), count), 0

    def _grow_edges(self) -> None:
        count = self.n_edges + 1
        self.edges, self.weights = grown(self.edges, count), grown(self.weights, count)
        self.edge_pair = grown(self.edge_pair, count)

    @compiled
    def reserve(self, count: int) -> None:
        """Make sure that nodes 0 to `count` − 1 exist."""
        if count > len(self.values):
            self._grow_nodes(count)
        self.n_nodes = max(self.n_nodes, count)

    @compiled
    def begin(self, node: int, action: int, reward: float) -> None:
        """The pair is known, pays `reward` on average and, until `add` is called, terminates."""
        self.known[node, action], self.rewards[node, action] = True, reward
        self.scale = max(self.scale, abs(reward))
        self.described = node * self.n_actions + action
        edge = self.first_edge[node, action]
        while edge >= 0:
            self.weights[edge] = 0.0
            self.edge_to[self.edges[edge, 1]] = edge
            edge = self.edges[edge, 2]
        self.touch(node)

    @compiled
    def add(self, successor: int, weight: float) -> None:
        """The pair last begun leads to `successor` with this probability × discount."""
        node, action = divmod(self.described, self.n_actions)
        if self.undiscounted and self.rewards[node, action] >= 0:
            weight *= FREE_STEP_DISCOUNT
        edge = self.edge_to[successor]
        if edge < 0 or self.edge_pair[edge] != self.described:
            if self.n_edges == len(self.weights):
                self._grow_edges()
            edge = self.n_edges
            self.n_edges += 1
            self.edges[edge, 0], self.edges[edge, 1] = node, successor
            self.edges[edge, 2] = self.first_edge[node, action]
            self.edges[edge, 3] = self.first_incoming[successor]
            self.first_edge[node, action] = self.first_incoming[successor] = edge
            self.edge_pair[edge], self.edge_to[successor] = self.described, edge
        self.weights[edge] += weight

    @compiled
    def forget(self, node: int, action: int) -> None:
        """The pair is unknown again."""
        if self.known[node, action]:
            self.begin(node, action, 0.0)
            self.known[node, action], self.q[node, action] = False, self.optimism

    @inlined
    def touch(self, node: int) -> None:
        """Have the next `plan` look at this node again."""
        if not self.queued[node]:
            self.queued[node] = True
            position = self.queue_start + self.queue_length
            self.queue[position - len(self.queue) if position >= len(self.queue) else position] = (
                node
            )
            self.queue_length += 1

    def set_optimism(self, value: float) -> None:
        self.optimism = value
        self.q[~self.known] = value
        self.values[self.n_nodes :] = value
        self._touch_all()

    @compiled
    def _touch_all(self) -> None:
        for node in range(self.n_nodes):
            self.touch(node)

    @inlined
    def plan(self, learner: Any) -> None:
        if self.queue_length:
            self.repair()

    @inlined
    def action_values(self, learner: Any, node: int) -> Floats:
        return self.q[node]  # type: ignore[no-any-return]

    @compiled
    def repair(self) -> None:
        tolerance = RELATIVE_TOLERANCE * self.scale
        floor = -self.scale * max(FLOOR_STEPS, self.n_nodes) if self.undiscounted else -np.inf
        ceiling = self.optimism if self.undiscounted else np.inf
        while self.queue_length:
            node = self.queue[self.queue_start]
            self.queue_start = self.queue_start + 1 if self.queue_start + 1 < len(self.queue) else 0
            self.queue_length -= 1
            self.queued[node] = False
            self.backups += 1
            if self.backups & 4095 == 0:
                check_interrupt()
            value = min(max(self._back_up(node), floor), ceiling)
            if abs(value - self.values[node]) > tolerance + 1e-14 * abs(value):
                self.values[node] = value
                edge = self.first_incoming[node]
                while edge >= 0:
                    self.touch(self.edges[edge, 0])
                    edge = self.edges[edge, 3]

    @inlined
    def _back_up(self, node: int) -> float:
        """Update the node's Q, and return its value with its loops to itself solved exactly."""
        best = -np.inf
        for action in range(self.n_actions):
            value = self.optimism
            if self.known[node, action]:
                elsewhere, staying = self.rewards[node, action], 0.0
                edge = self.first_edge[node, action]
                while edge >= 0:
                    if self.edges[edge, 1] == node:
                        staying = self.weights[edge]
                    else:
                        elsewhere += self.weights[edge] * self.values[self.edges[edge, 1]]
                    edge = self.edges[edge, 2]
                self.q[node, action] = value = elsewhere
                if staying:
                    self.q[node, action] += staying * self.values[node]
                    value = elsewhere / max(1.0 - staying, 1e-12)
            if value > best and self.choices.has(node, action):
                best = value
        return best

"""The pairs whose prediction may have changed since the planner last heard of them."""

import numpy as np

from structrl.core.arrays import Flags, Indices, Ints
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.network import Network


class StalePairs(Compiled):
    network: Network
    codes: Indices
    waiting: bool
    everywhere: Flags  # (actions,), like the next two
    counts: Ints
    effort: Ints  # the nodes looked at
    nodes: Indices  # (actions, nodes): the first `counts[action]` are stale
    listed: Flags
    matches: Indices  # scratch

    def __init__(self, network: Network, codes: Indices) -> None:
        shape = len(network.chosen), len(codes)
        self.network, self.codes, self.waiting = network, codes, True
        self.everywhere = np.ones(shape[0], bool)
        self.counts, self.effort = np.zeros(shape[0], np.int64), np.zeros(shape[0], np.int64)
        self.nodes, self.listed = np.zeros(shape, np.int32), np.zeros(shape, bool)
        self.matches = np.zeros(shape[1], np.int32)

    @inlined
    def add(self, action: int, node: int) -> None:
        self.waiting = True
        if not self.listed[action, node]:
            self.listed[action, node], self.nodes[action, self.counts[action]] = True, node
            self.counts[action] += 1

    @compiled
    def add_all(self, action: int) -> None:
        self.waiting = self.everywhere[action] = True

    @compiled
    def add_row(self, action: int, table: int, node: int) -> None:
        """Every node that shares this node's row of the table."""
        network, codes = self.network, self.codes
        if self.everywhere[action] or self.effort[action] > 16 * len(codes):
            self.add_all(action)
            return
        self.matches[0], count, position = node, 1, 0
        for variable in range(network.n_variables):
            if position < network.degrees[table] and network.parents[table, position] == variable:
                position += 1
                continue
            block = count
            for code in range(network.sizes[variable]):
                shift = (code - codes[node, variable]) * network.steps[variable]
                for index in range(block if shift else 0):
                    self.matches[count] = self.matches[index] + shift
                    count += 1
        self.effort[action] += count
        derived, row = position < network.degrees[table], network.row(table, codes[node])
        for index in range(count):
            if not derived or network.row(table, codes[self.matches[index]]) == row:
                self.add(action, self.matches[index])

    @compiled
    def take(self, action: int) -> int:
        """Returns how many of `nodes[action]` are stale, and forgets them."""
        if self.everywhere[action]:
            for node in range(len(self.codes)):
                self.add(action, node)
        count = int(self.counts[action])
        for index in range(count):
            self.listed[action, self.nodes[action, index]] = False
        self.everywhere[action], self.counts[action], self.effort[action] = False, 0, 0
        return count

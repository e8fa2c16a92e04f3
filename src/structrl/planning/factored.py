"""Optimistic planning in a learned network."""

from typing import Any

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.network import Network
from structrl.planning.backups import Backups
from structrl.planning.optimistic import FLOOR_STEPS, FREE_STEP_DISCOUNT, SweepPlanner

FEW_SUCCESSORS = 24
RELATIVE_TOLERANCE = 1e-3


class FactorPlanner(Compiled):
    """Lists each pair's successors for incremental sweeps while they are few.

    Once a pair has far more successors than its factors have outcomes, it backs values up through
    the factors instead, for good. Nodes are all the combinations of the variables' values.
    """

    network: Network
    codes: Indices
    sweeps: SweepPlanner  # holds Q, the values, the rewards and what is known, in both cases
    dense: bool
    work: int  # so far, in rough steps of an inner loop
    weights: Floats  # (actions, nodes): the discount times the chance of going on
    rows: Ints  # scratch, like the next two
    successors: Ints
    chances: Floats

    def __init__(
        self, network: Network, codes: Indices, gamma: float, optimism: float, choices: Choices
    ) -> None:
        self.network, self.codes, self.dense, self.work = network, codes, False, 0
        self.sweeps = SweepPlanner(len(codes), choices.count, gamma, optimism, choices)
        self.weights = np.zeros((choices.count, len(codes)))
        self.rows = np.zeros(network.n_variables, np.int64)
        self.successors, self.chances = np.zeros(len(codes), np.int64), np.zeros(len(codes))

    @compiled
    def describe(self, node: int, action: int, reward: float, weight: float) -> None:
        """The pair is known. With this weight it goes on as the network's chosen tables say."""
        self.sweeps.begin(node, action, reward)
        self.weights[action, node] = weight
        if self.dense or weight == 0.0:
            return
        network = self.network
        groups, product, total = 0, 1, 0
        for group in range(network.n_variables):
            if network.groups[action, group] == group:
                row = network.row(network.chosen[action, group], self.codes[node])
                self.rows[groups], entry, width = row, network.heads[row], 0
                while entry >= 0:
                    entry, width = network.following[entry], width + 1
                groups, product, total = groups + 1, product * width, total + width
        if product > max(FEW_SUCCESSORS, 2 * total):
            self.dense = True
            return
        self.successors[0], self.chances[0], count = 0, weight, 1
        for group in range(groups):
            count = self._branch(self.rows[group], count)
        for index in range(count):
            self.sweeps.add(self.successors[index], self.chances[index])

    @compiled
    def _branch(self, row: int, count: int) -> int:
        """Split each of `count` partial successors by the row's outcomes. Returns the new count."""
        network, end = self.network, count
        head = network.heads[row]
        for index in range(count):
            base, share = self.successors[index], self.chances[index] / network.totals[row]
            entry, slot = head, index
            while entry >= 0:
                self.successors[slot] = base + network.outcomes[entry]
                self.chances[slot] = share * network.weights[entry]
                entry, slot = network.following[entry], end
                end += int(entry >= 0)
        return end

    def set_optimism(self, value: float) -> None:
        self.sweeps.set_optimism(value)

    @compiled
    def plan(self, learner: Any) -> None:
        if not self.sweeps.queue_length:
            return
        if self.dense:
            self._back_up_through_factors()
        else:
            before = self.sweeps.backups
            self.sweeps.repair()
            self.work += (self.sweeps.backups - before) * self.sweeps.n_actions

    @inlined
    def action_values(self, learner: Any, node: int) -> Floats:
        return self.sweeps.action_values(learner, node)

    def _back_up_through_factors(self) -> None:
        sweeps = self.sweeps
        known, limited = sweeps.known.T, sweeps.choices.rows.T
        rewards = np.ascontiguousarray(np.where(known, sweeps.rewards.T, sweeps.optimism))
        weights = np.ascontiguousarray(self.weights * known)
        lacking = np.zeros(known.shape, bool)
        lacking[:, : limited.shape[1]] = ~limited[:, : len(self.codes)]
        rewards[lacking] = -np.inf
        scale = sweeps.scale or abs(sweeps.optimism)
        limits, tolerance = (-np.inf, np.inf), RELATIVE_TOLERANCE * scale
        if sweeps.undiscounted:
            weights[rewards >= 0] *= FREE_STEP_DISCOUNT
            limits = -scale * FLOOR_STEPS, sweeps.optimism
            tolerance *= 10 * (1 - FREE_STEP_DISCOUNT)  # A free cycle fades that slowly.
        backups = Backups(self.network, self.codes)
        q, _ = backups.iterate(rewards, weights, sweeps.values, tolerance, limits)
        # An action that is lacking now may be available later.
        sweeps.q[:] = np.where(lacking, sweeps.optimism, q).T
        sweeps.queued[:], sweeps.queue_length = False, 0
        self.work += int(backups.work) // 2

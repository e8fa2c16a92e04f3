"""Backing values up through a network's factors, without its flat table."""

import math

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import Compiled, check_interrupt, compiled, inlined
from structrl.core.errors import TooLargeError
from structrl.core.factored import FactoredDomain
from structrl.core.factored_simulator import Dynamics
from structrl.core.network import Network, check_combinations
from structrl.planning.exact.problem import NotConvergedError

MAX_SWEEP_WORK = 10**10
ROUNDING = 1e-15
MIXED_SWEEPS, MAX_SETBACKS = 8, 10


class Backups(Compiled):
    """E[V(s′) | s, a] for every s, summing out one group of next variables at a time.

    Level l holds V with the first l groups summed out, which depends only on those groups' parents.
    States are visited in an order that changes the earliest parents least often, and only the
    levels that changed are redone. Memory is a few numbers per state. On a ring of n machines an
    action costs O(n·2ⁿ) in place of the flat table's O(4ⁿ).
    """

    network: Network
    codes: Indices  # (nodes, inputs)
    work: float  # the multiplications that the actions arranged so far call for
    tables: Ints  # (levels,): the table that is summed out
    starts: Ints  # (levels + 2,): where each level lies in `partial`
    order: Indices  # (nodes,), like the next two
    redo_from: Indices  # the first level that differs from the previous node's in `order`
    positions: Indices  # where a next node lies in level 0
    partial: Floats
    # The rest is by variable, and is scratch for `arrange`.
    summed: Flags
    reading_level: Ints
    spacing: Ints

    def __init__(self, network: Network, codes: Indices) -> None:
        self.network, self.codes, self.work = network, codes, 0.0
        nodes, count = len(codes), network.n_variables
        self.tables, self.starts = np.zeros(count, np.int64), np.zeros(count + 2, np.int64)
        self.order, self.redo_from = np.zeros(nodes, np.int32), np.zeros(nodes, np.int32)
        self.positions = np.zeros(nodes, np.int32)
        self.partial = np.zeros(nodes * (2 + int((network.sizes == 1).sum())))
        self.summed = np.zeros(count, bool)
        self.reading_level, self.spacing = np.zeros(count, np.int64), np.zeros(count, np.int64)

    def iterate(
        self,
        rewards: Floats,
        weights: Floats,
        values: Floats,
        tolerance: float,
        limits: tuple[float, float] = (-math.inf, math.inf),
        prune: bool = False,
    ) -> tuple[Floats, float]:
        """Improve `values` in place, and return Q and the bound on its error.

        `rewards`, `weights` and Q are (actions, nodes). A weight is the discount times the chance
        of going on. The bounds are MacQueen's (1966). Where a weight is 1 there are none: values
        then stay within `limits`, and `tolerance` is the largest change in the last sweep. With
        `prune`, actions that are proved worse are struck from `rewards` and `weights`.
        """
        q, extremes = np.empty_like(rewards), np.array([weights.min(), weights.max()])
        mixer = _Mixer(len(values))
        while True:
            self.sweep(rewards, weights, values, q)
            improved = q.max(axis=0).clip(*limits)
            change = improved - values
            values[:] = improved
            low, high = float(change.min()), float(change.max())
            noise = ROUNDING * len(self.tables) * float(np.abs(values).max())
            if extremes[1] >= 1.0:
                if max(-low, high) <= tolerance + noise:
                    return q, math.inf
                continue
            ahead = extremes / (1.0 - extremes)
            below, above = float((low * ahead).min()), float((high * ahead).max())
            if above - below <= 2 * max(tolerance, noise * ahead[1]):
                middle = (below + above) / 2
                values += middle
                return q + weights * (middle + (low + high) / 2), (above - below) / 2
            if prune:
                _strike(q, improved - (above - below), rewards, weights)
            mixer.extrapolate(values, change)

    @compiled
    def sweep(self, rewards: Floats, weights: Floats, values: Floats, q: Floats) -> None:
        for action in range(len(q)):
            check_interrupt()
            levels = self.arrange(action)
            self._enumerate(levels)
            for node in range(len(values)):
                self.partial[self.positions[node]] = values[node]
            done = 0
            for index in range(len(values)):
                node, done = self.order[index], min(done, self.redo_from[index])
                q[action, node] = rewards[action, node]
                if weights[action, node] > 0:
                    for level in range(done, levels):
                        self._sum_out(level, self.network.row(self.tables[level], self.codes[node]))
                    done = levels
                    q[action, node] += weights[action, node] * self.partial[self.starts[levels]]

    @inlined
    def _sum_out(self, level: int, row: int) -> None:
        network, partial = self.network, self.partial
        # Unsigned positions spare the test for a negative index, which lets the loops vectorise.
        target = np.uint64(self.starts[level + 1])
        size = np.uint64(self.starts[level + 2]) - target
        entry, kept, share = network.heads[row], 0.0, 1.0 / network.totals[row]
        while entry >= 0:
            source = np.uint64(self.starts[level] + self.positions[network.outcomes[entry]])
            chance = network.weights[entry] * share
            for i in range(size):
                partial[target + i] = kept * partial[target + i] + chance * partial[source + i]
            entry, kept = network.following[entry], 1.0

    @compiled
    def arrange(self, action: int) -> int:
        """Order the groups, taking next the one that reads least that is new. Returns how many."""
        network, count = self.network, self.network.n_variables
        for variable in range(count):
            self.summed[variable] = network.groups[action, variable] != variable
            self.reading_level[variable] = count
        size, contexts = len(self.codes), 1.0
        self.starts[1] = size
        for level in range(count):
            best, least = -1, np.inf
            for group in range(count):
                if not self.summed[group]:
                    growth = self._read(network.chosen[action, group], count)
                    if growth < least:
                        best, least = group, growth
            if best < 0:
                return level
            self.summed[best], self.tables[level] = True, network.chosen[action, best]
            contexts *= self._read(self.tables[level], level)
            self.work += contexts * size
            for variable in range(count):
                if network.groups[action, variable] == best:
                    size //= network.sizes[variable]
                    self.spacing[variable] = size
            self.starts[level + 2] = self.starts[level + 1] + size
        return count

    @compiled
    def _read(self, table: int, level: int) -> float:
        """Have the table's unread parents read at `level`. Returns their combinations."""
        network, count, growth = self.network, self.network.n_variables, 1.0
        for variable in range(count):
            needed = False
            for position in range(network.degrees[table]):
                parent = network.parents[table, position]
                needed |= parent == variable or parent >= count  # A derived input may read any.
            if needed and self.reading_level[variable] == count:
                self.reading_level[variable] = level
                growth *= network.sizes[variable]
        return growth

    @compiled
    def _enumerate(self, levels: int) -> None:
        network, count = self.network, self.network.n_variables
        for variable in range(count - 1, -1, -1):
            step = network.steps[variable]
            for node in range(step, step * network.sizes[variable]):
                self.positions[node] = self.positions[node - step] + self.spacing[variable]
        block = 1
        for level in range(count, -1, -1):
            for variable in range(count - 1, -1, -1):
                if self.reading_level[variable] == level:
                    end = block * network.sizes[variable]
                    for index in range(block, end):
                        self.order[index] = self.order[index - block] + network.steps[variable]
                        self.redo_from[index] = self.redo_from[index - block]
                    for index in range(block, end, block):
                        self.redo_from[index] = min(level, levels)
                    block = end


@compiled
def _strike(q: Floats, least: Floats, rewards: Floats, weights: Floats) -> None:
    for action in range(len(q)):
        for node in range(len(least)):
            if q[action, node] < least[node]:
                rewards[action, node], weights[action, node] = -np.inf, 0.0


class _Mixer:
    """Anderson's acceleration: goes on from the blend of the last sweeps that would change least.

    The error bounds hold from any values, so it risks only time, and it gives up after setbacks.
    """

    def __init__(self, size: int) -> None:
        self.results, self.changes = np.zeros((2, MIXED_SWEEPS, size))
        self.products = np.zeros((MIXED_SWEEPS, MIXED_SWEEPS))
        self.count, self.setbacks, self.least = 0, 0, math.inf

    def extrapolate(self, values: Floats, change: Floats) -> None:
        # einsum, since waking BLAS's threads costs more than these thin products.
        size = float(np.einsum("i,i", change, change))
        if size > 4 * self.least:
            self.count, self.setbacks, self.least = 0, self.setbacks + 1, size
        if self.setbacks > MAX_SETBACKS:
            return
        slot, used = self.count % MIXED_SWEEPS, min(self.count + 1, MIXED_SWEEPS)
        self.results[slot], self.changes[slot] = values, change
        self.count, self.setbacks = self.count + 1, self.setbacks + (self.count % 100 == 99)
        self.least = min(self.least, size)
        self.products[slot] = self.products[:, slot] = np.einsum("ki,i", self.changes, change)
        products = self.products[:used, :used]
        shares = np.linalg.solve(products + 1e-10 * products.trace() * np.eye(used), np.ones(used))
        values[:] = np.einsum("k,ki", shares / shares.sum(), self.results[:used])


def solve_through_factors(
    domain: FactoredDomain, gamma: float, tolerance: float
) -> tuple[Floats, Ints, float | None, float]:
    """For γ < 1: the optimal values, the best actions, the start's value and the error bound."""
    n_actions = len(domain.action_space)
    check_combinations(domain.name, domain.states().shape, n_actions)
    dynamics, codes = domain.dynamics, domain.state_space.codes
    backups = Backups(dynamics.network, codes)
    for action in range(n_actions):
        backups.arrange(action)
    if backups.work > MAX_SWEEP_WORK:
        raise TooLargeError(
            f"The {len(codes):,} states of {domain.name} are so entangled that one sweep takes "
            f"{backups.work:.1e} multiplications, and the limit is {MAX_SWEEP_WORK:.0e}."
        )
    rewards, weights = np.empty((2, n_actions, len(codes)))
    _fill_payoffs(dynamics, codes, gamma, rewards, weights)
    values = np.zeros(len(codes))
    q, bound = backups.iterate(rewards, weights, values, tolerance, prune=True)
    if bound > tolerance:
        raise NotConvergedError(f"The values did not converge: their error may be {bound:g}.")
    starts = dynamics.start_states
    start_value = float(values[starts] @ dynamics.start_probabilities) if len(starts) else None
    return values, q.argmax(axis=0), start_value, bound


@compiled
def _fill_payoffs(
    dynamics: Dynamics, codes: Indices, gamma: float, rewards: Floats, weights: Floats
) -> None:
    for action in range(len(rewards)):
        check_interrupt()
        for node in range(len(codes)):
            rewards[action, node], ending = dynamics.payoff(action, codes[node])
            weights[action, node] = gamma * (1.0 - ending)

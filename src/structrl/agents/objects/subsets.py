"""Searching the subsets of terms for those that explain when an outcome happens.

`rows` holds (vector, label, count). A label has the bit of the outcome that happened, where bit 0
is "nothing". With bit 0 it also has those outcomes that would have changed nothing anyway, and
says nothing about them. A subset is a mask of terms; its cells are the values of vector & mask.
"""

import math

import numpy as np

from structrl.core.arrays import Ints
from structrl.core.compiling import Compiled, check_interrupt, compiled

WORK = 3_000_000  # subsets × rows, beyond which the subsets of one size are not all tried
MAX_TESTS = 20_000
MAX_KEPT = 4096
BORROWED_COST = -1.6  # just enough to keep such a term until the data speak against it
DONT_KNOW = -1.0


@compiled
def _count(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@compiled
def _log_factorial(n: int) -> float:
    return math.lgamma(n + 1.0)


@compiled
def _combinations(n: int, k: int) -> float:
    total = 1.0
    for i in range(k):
        total *= (n - i) / (i + 1)
    return total


@compiled
def _following(subset: int, terms: int) -> int:
    """The next larger subset of `terms` with as many members; 0 after the last (Gosper)."""
    carried = ((subset | ~terms) + (subset & -subset)) & terms
    return carried and carried | _lowest(terms, _count(subset) - _count(carried))


@compiled
def _lowest(terms: int, count: int) -> int:
    rest = terms
    for _ in range(count):
        rest &= rest - 1
    return terms ^ rest


class Scorer(Compiled):
    """The length in nats of a description of one outcome's data, given a subset.

    It names the terms, then says of each cell whether it is never, always or noisy, then gives the
    samples of the noisy cells. The shares of the three kinds, and each chance, have uniform priors.
    """

    rows: Ints
    cells: Ints  # a hash table: the cell, its hits and its trials
    used: Ints
    found: Ints
    n_found: int
    outcome: int
    borrowed: int
    term_cost: float
    noise_cost: float
    pure: bool  # whether the subset last scored has no noisy cell
    contradicted: bool  # whether equal vectors have had different outcomes

    def __init__(self, rows: Ints) -> None:
        self.rows, self.used = rows, np.zeros(len(rows), np.int64)
        self.cells = np.zeros((2 << len(rows).bit_length(), 3), np.int64)
        self.found, self.n_found = np.empty(MAX_KEPT, np.int64), 0
        self.outcome, self.borrowed, self.pure = 0, 0, False
        self.term_cost, self.noise_cost, self.contradicted = 0.0, 0.0, False

    @compiled
    def cost(self, subset: int) -> float:
        rows, cells, last, n_used = self.rows, self.cells, len(self.cells) - 1, 0
        for row in range(len(rows)):
            label = rows[row, 1]
            if label & self.outcome and label & 1:
                continue
            cell = rows[row, 0] & subset
            slot = (cell * 0x2545F4914F6CDD1D >> 40) & last
            while cells[slot, 2] and cells[slot, 0] != cell:
                slot = (slot + 1) & last
            if cells[slot, 2] == 0:
                cells[slot, 0], self.used[n_used] = cell, slot
                n_used += 1
            cells[slot, 1] += rows[row, 2] * (label == self.outcome)
            cells[slot, 2] += rows[row, 2]
        cost, never, always, noisy = _count(subset & ~self.borrowed) * self.term_cost, 0, 0, 0
        for position in range(n_used):
            slot = self.used[position]
            hits, trials = cells[slot, 1], cells[slot, 2]
            cells[slot, 1] = cells[slot, 2] = 0
            never, always = never + (hits == 0), always + (hits == trials)
            if 0 < hits < trials:
                noisy += 1
                cost += _log_factorial(trials + 1)
                cost -= _log_factorial(hits) + _log_factorial(trials - hits)
        cost += _log_factorial(n_used + 2) - _log_factorial(noisy)
        cost -= _log_factorial(never) + _log_factorial(always)
        self.pure = noisy == 0
        return cost + (noisy > 0) * (
            self.noise_cost + _count(subset & self.borrowed) * BORROWED_COST
        )

    @compiled
    def simplest(self, outcome: int, usable: int, borrowed: int, noise_cost: float) -> bool:
        """Put in `found` all the smallest subsets that fit exactly, or else the best noisy one.

        Returns whether they fit exactly.
        """
        terms = 0
        for row in range(len(self.rows)):
            terms |= (self.rows[row, 0] ^ self.rows[0, 0]) & usable
        self.outcome, self.borrowed = 1 << outcome, borrowed & usable
        self.term_cost, self.noise_cost = math.log(_count(usable) + 1.0), noise_cost
        self.cost(terms)
        possible = self.pure
        if not possible:
            self.noise_cost, self.contradicted = 0.0, True
        best, least, size, n_terms = 0, np.inf, 0, _count(terms)
        while size <= n_terms and _combinations(n_terms, size) * len(self.rows) <= WORK:
            beaten = (size - _count(self.borrowed)) * self.term_cost > least
            if beaten or (not possible and size > _count(best) + 2):
                break
            check_interrupt()
            subset, least_pure = _lowest(terms, size), np.inf
            self.n_found = 0
            while True:
                cost = self.cost(subset)
                if self.pure:
                    self.found[min(self.n_found, MAX_KEPT - 1)] = subset
                    self.n_found, least_pure = (
                        min(self.n_found + 1, MAX_KEPT),
                        min(least_pure, cost),
                    )
                elif cost < least:
                    best, least = subset, cost
                subset = _following(subset, terms)
                if subset == 0:
                    break
            if self.n_found and least_pure <= least:
                return True
            size = n_terms + 1 if self.n_found else size + 1
        best = self._improved(best, terms | self.borrowed)
        whole = self._improved(terms, terms | self.borrowed)
        self.found[0], self.n_found = (whole if self.cost(whole) < self.cost(best) else best), 1
        self.cost(self.found[0])
        return self.pure

    @compiled
    def _improved(self, subset: int, terms: int) -> int:
        """Add or drop one term at a time for as long as that shortens the description."""
        least = self.cost(subset)
        while True:
            best, rest = subset, terms
            while rest:
                neighbour = subset ^ (rest & -rest)
                rest &= rest - 1
                cost = self.cost(neighbour)
                if cost < least - 1e-9:
                    best, least = neighbour, cost
            if best == subset:
                return subset
            subset = best


@compiled
def vote(rows: Ints, outcome: int, subsets: Ints, vector: int, enough: int) -> float:
    """The outcome's chance, if all subsets have `enough` samples like `vector` and agree on it.

    With `enough` at 0 it is the first subset's guess.
    """
    chance, bit = DONT_KNOW, 1 << outcome
    for subset in subsets:
        hits, trials, samples = 0, 0, 0
        for row in range(len(rows)):
            if (rows[row, 0] ^ vector) & subset == 0:
                label, count = rows[row, 1], rows[row, 2]
                samples += count
                hits += count * (label == bit)
                trials += count * (label & bit == 0 or label == bit)
        if samples < enough or (trials and chance >= 0 and chance != hits / trials):
            return DONT_KNOW
        if trials:
            chance = hits / trials
            if enough == 0:
                break
    return max(chance, 0.0)


@compiled
def covered(rows: Ints, vector: int, fixed: int, terms: int, depth: int, enough: int) -> bool:
    """Whether `enough` samples match `vector` on `fixed` and on any `depth` more of `terms`."""
    free = terms & ~fixed
    if depth >= _count(free) or _combinations(_count(free), depth) > MAX_TESTS:
        depth = _count(free)
    subset = _lowest(free, depth)
    while True:
        samples, row = 0, 0
        while samples < enough and row < len(rows):
            samples += rows[row, 2] * ((rows[row, 0] ^ vector) & (subset | fixed) == 0)
            row += 1
        if samples < enough:
            return False
        subset = _following(subset, free)
        if subset == 0:
            return True

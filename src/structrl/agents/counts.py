"""A model of outcome counts."""

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints, grown
from structrl.core.compiling import Compiled, compiled

END = -1  # the successor of an outcome that terminates


class OutcomeCounts(Compiled):
    """What each pair has led to. Memory follows the pairs and the distinct successors seen.

    A pair's outcomes form a list: from `first[state, action]`, along `following`, until −1.
    """

    visits: Ints  # (states, actions), like the next two
    reward_sums: Floats
    first: Indices
    n_outcomes: int
    successors: Indices  # (outcomes,), like the next three
    following: Indices
    counts: Ints
    discount_sums: Floats

    def __init__(self, n_states: int, n_actions: int) -> None:
        shape = n_states, n_actions
        self.visits, self.reward_sums = np.zeros(shape, np.int64), np.zeros(shape)
        self.first = np.full(shape, -1, np.int32)
        self.n_outcomes = 0
        self.successors, self.following = np.zeros(1024, np.int32), np.zeros(1024, np.int32)
        self.counts, self.discount_sums = np.zeros(1024, np.int64), np.zeros(1024)

    def _grow(self) -> None:
        size = self.n_outcomes + 1
        self.successors, self.following = grown(self.successors, size), grown(self.following, size)
        self.counts, self.discount_sums = grown(self.counts, size), grown(self.discount_sums, size)

    @compiled
    def add(self, state: int, action: int, reward: float, successor: int, discount: float) -> int:
        """Count one step, with `END` for the successor if it terminated. Returns its outcome."""
        outcome = int(self.first[state, action])
        while outcome >= 0 and self.successors[outcome] != successor:
            outcome = self.following[outcome]
        if outcome < 0:
            if self.n_outcomes == len(self.counts):
                self._grow()
            outcome = self.n_outcomes
            self.n_outcomes += 1
            self.successors[outcome], self.following[outcome] = successor, self.first[state, action]
            self.first[state, action] = outcome
        self.visits[state, action] += 1
        self.reward_sums[state, action] += reward
        self.counts[outcome] += 1
        self.discount_sums[outcome] += discount
        return outcome

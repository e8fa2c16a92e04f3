"""Prioritized sweeping (Moore and Atkeson, 1993; Peng and Williams, 1993)."""

from typing import Any

import numpy as np

from structrl.agents.counts import END
from structrl.agents.flat.counting import CountingLearner
from structrl.agents.flat.priorities import PriorityQueue
from structrl.core.arrays import Floats, Indices, grown
from structrl.core.compiling import check_interrupt, compiled
from structrl.core.domain import Domain
from structrl.core.errors import number
from structrl.core.schedules import Rate


class PrioritizedSweeping(CountingLearner):
    """After each step it backs up that pair, then up to `planning` pairs with the largest errors.

    Told: the states and actions. A backup aims at the mean target over counted outcomes. When it
    changes a state's value, the pairs that lead there are queued if their error exceeds
    `threshold`. The real pair skips the queue, so experience never waits behind planning.
    """

    name = "prioritized-sweeping"

    threshold: float
    errors: Floats  # each pair's mean target less its Q, kept up to date
    queue: PriorityQueue
    first_into: Indices  # (states,): the outcomes that reach a state form a list, ended by −1
    predecessors: Indices  # (outcomes, 3): the state, the action and the next outcome in the list

    def __init__(
        self, domain: Domain, *, alpha: Rate = 1.0, threshold: float = 1e-6, **shared: Any
    ) -> None:
        super().__init__(domain, alpha=alpha, **shared)
        self.threshold = number("threshold", threshold, 0.0)
        self.errors = np.zeros(self.q.shape)
        self.queue = PriorityQueue(self.q.size)
        self.first_into = np.full(len(self.states), -1, np.int32)
        self.predecessors = np.zeros((1024, 3), np.int32)

    def _grow(self) -> None:
        self.predecessors = grown(self.predecessors, self.counts.n_outcomes)

    @compiled
    def note_outcome(self, state: int, action: int, outcome: int) -> None:
        successor = self.counts.successors[outcome]
        if successor != END:
            if outcome >= len(self.predecessors):
                self._grow()
            entry = self.predecessors[outcome]
            entry[0], entry[1], entry[2] = state, action, self.first_into[successor]
            self.first_into[successor] = outcome

    @compiled
    def plan(self, state: int, action: int, sampled_target: float) -> None:
        self._sweep(state, action)
        for backup in range(self.planning):
            if self.queue.size == 0:
                return
            if backup & 1023 == 1023:
                check_interrupt()
            state, action = divmod(self.queue.pop(), self.n_actions)
            self._sweep(state, action)

    @compiled
    def _sweep(self, state: int, action: int) -> None:
        before, target = self.values[state], self.expected_target(state, action)
        self.back_up(state, action, target)
        self.errors[state, action] = target - self.q[state, action]
        if self.values[state] != before:
            self._queue_predecessors(state, self.values[state] - before)

    @compiled
    def _queue_predecessors(self, state: int, change: float) -> None:
        counts, outcome = self.counts, self.first_into[state]
        while outcome >= 0:
            source, action = self.predecessors[outcome, 0], self.predecessors[outcome, 1]
            weight = counts.discount_sums[outcome] / counts.visits[source, action]
            error = self.errors[source, action] = self.errors[source, action] + weight * change
            if abs(error) > self.threshold:
                self.queue.push(source * self.n_actions + action, abs(error))
            outcome = self.predecessors[outcome, 2]

    def choices_changed(self, state: int) -> None:
        before = self.values[state]
        super().choices_changed(state)
        self._queue_predecessors(state, self.values[state] - before)

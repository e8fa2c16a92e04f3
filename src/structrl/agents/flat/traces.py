"""Eligibility traces, kept as a list of the live ones."""

from typing import Any

import numpy as np

from structrl.agents.flat.values import ValueLearner
from structrl.core.arrays import Floats, Ints, grown
from structrl.core.compiling import Compiled, compiled
from structrl.core.domain import Domain
from structrl.core.errors import number, one_of
from structrl.core.schedules import Rate, by_visits

KINDS = ("accumulating", "replacing", "clearing")
FADED = 1e-6  # a trace below this is dropped
TRACE_ALPHA = by_visits(0.7, 0.0, 20)


class Traces(Compiled):
    """A visit adds 1 to a pair's trace ("accumulating") or sets it to 1 ("replacing").

    "clearing" also drops the traces of the state's other actions.
    """

    accumulating: bool
    clearing: bool
    live: int
    states: Ints  # (room,), like the next three
    actions: Ints
    weights: Floats
    rates: Floats  # each pair's α at its last visit

    def __init__(self, kind: str) -> None:
        one_of("traces", kind, KINDS)
        self.accumulating, self.clearing = kind == "accumulating", kind == "clearing"
        self.live = 0
        self.states, self.actions = np.zeros(64, np.int64), np.zeros(64, np.int64)
        self.weights, self.rates = np.zeros(64), np.zeros(64)

    def _grow(self) -> None:
        size = self.live + 1
        self.states, self.actions = grown(self.states, size), grown(self.actions, size)
        self.weights, self.rates = grown(self.weights, size), grown(self.rates, size)

    @compiled
    def visit(self, state: int, action: int, rate: float, fading: float) -> None:
        """Multiply every trace by `fading`, then mark this pair."""
        if self.live == len(self.states):
            self._grow()
        states, actions, weights, rates = self.states, self.actions, self.weights, self.rates
        live, mark = self.live, 1.0
        for each in range(live - 1, -1, -1):
            weight = weights[each] = weights[each] * fading
            if states[each] == state and (actions[each] == action or self.clearing):
                mark += weight if self.accumulating else 0.0
            elif weight >= FADED:
                continue
            live -= 1
            states[each], actions[each] = states[live], actions[live]
            weights[each], rates[each] = weights[live], rates[live]
        states[live], actions[live], weights[live], rates[live] = state, action, mark, rate
        self.live = live + 1

    @compiled
    def credit(self, q: Floats, error: float) -> None:
        """Q += α · δ · e."""
        states, actions, weights, rates = self.states, self.actions, self.weights, self.rates
        for each in range(self.live):
            q[states[each], actions[each]] += rates[each] * error * weights[each]


class TraceLearner(ValueLearner):
    """A value learner with traces. They last while each step begins where the last one ended."""

    lambda_: float
    traces: Traces
    reached: int  # the state that the last step led to; −1 between episodes
    discount: float  # the last step's

    def __init__(
        self,
        domain: Domain,
        *,
        lambda_: float = 0.5,
        traces: str = "replacing",
        alpha: Rate = TRACE_ALPHA,
        **shared: Any,
    ) -> None:
        super().__init__(domain, alpha=alpha, **shared)
        self.lambda_ = number("lambda_", lambda_, 0.0, 1.0)
        self.traces = Traces(traces)
        self.reached, self.discount = -1, 0.0

    def abandon_episode(self) -> None:
        self.reached, self.traces.live = -1, 0

    @compiled
    def trace_back(self, state: int, action: int, target: float, unbroken: bool) -> None:
        """Credit the error of this pair to it and, if `unbroken`, to the pairs before it."""
        fading = self.discount * self.lambda_ if unbroken else 0.0
        self.traces.visit(state, action, self.step_size.rate(state, action), fading)
        self.traces.credit(self.q, target - self.q[state, action])
        self.count_step(state, action)

    @compiled
    def arrive(self, next_state: int, discount: float, ended: bool) -> None:
        self.reached, self.discount = next_state, discount
        if ended:
            self.reached, self.traces.live = -1, 0

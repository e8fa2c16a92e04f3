"""Dyna-Q (Sutton, 1990)."""

from typing import Any

import numpy as np

from structrl.agents.flat.counting import CountingLearner
from structrl.core.arrays import Indices
from structrl.core.compiling import check_interrupt, compiled
from structrl.core.domain import Domain


class DynaQ(CountingLearner):
    """After each Q-learning update, `planning` more, on pairs drawn from those that it has tried.

    Told: the states and actions. The paper's model keeps a pair's last outcome, which is wrong
    under noise. This one counts outcomes, and a planned update aims at their mean target.
    """

    name = "dyna-q"

    n_tried: int
    tried: Indices  # (pairs, 2): a state and an action

    def __init__(self, domain: Domain, **shared: Any) -> None:
        super().__init__(domain, **shared)
        self.n_tried, self.tried = 0, np.zeros((self.q.size, 2), np.int32)

    @compiled
    def note_outcome(self, state: int, action: int, outcome: int) -> None:
        if self.counts.visits[state, action] == 1:
            self.tried[self.n_tried, 0], self.tried[self.n_tried, 1] = state, action
            self.n_tried += 1

    @compiled
    def plan(self, state: int, action: int, sampled_target: float) -> None:
        self.back_up(state, action, sampled_target)
        for backup in range(self.planning):
            if backup & 1023 == 1023:
                check_interrupt()
            drawn = self.rng.below(self.n_tried)
            state, action = self.tried[drawn, 0], self.tried[drawn, 1]
            self.back_up(state, action, self.expected_target(state, action))

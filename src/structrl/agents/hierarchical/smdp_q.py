"""SMDP Q-learning (Bradtke and Duff, 1994; Sutton, Precup and Singh, 1999)."""

from typing import Any

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.hierarchical.option_learner import OptionLearner
from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.errors import flag

REMEMBERED_STEPS = 1024


class SMDPQ(OptionLearner):
    """When option o ends after k steps, Q(s, o) moves toward Σ γ^t · r + γ^k · max Q(s′, ·).

    Told: the states, the actions and the options.

    Departures. With `all_states`, s is also each state on the way where o could have started;
    otherwise `policy()` knows nothing in states that options only pass through. Where a time limit
    cuts o in such a state, the target uses Q(s′, o).
    """

    name = "smdp-q"

    all_states: bool
    passed: Ints  # a ring of the option's latest states, with −1 where it could not have started
    payoffs: Floats  # the reward and the discount of the step from each

    def __init__(self, domain: Domain, *, all_states: bool = True, **settings: Any) -> None:
        super().__init__(domain, **settings)
        self.all_states = flag("all_states", all_states)
        self.passed = np.zeros(REMEMBERED_STEPS, np.int64)
        self.payoffs = np.zeros((REMEMBERED_STEPS, 2))

    @compiled
    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> None:
        over = self.follow(state, action, reward, next_state, terminated, truncated, duration)
        step = self.length - 1
        if self.all_states and (step or not over):
            place = step % REMEMBERED_STEPS
            self.payoffs[place, 0] = reward
            self.payoffs[place, 1] = step_discount(self.gamma, reward, duration)
            self.passed[(step + 1) % REMEMBERED_STEPS] = next_state if self.could_restart() else -1
        if not over:
            return
        target = later = self.value_reached(terminated)
        for each in range(step if self.all_states else 0, max(0, step + 1 - REMEMBERED_STEPS), -1):
            place = each % REMEMBERED_STEPS
            target = self.payoffs[place, 0] + self.payoffs[place, 1] * target
            if self.passed[place] >= 0:
                self.move(self.passed[place], target)
        self.move(self.began, self.earned + self.discount * later)
        self.runner.depth = 0

"""Intra-option Q-learning (Sutton, Precup and Singh, 1999)."""

from typing import Any

import numpy as np

from structrl.agents.hierarchical.option_learner import OptionLearner
from structrl.core.arrays import Flags, Floats
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.outcome import discount_over


class IntraOptionQ(OptionLearner):
    """Each step moves Q(s, o), for every option that would have taken the action, toward
    r + γ · U(s′, o), where U = (1 − β) · Q(s′, o) + β · max Q(s′, ·).

    Told: the states, the actions and the options.

    The paper covers deterministic options. A stochastic one keeps a value per action here, and Q
    is their mean under its policy, so no importance weights are needed. Sequences and options of
    options are not Markov: they are learned when they end, as in SMDP Q-learning.
    """

    name = "intra-option-q"
    markov: Flags
    entry_values: Floats  # for each action that an option may take in a state

    def __init__(self, domain: Domain, **settings: Any) -> None:
        super().__init__(domain, **settings)
        self.markov = self.table.markov
        self.entry_values = np.full(len(self.table.taken), self.q[0, 0])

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
        runner = self.runner
        over = self.follow(state, action, reward, next_state, terminated or truncated, duration)
        discount = 0.0 if terminated else discount_over(self.gamma, duration)
        best = self.best_value(next_state)
        for option in range(runner.n_options):
            first, end = runner.entries(state, option)
            for entry in range(first, end):
                if runner.taken[entry] != action or not self.markov[option]:
                    continue
                stops = runner.stop_chance(next_state, option)
                if self.interrupt and runner.menu.has(next_state, option):
                    stops = 1.0
                upon_arrival = (1 - stops) * self.q[next_state, option] + stops * best
                error = reward + discount * upon_arrival - self.entry_values[entry]
                change = self.step_size.rate(state, option) * error
                self.step_size.advance(state, option)
                self.entry_values[entry] += change
                self.q[state, option] += runner.chances[entry] * change
        if over:
            if not self.markov[self.option]:
                self.learn_whole_option(terminated)
            runner.depth = 0

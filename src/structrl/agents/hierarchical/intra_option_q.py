"""Intra-option Q-learning (Sutton, Precup and Singh, 1999)."""

from typing import Any

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.hierarchical.option_learner import OptionLearner
from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.compiling import compiled
from structrl.core.domain import Domain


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
    agreeing_offsets: Ints  # by s·A + a, into the next
    agreeing: Ints  # (entries, 2): a Markov option that may take a in s, and its entry

    def __init__(self, domain: Domain, **settings: Any) -> None:
        super().__init__(domain, **settings)
        self._index_entries()

    def adopt_discoveries(self) -> None:
        super().adopt_discoveries()
        self._index_entries()

    def _index_entries(self) -> None:
        self.markov, self.entry_values = self.table.markov, self.q.ravel()[self.table.choosers]
        states, options = np.divmod(self.table.choosers, len(self.markov))
        entries = np.flatnonzero(self.markov[options])
        pairs = states[entries] * self.n_actions + self.table.taken[entries]
        counts = np.bincount(pairs, minlength=len(self.states) * self.n_actions)
        self.agreeing_offsets = np.concatenate([[0], counts.cumsum()])
        self.agreeing = np.column_stack([options[entries], entries])[pairs.argsort(kind="stable")]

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
        over = self.follow(state, action, reward, next_state, terminated, truncated, duration)
        discount = 0.0 if terminated else step_discount(self.gamma, reward, duration)
        best = self.best_value(next_state)
        pair = state * self.n_actions + action
        for each in range(self.agreeing_offsets[pair], self.agreeing_offsets[pair + 1]):
            option, entry = self.agreeing[each, 0], self.agreeing[each, 1]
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

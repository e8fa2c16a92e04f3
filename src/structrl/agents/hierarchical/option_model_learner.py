"""Learning the models of options (Sutton, Precup and Singh, 1999)."""

from typing import Any

import numpy as np
from scipy import sparse

from structrl.agents.exploration import StepSize
from structrl.agents.hierarchical.option_learner import OptionLearner
from structrl.core.arrays import Flags, Floats
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.errors import TooLargeError, flag
from structrl.core.outcome import discount_over
from structrl.core.schedules import Rate
from structrl.planning.option_models import MAX_ARRIVALS, OptionModel
from structrl.planning.option_planning import OptionModels


class OptionModelLearner(OptionLearner):
    """Each step, for every option that would have taken the action,

        R(s, o) moves toward r + γ · (1 − β(s′)) · R(s′, o), and
        M(s, o, x) toward γ · ((1 − β(s′)) · M(s′, o, x) + β(s′) · 1(s′ = x)).

    Told: the states, the actions and the options. It chooses among them at random unless `epsilon`
    is lowered, and `models()` gives what it has learned, ready for planning.

    A stochastic option learns from its own steps only. Sequences, options of options and, without
    `intra_option`, all options learn when they end, and not if a time limit cuts them short.
    """

    name = "option-model-learner"

    stepwise: Flags  # (options,)
    model_step_size: StepSize
    rewards: Floats  # (S, options)
    arrivals: Floats  # (S, options, S)

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        options: Any = None,
        primitives: bool = True,
        intra_option: bool = True,
        alpha: Rate | None = None,
        epsilon: Rate | None = 1.0,
    ) -> None:
        shared = {"options": options, "primitives": primitives, "alpha": alpha, "epsilon": epsilon}
        super().__init__(domain, seed=seed, gamma=gamma, **shared)
        n_states, n_options = self.q.shape
        if self.q.size * n_states > MAX_ARRIVALS:
            raise TooLargeError(
                f"Models of {n_options} actions and options on {n_states:,} states have more than "
                f"{MAX_ARRIVALS:,} entries."
            )
        self.stepwise = self.table.markov & flag("intra_option", intra_option)
        self.model_step_size = StepSize(n_states, n_options, alpha)
        self.rewards = np.zeros((n_states, n_options))
        self.arrivals = np.zeros((n_states, n_options, n_states))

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
        discount = 0.0 if terminated else discount_over(self.gamma, duration)
        self.model_step_size.steps = self.exploration.steps
        for option in range(runner.n_options):
            first, end = runner.entries(state, option)
            agrees = end - first == 1 and runner.taken[first] == action
            if self.stepwise[option] and (agrees or option == self.option):
                stops = runner.stop_chance(next_state, option)
                self._move(state, option, reward, discount, next_state, stops)
        if over:
            if not self.stepwise[self.option] and (terminated or runner.depth == 0):
                discount = 0.0 if terminated else self.discount
                self._move(self.began, self.option, self.earned, discount, next_state, 1.0)
            self.learn_whole_option(terminated)
            runner.depth = 0

    @compiled
    def _move(
        self, state: int, option: int, reward: float, discount: float, reached: int, stops: float
    ) -> None:
        rate = self.model_step_size.rate(state, option)
        self.model_step_size.advance(state, option)
        goes_on = discount * (1 - stops)
        target = reward + goes_on * self.rewards[reached, option]
        self.rewards[state, option] += rate * (target - self.rewards[state, option])
        own, later = self.arrivals[state, option], self.arrivals[reached, option]
        for end in range(len(own)):
            own[end] += rate * (goes_on * later[end] - own[end])
        own[reached] += rate * discount * stops

    def models(self) -> OptionModels:
        """A copy of the learned models, with the methods of the exact ones."""
        learned = [
            OptionModel(self.rewards[:, option].copy(), sparse.csr_array(self.arrivals[:, option]))
            for option in range(self.runner.n_options)
        ]
        ready, available = self.runner.ready.copy(), self.runner.menu.rows.copy()
        return OptionModels(self.states, self.gamma, self.table, ready, available, learned)

"""Tabular Option-Critic (Bacon, Harb and Precup, 2017)."""

import math
from typing import Any

import numpy as np

from structrl.agents.exploration import Exploration, StepSize
from structrl.agents.flat.gradient import Ascent
from structrl.agents.hierarchical.option_sections import MAPPED_OPTIONS, arrow_map
from structrl.agents.hierarchical.option_usage import NONE, OptionUsage, Usage, checked_count
from structrl.core.arrays import Floats
from structrl.core.choices import Choices
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import MAPPED_STATES, DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import flag, number
from structrl.core.explanation import Section
from structrl.core.knowledge import knowledge_of
from structrl.core.outcome import discount_over
from structrl.core.rng import Rng
from structrl.core.schedules import Rate, by_visits

SCALED_STEP, PULL = 0.1, 0.01
OPTION_EPSILON = by_visits(0.3, 0.0, 5)  # The options' own policies explore too.


class OptionCritic(DiscreteAgent):
    """Each of `options` options has a softmax policy π and a sigmoid termination β. On each step:

        Q_U(s, o, a) moves toward r + γ · ((1 − β(s′)) · Q(s′, o) + β(s′) · (V(s′) − η))
        θ(s, o, ·) += policy_alpha · ∇log π(a | s) · (Q_U(s, o, a) − Q(s, o))
        ϑ(s′, o) −= termination_alpha · ∇β(s′) · (Q(s′, o) − V(s′) + η)

    Q is the mean of Q_U under π, V is max Q, and η is the `deliberation_cost` of Harb, Bacon,
    Klissarov and Precup (2018). Without that cost β can only rise, so options shrink to one step;
    `usage()` shows it. Without `baseline`, Q(s, o) is not subtracted in the policy's step.

    Told: the states and actions. Departures: π has no temperature, so `policy_alpha` is the rate
    over the temperature in the authors' code, and without one the step adapts to the scale of the
    rewards (see `Ascent`) and takes the step's target for Q_U, which lags for rare actions while
    values rise. η enters the target as its expectation.
    """

    name = "option-critic"
    on_policy = True

    q_u: Floats  # (states, options, actions), like the next
    preferences: Floats  # θ
    q: Floats  # (states, options), like the next
    stop_logits: Floats  # ϑ
    step_size: StepSize
    ascent: Ascent
    exploration: Exploration
    menu: Choices  # every option, in every state
    termination_alpha: float
    deliberation_cost: float
    baseline: bool
    running: OptionUsage
    chances: Floats  # (actions,), for working in

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        options: int = 4,
        alpha: Rate | None = None,
        policy_alpha: Rate | None = None,
        termination_alpha: float = 0.25,
        epsilon: Rate | None = None,
        baseline: bool = True,
        deliberation_cost: float = 0.0,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        shape = len(self.states), checked_count(domain, options)
        self.termination_alpha = number("termination_alpha", termination_alpha, 0.0)
        self.deliberation_cost = number("deliberation_cost", deliberation_cost, 0.0)
        self.baseline = flag("baseline", baseline)
        self.q_u, self.preferences = (np.zeros((*shape, self.n_actions)) for _ in range(2))
        self.q, self.stop_logits = np.zeros(shape), np.zeros(shape)
        self.step_size = StepSize(self.q.size, self.n_actions, alpha)
        if policy_alpha is not None and not isinstance(policy_alpha, tuple | list):
            number("policy_alpha", policy_alpha, 0.0, above=True)
        self.ascent = Ascent(self.q.size, policy_alpha, SCALED_STEP, PULL)
        self.exploration = Exploration(*shape, OPTION_EPSILON if epsilon is None else epsilon)
        self.menu, self.running = Choices(shape[1]), OptionUsage(shape[1])
        self.chances = np.zeros(self.n_actions)

    @compiled
    def choose(self, state: int) -> int:
        return self.rng.weighted(self._policy(state, self._option_in(state)))

    @inlined
    def _option_in(self, state: int) -> int:
        if not self.running.goes_on(state):
            option = self.exploration.choose(self.q[state], state, self.menu, self.rng)
            self.running.begin(option, state)
        return self.running.option

    @inlined
    def _policy(self, state: int, option: int) -> Floats:
        self.choices.softmax(self.preferences[state, option], state, 1.0, self.chances)
        return self.chances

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
        option, target, stops = self._option_in(state), reward, 1.0
        if not terminated:
            stops = 1 / (1 + math.exp(min(-self.stop_logits[next_state, option], 700.0)))
            switching = self.menu.best_value(self.q[next_state], next_state)
            switching -= self.deliberation_cost
            advantage = self.q[next_state, option] - switching
            target += discount_over(self.gamma, duration) * (switching + (1 - stops) * advantage)
            gradient = stops * (1 - stops) * advantage
            self.stop_logits[next_state, option] -= self.termination_alpha * gradient
        self._improve(state, option, action, target)
        self.exploration.advance(state)
        self.running.step(next_state, truncated or self.rng.uniform() < stops)

    @inlined
    def _improve(self, state: int, option: int, action: int, target: float) -> None:
        """The critic's step, then the policy's."""
        row = state * self.menu.count + option
        values, chances = self.q_u[state, option], self._policy(state, option)
        values[action] += self.step_size.rate(row, action) * (target - values[action])
        self.step_size.advance(row, action)
        mean = 0.0
        for each in range(self.n_actions):
            mean += chances[each] * values[each]
        self.q[state, option] = mean
        worth = target if self.ascent.scaled else values[action]
        advantage = worth - mean if self.baseline else worth
        self.ascent.step(self.preferences[state, option], chances, row, action, advantage)

    def abandon_episode(self) -> None:
        self.running.option = NONE

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        option = self.menu.best(self.q[state], state, rng)
        return self.choices.best(self.preferences[state, option], state, rng)

    def action_values(self, state: int) -> Floats:
        """Q_U of the best option."""
        values: Floats = self.q_u[state, self.q[state].argmax()]
        return values

    def terminations(self, state: Any = None) -> Floats:
        """β of each option in `state`, or as (states, options) in all."""
        rows = slice(None) if state is None else self.states.index(state)
        chances: Floats = (1 + np.tanh(self.stop_logits[rows] / 2)) / 2
        return chances

    def usage(self) -> Usage:
        """How long each option lasts and how much it is used, over the latest 10,000 steps."""
        return self.running.recent()

    def sections(self) -> list[Section]:
        sections = [*self.usage().sections(), *super().sections()]
        layout = knowledge_of(self.origin, "layout")
        if layout is not None and len(self.states) <= MAPPED_STATES:
            for option, stops in enumerate(self.terminations().T[:MAPPED_OPTIONS]):
                learned: Any = self.preferences[:, option]
                shown = learned.argmax(axis=1), learned.any(axis=1), stops
                title = f"Option {option + 1}"
                sections.append(arrow_map(layout, title, *shown, "termination probability"))
        return sections

"""The value-based option architecture, with local features inside options."""

from typing import Any

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.exploration import Exploration, StepSize
from structrl.agents.hierarchical.local_features import local_codes
from structrl.agents.hierarchical.option_sections import MAPPED_OPTIONS, arrow_map
from structrl.agents.hierarchical.option_usage import NONE, OptionUsage, Usage, checked_count
from structrl.agents.starting_value import starting_value
from structrl.core.arrays import Floats, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import compiled
from structrl.core.discrete import MAPPED_STATES, DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import flag, number
from structrl.core.explanation import Section
from structrl.core.knowledge import knowledge_of
from structrl.core.schedules import Rate


class ValueOptions(DiscreteAgent):
    """Q-learning on the MDP in which the running option is part of the state, and stops with the
    constant probability `termination` (β). Between options it picks an action and an option from
    the full state. Inside option o it takes the action a′ that is best by L(φ(s), o, ·), which
    sees only local features φ. On each step, for every option,

        Q(s, a, o) moves toward r + γ · ((1 − β) · Q(s′, a′, o) + β · max Q(s′, ·, ·))

    and the running option's L(φ(s), o, ·) moves toward Q(s, ·, o), less its largest value.
    `task_changed()` forgets Q and, unless `keep` is off, keeps L.

    Told: the states, the actions and the local features. `local` is a list of variables, a
    function of the state or one label per state; by default the domain's `local_features()`.
    Without any, or with `local=False`, L is Q itself, and the values are those of Q-learning.

    No paper describes this agent. It is our reading of the last slide of Freire's lecture on
    hierarchies, which calls for local and global abstraction.
    """

    name = "value-options"

    q: Floats  # (states, options, actions)
    local: Floats  # L: (features, options, actions)
    features: Ints  # φ of each state; empty where L is Q
    termination: float
    local_alpha: float
    exploration: Exploration
    step_size: StepSize
    menu: Choices  # every option, in every state
    running: OptionUsage
    best_of_options: Floats  # (actions,), for working in, like the next of (options,)
    by_option: Floats

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        options: int = 4,
        termination: float = 0.5,
        local: Any = None,
        keep: bool = True,
        alpha: Rate | None = None,
        local_alpha: float = 0.01,
        epsilon: Rate | None = None,
        initial_value: float = 0.0,
        optimistic: bool = False,
        max_reward: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        count, size = checked_count(domain, options), len(self.states)
        self.termination, self.keep = number("termination", termination, 0, 1), flag("keep", keep)
        self.local_alpha = number("local_alpha", local_alpha, 0.0, 1.0)
        self.features = local_codes(self, domain, local)
        self.first_value = starting_value(self, domain, initial_value, optimistic, max_reward)
        self.q = np.full((size, count, self.n_actions), self.first_value)
        self.local = np.zeros((self.features.max(initial=-1) + 1, count, self.n_actions))
        self.exploration = Exploration(size, self.n_actions, epsilon)
        self.step_size = StepSize(size, self.n_actions, alpha)
        self.menu, self.running = Choices(count), OptionUsage(count)
        self.best_of_options, self.by_option = np.zeros(self.n_actions), np.zeros(count)

    @compiled
    def choose(self, state: int) -> int:
        if self.running.goes_on(state):
            values = self._inside(state, self.running.option)
        else:
            values = self.action_values(state)
        return self.exploration.choose(values, state, self.choices, self.rng)

    @compiled
    def action_values(self, state: int) -> Floats:
        """Between options: for each action, the value with its best option."""
        for action in range(self.n_actions):
            best = self.q[state, 0, action]
            for option in range(1, self.menu.count):
                best = max(best, self.q[state, option, action])
            self.best_of_options[action] = best
        return self.best_of_options

    @compiled
    def _inside(self, state: int, option: int) -> Floats:
        values: Floats = (
            self.local[self.features[state], option] if len(self.local) else self.q[state, option]
        )
        return values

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
        inside = self.running.goes_on(state)
        if not inside:  # The option is chosen with the action, whoever chose that.
            for option in range(self.menu.count):
                self.by_option[option] = self.q[state, option, action]
            self.running.begin(self.menu.best(self.by_option, state, self.rng), state)
        discount = 0.0 if terminated else step_discount(self.gamma, reward, duration)
        switching = self.choices.best_value(self.action_values(next_state), next_state)
        rate = self.step_size.rate(state, action)
        for option in range(self.menu.count):
            following = self.choices.best(self._inside(next_state, option), next_state, self.rng)
            staying = self.q[next_state, option, following]
            target = reward + discount * (staying + self.termination * (switching - staying))
            self.q[state, option, action] += rate * (target - self.q[state, option, action])
        if inside and len(self.local):
            self._learn_locally(state, self.running.option)
        self.step_size.advance(state, action)
        self.exploration.advance(state)
        stops = terminated or truncated or self.rng.uniform() < self.termination
        self.running.step(next_state, stops)

    @compiled
    def _learn_locally(self, state: int, option: int) -> None:
        values, shared = self.q[state, option], self._inside(state, option)
        best = self.choices.best_value(values, state)
        for action in range(self.n_actions):
            if self.choices.has(state, action):
                shared[action] += self.local_alpha * (values[action] - best - shared[action])

    def abandon_episode(self) -> None:
        self.running.option = NONE

    def task_changed(self) -> None:
        """Forget what belongs to the last task, and explore afresh."""
        self.q.fill(self.first_value)
        for schedule in (self.exploration, self.step_size):
            schedule.steps = 0
            schedule.visits.fill(0)
        if not self.keep:
            self.local.fill(0.0)
        self.abandon_episode()

    def usage(self) -> Usage:
        """How long each option lasts and how much it is used, over the latest 10,000 steps."""
        return self.running.recent()

    def sections(self) -> list[Section]:
        sections = [*self.usage().sections(), *super().sections()]
        layout = knowledge_of(self.origin, "layout")
        if layout is not None and len(self.local) and len(self.states) <= MAPPED_STATES:
            for option in range(min(self.menu.count, MAPPED_OPTIONS)):
                learned = self.local[self.features, option]
                shown = learned.argmax(axis=1), learned.any(axis=1), self.q[:, option].max(axis=1)
                sections.append(arrow_map(layout, f"Inside option {option + 1}", *shown, "value"))
        return sections

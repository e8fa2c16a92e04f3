"""Choosing among options by their values, and following the one that was chosen."""

from typing import Any

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.exploration import Exploration, StepSize
from structrl.agents.hierarchical.option_sections import option_sections
from structrl.agents.hierarchical.option_source import OptionSource
from structrl.agents.starting_value import starting_value
from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import flag
from structrl.core.explanation import Section
from structrl.core.knowledge import knowledge_of
from structrl.core.option_runner import OptionRunner
from structrl.core.option_table import OptionTable
from structrl.core.rng import Rng
from structrl.core.schedules import Rate

NONE = -1


class OptionLearner(DiscreteAgent):
    """Holds Q(state, option), where an action is an option of one step. A subclass adds `learn`.

    `options` is a list, by default the domain's own, or a method of discovery: the agent then
    spends its first `discovery_steps` steps exploring, and finds `n_options` in them.

    Without `primitives`, single actions are chosen only where no option can start. With
    `interrupt`, an option stops wherever it could be chosen and another looks better.
    """

    q: Floats
    exploration: Exploration
    step_size: StepSize
    source: OptionSource
    runner: OptionRunner
    interrupt: bool
    option: int  # the one that runs
    began: int  # the state where it began
    length: int  # its steps so far
    earned: float  # its discounted rewards so far
    discount: float  # γ to the power of its duration so far
    position: int  # the state that it has reached
    action: int  # chosen there, and not yet observed
    uses: Ints  # (options,), like the next
    steps_used: Ints

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        options: Any = None,
        n_options: int | None = None,
        discovery_steps: int | None = None,
        primitives: bool = True,
        interrupt: bool = False,
        alpha: Rate | None = None,
        epsilon: Rate | None = None,
        temperature: Rate | None = None,
        initial_value: float = 0.0,
        optimistic: bool = False,
        max_reward: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        primitives, self.interrupt = flag("primitives", primitives), flag("interrupt", interrupt)
        self.source = OptionSource(self, domain, options, n_options, discovery_steps)
        self.runner = OptionRunner(self.table, self.choices, primitives)
        shape = len(self.states), len(self.table.names)
        self.q = np.full(shape, starting_value(self, domain, initial_value, optimistic, max_reward))
        self.exploration = Exploration(*shape, epsilon, temperature)
        self.step_size = StepSize(*shape, alpha)
        self.option = self.began = self.position = self.action = NONE
        self.length, self.earned, self.discount = 0, 0.0, 1.0
        self.uses, self.steps_used = np.zeros(shape[1], np.int64), np.zeros(shape[1], np.int64)

    @property
    def table(self) -> OptionTable:
        return self.source.table

    def adopt_discoveries(self) -> None:
        """Find options in the steps so far. Each starts at the value of its first action."""
        self.source.finish(self)
        self.runner = OptionRunner(self.table, self.choices, self.runner.primitives)
        states, options = np.divmod(self.table.choosers, len(self.table.names))
        self.q[states, options] = self.q[states, self.table.taken]

    def choices_changed(self, state: int) -> None:
        self.runner.review(state, state + 1)

    @inlined
    def choose(self, state: int) -> int:
        if self.source.is_due():
            self.adopt_discoveries()
        runner = self.runner
        runner.notice(state)
        goes_on = runner.depth > 0 and self.action == NONE and state == self.position
        action = runner.go_on(state, self.rng) if goes_on else NONE
        if action == NONE:
            if self.source.scouting:
                option = self.source.choose(state, self.choices, self.rng)
            else:
                option = self.exploration.choose(self.q[state], state, runner.menu, self.rng)
            self._begin(option, state)
            action = runner.descend(state, self.option, self.rng)
        self.position, self.action = state, action
        return action

    @inlined
    def _begin(self, option: int, state: int) -> None:
        self.option, self.began, self.earned, self.discount = option, state, 0.0, 1.0
        self.length = self.runner.depth = 0
        self.uses[option] += 1

    @inlined
    def follow(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> bool:
        """Add a step to the running option, and say whether that is over.

        A step that the agent did not choose counts as a one-step option of its own.
        """
        runner = self.runner
        if self.source.scouting:
            self.source.note(state, action, next_state, terminated, self.choices)
        if state != self.position or action != self.action:
            self._begin(action, state)
        self.length += 1
        self.earned += self.discount * reward
        self.discount *= step_discount(self.gamma, reward, duration)
        self.position, self.action = next_state, NONE
        self.steps_used[self.option] += 1
        self.step_size.steps = self.exploration.steps
        self.exploration.advance(state)
        runner.notice(next_state)
        if runner.depth:
            runner.arrive(next_state, self.rng)
        stopped = terminated or truncated or runner.depth == 0
        return stopped or (self.interrupt and self._is_bettered())

    @inlined
    def could_restart(self) -> bool:
        """Whether going on with the option is the same as choosing it afresh."""
        runner = self.runner
        chooses_next = runner.depth == 1 and not runner.is_sequence(self.option)
        return chooses_next and runner.menu.has(self.position, self.option)

    @compiled
    def _is_bettered(self) -> bool:
        value = self.q[self.position, self.option]
        return self.could_restart() and bool(value < self.best_value(self.position))

    @inlined
    def best_value(self, state: int) -> float:
        return self.runner.menu.best_value(self.q[state], state)

    @inlined
    def value_reached(self, terminated: bool) -> float:
        """max Q(s′, ·), or the option's own value there if only a time limit stopped it."""
        if terminated:
            return 0.0
        if not self.interrupt and self.could_restart():
            return float(self.q[self.position, self.option])
        return self.best_value(self.position)

    @compiled
    def move(self, state: int, target: float) -> None:
        """Move Q(state, the running option) toward `target`."""
        error = target - self.q[state, self.option]
        self.q[state, self.option] += self.step_size.rate(state, self.option) * error
        self.step_size.advance(state, self.option)

    @inlined
    def learn_whole_option(self, terminated: bool) -> None:
        self.move(self.began, self.earned + self.discount * self.value_reached(terminated))

    def abandon_episode(self) -> None:
        self.runner.depth, self.action = 0, NONE

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        self.runner.notice(state)
        option = self.runner.menu.best(self.q[state], state, rng)
        while option >= self.n_actions:
            option = self.runner.draw(state, option, rng)
        return option

    def action_values(self, state: int) -> Floats:
        """For each action, the best of the options that may begin with it."""
        self.runner.notice(state)
        values = np.where(self.runner.menu.rows[state], self.q[state], -np.inf)
        for option in range(len(values) - 1, self.n_actions - 1, -1):
            taken = self.runner.taken[slice(*self.runner.entries(state, option))]
            values[taken] = np.maximum(values[taken], values[option])
        return values[: self.n_actions]

    def option_values(self, state: Any) -> dict[str, float]:
        """Q(state, ·) for the actions and options that may be chosen there, by name."""
        index = self.states.index(state)
        self.runner.notice(index)
        listed = np.flatnonzero(self.runner.menu.rows[index])
        return {self.table.names[option]: float(self.q[index, option]) for option in listed}

    def sections(self) -> list[Section]:
        layout = knowledge_of(self.origin, "layout")
        own = option_sections(self.table, self.runner, self.uses, self.steps_used, layout)
        return [*self.source.sections(), *own[:1], *super().sections(), *own[1:]]

"""Deterministic sample-based hierarchical planning (Diuk, Strehl and Littman, 2006)."""

import copy
from typing import Any

import numpy as np

from structrl.agents.hierarchical.effect_model import (
    CONTRADICTION,
    EXPECTED,
    SURPRISE,
    UNKNOWN,
    EffectModel,
)
from structrl.agents.hierarchical.task_search import UNSOLVED, Route, TaskSearch
from structrl.agents.hierarchical.task_sections import (
    task_graph_section,
    told_actions,
    told_tasks,
    told_views,
)
from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError, flag
from structrl.core.explanation import Section, Table
from structrl.core.outcome import discount_over
from structrl.core.rng import Rng
from structrl.core.task_table import no_child_error, task_table

UNDECIDED = -1


class DSHP(DiscreteAgent):
    """Learns each action's effect from one try, and plans task by task in the abstract states.

    Where planning meets a pair that it does not know, it goes and tries it. Once it meets none,
    its policy is recursively optimal.

    Told: the states, the actions, and a task graph with the abstractions of its tasks and of the
    actions' effects. The domain must be deterministic.

    Departures: the root chooses afresh at each step. A solved task is extended when it is entered
    in a new abstract state. An effect that turns out to differ within its abstraction is from then
    on learned state by state.
    """

    name = "dshp"

    model: EffectModel
    search: TaskSearch
    decided: Ints  # (S,): the action, where planning met nothing untried
    route: Ints  # (steps, 2): the states and actions on the way to something untried
    progress_on_route: int

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        tasks: Any = None,
        abstract: bool = True,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.table = table = task_table(domain, tasks, self.title, flag("abstract", abstract))
        if domain.model is not None and not domain.model.deterministic:
            raise UnsuitableError(f"dshp needs a deterministic domain, and {domain.name} is not.")
        self.told += told_tasks(table.graph)
        if abstract:
            self.told += told_views(table.graph, False) + told_actions(
                "effect", table.graph.effects
            )
        self.model = EffectModel(self.states, table.effect_keys)
        self.search = TaskSearch(table, self.model, self.choices)
        self.route, self.progress_on_route = np.zeros((0, 2), np.int64), 0
        self.decided = np.full(len(self.states), UNDECIDED)
        self._asked: TaskSearch | None = None

    @compiled
    def choose(self, state: int) -> int:
        step = self.progress_on_route
        on_route = step < len(self.route) and self.route[step, 0] == state
        action = self.route[step, 1] if on_route else self.decided[state]
        if action == UNDECIDED or not self.choices.has(state, action):
            action = self._plan(state)
        return self.choices.random(state, self.rng) if action == UNDECIDED else int(action)

    def _plan(self, state: int) -> int:
        if (task := self.table.task_without_child(state)) is not None:
            raise no_child_error(self.table, task, self.states.label(state))
        steps, solved = self.search.plan(state)
        action = steps[0][1] if steps else UNDECIDED
        if solved:
            self.decided[state], steps = action, []
        self.route, self.progress_on_route = np.array(steps, np.int64).reshape(-1, 2), 0
        return action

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
        discount = discount_over(self.gamma, duration)
        verdict = self.model.learn(state, action, next_state, reward, discount, terminated)
        self.progress_on_route += 1
        if terminated or truncated or verdict != EXPECTED:
            self.progress_on_route = len(self.route)
        if verdict != EXPECTED:
            self._take_in(verdict, state, action)

    def _take_in(self, verdict: int, state: int, action: int) -> None:
        if verdict == CONTRADICTION:
            raise UnsuitableError(
                f"dshp needs a deterministic domain, and action {self.actions.label(action)} in "
                f"state {self.states.label(state)} has had two different results."
            )
        self._asked = None
        if verdict == SURPRISE:
            self.choices_changed(state)

    def choices_changed(self, state: int) -> None:
        self.search.best[:], self.decided[:], self._asked = UNSOLVED, UNDECIDED, None
        self.abandon_episode()

    def abandon_episode(self) -> None:
        self.progress_on_route = len(self.route)

    def _ask(self, state: int) -> tuple[Route, float]:
        """The plan and its value. A search of its own keeps questions from steering the agent."""
        if self._asked is None:
            self._asked = copy.copy(self.search)
            self._asked.best, self._asked.values = (
                self.search.best.copy(),
                self.search.values.copy(),
            )
        route, solved = self._asked.plan(state)
        if solved:
            return route, self._asked.values[self.table.situations[state, self.table.root]]
        value = 0.0
        for step in reversed(route):
            _, reward, discount, _ = self.model.predict(*step)
            value = reward + discount * value
        return route, value

    def greedy(self, state: int, rng: Rng) -> int:
        route = self._ask(state)[0]
        return route[0][1] if route else self.choices.random(state, rng)

    def action_values(self, state: int) -> Floats:
        """The return of each action and the plan after it, up to anything untried, which is 0."""
        values = np.zeros(self.n_actions)
        for action in range(self.n_actions):
            reached, values[action], discount, ends = self.model.predict(state, action)
            if reached != UNKNOWN and not ends and discount:
                values[action] += discount * self._ask(reached)[1]
        return values

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._asked = None

    def sections(self) -> list[Section]:
        names = self.table.names
        effects = [[names[action], *self.model.counts(action)] for action in range(self.n_actions)]
        solved: list[list[Any]] = []
        for task in range(self.table.root, self.n_actions - 1, -1):
            situations = np.unique(self.table.situations[~self.table.ended[:, task], task])
            count = int((self.search.best[situations] != UNSOLVED).sum())
            solved.append([names[task], len(situations), count])
        return [
            task_graph_section(self.table.graph),
            Table("Effects", ["action", "abstract states", "tried", "found unsafe"], effects),
            Table("Tasks", ["task", "abstract states", "solved"], solved),
        ]

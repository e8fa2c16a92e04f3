"""MAXQ-0 and MAXQ-Q (Dietterich, 2000)."""

from typing import Any

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.exploration import Exploration
from structrl.agents.hierarchical.decomposition import Decomposition
from structrl.agents.hierarchical.task_sections import (
    task_graph_section,
    told_actions,
    told_tasks,
    told_views,
)
from structrl.agents.starting_value import starting_value
from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import flag, one_of
from structrl.core.explanation import Section, Table
from structrl.core.rng import Rng
from structrl.core.schedules import Rate
from structrl.core.task_table import no_child_error, task_table

NONE = -1
LONGEST_CALL = 4096  # steps, after which the root learns from its child and chooses again
_TASK, _EDGE, _CHILD, _SINCE = range(4)


class MAXQ(DiscreteAgent):
    """When child a of task i ends in s′, then for each state u that it acted from, N steps earlier,

        C̃(i, u, a) moves toward γ^N · (R̃(s′) + C̃(i, s′, a*) + V(a*, s′)), and
        C(i, u, a) toward γ^N · (C(i, s′, a*) + V(a*, s′)), where a* is the best child by C̃.

    Told: the states, the actions and a task graph with its abstractions and pseudo-rewards.
    `abstract=False` ignores the abstractions, and `pseudo_rewards=False` gives MAXQ-0. With
    `execution="polling"` the root chooses afresh at every step, as `policy()` does, and with
    "hierarchical" each subtask runs to its end.

    Departures: a child that is cut short bootstraps from its own completion value. With `all_goals`
    a step also teaches the copies of its task that have other parameters (Kaelbling, 1993).
    """

    name = "maxq"
    on_policy = True

    parts: Decomposition
    exploration: Exploration
    menu: Choices  # a row per situation, written just before each choice
    anything: Choices
    root: int
    polling: bool
    all_goals: bool
    copies: Ints  # these three as in TaskTable
    situations: Indices
    pseudo_rewards: Floats
    steps: int
    depth: int
    calls: Ints  # (nodes, 4): for each running call, its task, edge, child and place in `trail`
    trail_length: int
    trail: Ints  # the states acted from since the root last chose
    trail_discounts: Floats
    position: int  # the state reached
    action: int  # chosen there, and not yet observed

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        tasks: Any = None,
        abstract: bool = True,
        pseudo_rewards: bool = True,
        execution: str = "polling",
        all_goals: bool = True,
        alpha: Rate | None = None,
        epsilon: Rate | None = None,
        temperature: Rate | None = None,
        initial_value: float = 0.0,
        optimistic: bool = False,
        max_reward: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.polling = one_of("execution", execution, ("hierarchical", "polling")) == "polling"
        self.all_goals = flag("all_goals", all_goals)
        self.table = table = task_table(domain, tasks, self.title, flag("abstract", abstract))
        self.told += told_tasks(table.graph, flag("pseudo_rewards", pseudo_rewards))
        if abstract:
            self.told += told_views(table.graph, True) + told_actions("reward", table.graph.rewards)
        start = starting_value(self, domain, initial_value, optimistic, max_reward)
        # A subtask can end long before the episode, so no bound below 0 holds for it.
        start = start if initial_value else max(start, 0.0)
        self.parts = Decomposition(table, self.choices, alpha, start)
        width = self.parts.scores.shape[1]
        self.exploration = Exploration(table.n_situations, width, epsilon, temperature)
        self.menu = Choices(width, np.zeros((table.n_situations, width), bool))
        self.anything = Choices(width)
        self.root, self.copies, self.situations = table.root, table.copies, table.situations
        paid = table.pseudo_rewards
        self.pseudo_rewards = paid if pseudo_rewards else np.zeros_like(paid)
        self.steps = self.depth = self.trail_length = 0
        self.calls = np.zeros((len(table.names), 4), np.int64)
        self.trail, self.trail_discounts = np.zeros(LONGEST_CALL, np.int64), np.zeros(LONGEST_CALL)
        self.position = self.action = NONE

    @compiled
    def choose(self, state: int) -> int:
        parts, calls = self.parts, self.calls
        if state != self.position or self.action != NONE:
            self.depth = 0
        level = 0 if self.polling else self.depth
        node = calls[level - 1, _CHILD] if level else self.root
        parts.evaluate(node, state)
        if parts.values[node] == -np.inf:  # The caller withholds every action that it could take.
            self.depth, level, node = 0, 0, self.root
            parts.evaluate(node, state)
            if parts.values[node] == -np.inf:
                node = self.choices.random(state, self.rng)
        while node >= self.n_actions:
            edge = self._pick(node, state)
            child = parts.children[state, edge]
            if level < self.depth and (
                edge != calls[level, _EDGE] or child != calls[level, _CHILD]
            ):
                self._return_to(level, state, False)
            if level == self.depth:
                self.trail_length = self.trail_length if level else 0
                calls[level, _TASK], calls[level, _EDGE] = node, edge
                calls[level, _CHILD], calls[level, _SINCE] = child, self.trail_length
                self.depth += 1
            level, node = level + 1, child
        self.position, self.action = state, node
        return int(node)

    @compiled
    def _pick(self, task: int, state: int) -> int:
        scores, situation = self.parts.scores[task], self.situations[state, task]
        if self.parts.guided_values[task] == -np.inf:
            self._refuse(task, state)
        for slot in range(len(scores)):
            self.menu.rows[situation, slot] = scores[slot] > -np.inf
        slot = self.exploration.choose(scores, situation, self.menu, self.rng)
        return int(self.parts.edges[task] + slot)

    def _refuse(self, task: int, state: int) -> None:
        self.depth = 0
        raise no_child_error(self.table, task, self.states.label(state))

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
        parts = self.parts
        if state != self.position or action != self.action:
            self.depth = 0
        self.position, self.action = next_state, NONE
        parts.move(parts.reward_keys[state, action], reward, reward)
        if self.depth:
            discount = step_discount(self.gamma, reward, duration)
            self.trail[self.trail_length], self.trail_discounts[self.trail_length] = state, discount
            self.trail_length += 1
            if self.all_goals:
                self._teach_copies(state, next_state, terminated, discount)
            level = 0
            if not (terminated or truncated or self.trail_length == LONGEST_CALL):
                while (
                    level < self.depth - 1
                    and not parts.ended[next_state, self.calls[level, _CHILD]]
                ):
                    level += 1
            self._return_to(level, next_state, terminated)
        self.steps += 1
        self.exploration.steps = parts.step_size.steps = self.steps

    @compiled
    def _teach_copies(self, state: int, next_state: int, terminated: bool, discount: float) -> None:
        parts, own = self.parts, self.calls[self.depth - 1, _TASK]
        slot = self.calls[self.depth - 1, _EDGE] - parts.edges[own]
        for task in range(self.copies[own, 0], self.copies[own, 1]):
            if task != own and not parts.ended[state, task]:
                later, guided = self._what_is_left(task, next_state, terminated)
                key = parts.completion_keys[state, parts.edges[task] + slot]
                parts.move(key, discount * later, discount * guided)

    @inlined
    def _what_is_left(self, task: int, state: int, terminated: bool) -> tuple[float, float]:
        """The task's value from `state` on, without and with its pseudo-reward."""
        if terminated or self.parts.ended[state, task]:
            return 0.0, self.pseudo_rewards[state, task]
        if self.parts.calls_tasks[task]:
            self.parts.evaluate(task, state)
        else:
            self.parts.weigh(task, state)
        if self.parts.guided_values[task] == -np.inf:
            return 0.0, 0.0
        return self.parts.values[task], self.parts.guided_values[task]

    @compiled
    def _return_to(self, level: int, state: int, terminated: bool) -> None:
        """End the calls from the innermost up to `level`, and learn from every state of each."""
        parts = self.parts
        while self.depth > level:
            self.depth -= 1
            call = self.calls[self.depth]
            task, edge, child = call[_TASK], call[_EDGE], call[_CHILD]
            if child >= self.n_actions and parts.children[state, edge] == child and not terminated:
                key = parts.completion_keys[state, edge]
                later, guided = parts.stored[key], parts.guided[key]
            else:
                later, guided = self._what_is_left(task, state, terminated)
            discount = 1.0
            for step in range(self.trail_length - 1, call[_SINCE] - 1, -1):
                discount *= self.trail_discounts[step]
                if parts.children[self.trail[step], edge] == child:
                    key = parts.completion_keys[self.trail[step], edge]
                    parts.move(key, discount * later, discount * guided)
            self.exploration.advance(self.situations[self.trail[call[_SINCE]], task])
        self.exploration.steps = self.steps

    def abandon_episode(self) -> None:
        self.depth = 0

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        parts, node = self.parts, self.root
        parts.evaluate(node, state)
        while node >= self.n_actions:
            if parts.guided_values[node] == -np.inf:
                return self.choices.random(state, rng)
            slot = self.anything.best(parts.scores[node], 0, rng)
            node = parts.children[state, parts.edges[node] + slot]
        return node

    def action_values(self, state: int) -> Floats:
        """The root's value by the best chain of calls down to each action; −inf without one."""
        parts, left = self.parts, np.full(len(self.table.names), -np.inf)
        left[self.root] = 0.0
        for task in range(self.root, self.n_actions - 1, -1):
            for edge in self.table.edges_of(task):
                if (child := parts.children[state, edge]) >= 0:
                    total = left[task] + parts.stored[parts.completion_keys[state, edge]]
                    left[child] = max(left[child], total)
        values: Floats = left[: self.n_actions] + parts.stored[parts.reward_keys[state]]
        return values

    def value(self, state: Any) -> float:
        """V(root, state), which holds no pseudo-reward."""
        self.parts.evaluate(self.root, self.states.index(state))
        return float(self.parts.values[self.root])

    @property
    def stored_values(self) -> int:
        """How many entries V and C have."""
        return self.table.n_keys - 1

    def sections(self) -> list[Section]:
        rows: list[list[Any]] = [[name, count] for name, count in self.table.entries.items()]
        stored = Table("Stored values", ["table", "entries"], [*rows, ["all", self.stored_values]])
        return [task_graph_section(self.table.graph), stored, *super().sections()]

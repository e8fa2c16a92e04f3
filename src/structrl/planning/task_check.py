"""Checking a task graph's abstractions against the domain's table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from structrl.core.abstraction import first_clash
from structrl.core.arrays import Flags, Floats
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.model import Model
from structrl.core.spaces import RangeSpace, label_of
from structrl.core.task_table import ZERO, TaskTable, no_child_error, task_table
from structrl.planning.option_models import OptionModel, as_table, mixture, until_stopped
from structrl.planning.solve import solve_model

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Unsafe:
    """Two states that an abstraction takes for one, though `quantity` differs between them.

    Where a child in `ends_with` leaves something to do, both are the same state.
    """

    quantity: str
    states: tuple[Any, Any]
    values: tuple[Any, Any]
    agent: str  # the one that relies on it

    def __str__(self) -> str:
        first, second = (
            f"{value:.6g}" if isinstance(value, float) else value for value in self.values
        )
        here, there = map(label_of, self.states)
        found = f"is {first} in {here}, and {second} in {there}"
        if here == there:
            found = f"is taken to be {first}, but is {second} in {there}"
        return f"Unsafe for {self.agent}: {self.quantity} {found}."


def check_tasks(domain: Domain, tasks: Any = None, *, gamma: float | None = None) -> list[Unsafe]:
    """The unsafe abstractions of `tasks`, by default the domain's own, each with two states.

    It solves each task exactly, children first, and compares the true values of the states that
    share an entry, among those where the task can come to run.
    """
    if not isinstance(domain, Domain):
        raise StructRLError(f"check_tasks needs a Domain: pass make_domain({domain!r}).")
    model, gamma = domain.require_model("check_tasks"), domain.checked_gamma(gamma)
    return list(_Check(model, task_table(domain, tasks, "check_tasks"), gamma).findings())


class _Check:
    """State S + s stands for s once the episode is over, so that its pseudo-reward is not lost."""

    def __init__(self, model: Model, table: TaskTable, gamma: float) -> None:
        self.model, self.table, self.size = model, table, model.n_states
        going_on = replace(model, terminated=~model.has_action[model.next_states])
        discounts = np.where(going_on.terminated, gamma, going_on.discounts(gamma))
        arrivals = model.next_states + self.size * model.terminated
        shape = self.size * model.n_actions, 2 * self.size
        self.moves = sparse.csr_array((model.probabilities, arrivals, model.offsets), shape)
        weighted = sparse.csr_array(
            (model.probabilities * discounts, arrivals, model.offsets), shape
        )
        self.rewards = model.expected(model.outcome_rewards(gamma))
        self.models = []
        for action in range(model.n_actions):
            rows = weighted[action :: model.n_actions]
            rows.resize(2 * self.size, 2 * self.size)
            self.models.append(OptionModel(self._padded(self.rewards[:, action]), rows))
        self.active = self._active_states()

    def _padded(self, array: Any) -> Any:
        return np.concatenate([array, np.zeros_like(array)])

    def findings(self) -> Iterator[Unsafe]:
        table = self.table
        for action, name in enumerate(table.names[: table.n_actions]):
            keys, where = table.reward_keys[:, action], self.active[action]
            yield from self._clash(f"the reward of {name}", keys, self.rewards[:, action], where)
            if self.model.deterministic:
                yield from self._effect_clash(action)
        for task in range(table.n_actions, len(table.names)):
            yield from self._task_clashes(task)

    def _active_states(self) -> Flags:
        """(nodes, S): where each node may be chosen or be running."""
        table, model = self.table, self.model
        active, below = np.zeros((len(table.names), self.size), bool), table.below()
        starts = model.start_states if len(model.start_states) else model.has_action
        active[table.root, starts] = True
        for task in range(table.root, table.n_actions - 1, -1):
            usable = table.children[:, table.edges_of(task)]
            actions = np.flatnonzero(below[task, : table.n_actions])
            if active[task].any() and len(actions):
                steps: Any = sum(self.moves[a :: model.n_actions, : self.size] for a in actions)
                steps = (steps @ sparse.diags_array(~table.ended[:, task] * 1.0)) > 0
                sources = np.flatnonzero(active[task])
                active[task] = np.isfinite(csgraph.dijkstra(steps, indices=sources, min_only=True))
            if (stuck := active[task] & (usable < 0).all(axis=1)).any():
                raise no_child_error(table, task, model.states.label(int(stuck.argmax())))
            states, edges = np.nonzero(active[task][:, None] & (usable >= 0))
            active[usable[states, edges], states] = True
        return active

    def _task_clashes(self, task: int) -> Iterator[Unsafe]:
        table, name = self.table, self.table.names[task]
        edges = table.edges_of(task)
        usable = self.active[task][:, None] & (table.children[:, edges] >= 0)
        steps = [self._edge_model(edge, usable[:, slot]) for slot, edge in enumerate(edges)]
        self.models.append(self._solved(task, steps, usable))
        values = self.models[task].rewards
        for slot, edge in enumerate(edges):
            keys, where = table.completion_keys[:, edge], usable[:, slot]
            completions = (steps[slot].arrivals @ values)[: self.size]
            quantity = f"what is left of {name} after {table.edge_names[edge]}"
            if (wrong := where & (keys == ZERO) & (np.abs(completions) > TOLERANCE)).any():
                state = self.model.states[int(wrong.argmax())]
                yield Unsafe(quantity, (state, state), (0.0, completions[wrong.argmax()]), "maxq")
            else:
                yield from self._clash(quantity, keys, completions, where)
            if self.model.deterministic:
                totals = np.where(where, steps[slot].rewards[: self.size] + completions, -np.inf)
                quantity = f"the value of {table.edge_names[edge]} in {name}"
                keys = table.situations[:, task]
                yield from self._clash(quantity, keys, totals, self.active[task], "dshp")

    def _edge_model(self, edge: int, usable: Flags) -> OptionModel:
        states = np.flatnonzero(usable)
        entries = np.ones(len(states)), (states, self.table.children[states, edge])
        return mixture(self.models, sparse.csc_array(entries, (2 * self.size, len(self.models))))

    def _solved(self, task: int, steps: list[OptionModel], usable: Flags) -> OptionModel:
        """The model of the task's best policy, given its children's."""
        runs, name = self._padded(self.active[task]), f"Task {self.table.names[task]!r}"
        paid = np.tile(self.table.pseudo_rewards[:, task], 2) * ~runs
        guided = [OptionModel(each.rewards + each.arrivals @ paid, each.arrivals) for each in steps]
        states = _Doubled(self.model)
        table, gamma = as_table(guided, self._padded(usable), states, RangeSpace(len(steps)))
        try:
            choices = solve_model(table, gamma, tolerance=1e-8).choices
        except StructRLError as error:
            raise StructRLError(f"{name} cannot be solved. {error}") from None
        rows = np.flatnonzero(runs)
        policy = sparse.csc_array(
            (np.ones(len(rows)), (rows, choices[rows])), (len(runs), len(steps))
        )
        return until_stopped(mixture(steps, policy), ~runs * 1.0, name, states)

    def _clash(
        self, quantity: str, keys: Any, values: Floats, where: Flags, agent: str = "maxq"
    ) -> Iterator[Unsafe]:
        states = np.flatnonzero(where)
        if pair := first_clash(keys[states], values[states], TOLERANCE):
            here, there = states[list(pair)].tolist()
            shown = self.model.states[here], self.model.states[there]
            yield Unsafe(quantity, shown, (float(values[here]), float(values[there])), agent)

    def _effect_clash(self, action: int) -> Iterator[Unsafe]:
        model, states = self.model, np.flatnonzero(self.active[action])
        outcomes = model.offsets[states * model.n_actions + action]
        codes = model.states.codes if model.states.variables else np.arange(self.size)[:, None]
        before, after = codes[states], codes[model.next_states[outcomes]]
        ends = model.terminated[outcomes]
        changes = np.where((before == after) | ends[:, None], -1, after)
        effects = np.column_stack([changes, ends, self.rewards[states, action]])
        if pair := first_clash(self.table.effect_keys[states, action], effects):
            reached = (model.states.label(model.next_states[outcomes[each]]) for each in pair)
            paid = (self.rewards[states[each], action] for each in pair)
            first, second = (f"{r:g} and a move to {s}" for r, s in zip(paid, reached, strict=True))
            shown = model.states[int(states[pair[0]])], model.states[int(states[pair[1]])]
            yield Unsafe(
                f"the effect of {self.table.names[action]}", shown, (first, second), "dshp"
            )


class _Doubled(RangeSpace):
    def __init__(self, model: Model) -> None:
        super().__init__(2 * model.n_states)
        self.states = model.states

    def label(self, index: int) -> str:
        return self.states.label(index % len(self.states))

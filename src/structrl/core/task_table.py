"""A task graph, evaluated once into arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from structrl.core.abstraction import abstract_keys
from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number, unknown_name
from structrl.core.knowledge import require
from structrl.core.limits import check_size
from structrl.core.once import once_per_domain
from structrl.core.spaces import ListedSpace, label_of
from structrl.core.tasks import Call, Task, TaskGraph

ZERO = 0  # the key of a completion value that is always 0


@dataclass(frozen=True, eq=False)
class TaskTable:
    """Nodes are the actions, then each task once per parameter, children first and the root last.

    A node's edges to its children are `edges[node]:edges[node + 1]`. Keys number the entries of
    one flat table: first `ZERO`, then the actions' rewards, then the completion values.
    """

    graph: TaskGraph
    n_actions: int
    names: list[str]
    copies: Ints  # (nodes, 2): the first node of the same task, and one past its last
    edges: Ints
    edge_names: list[str]
    ended: Flags  # (S, nodes), like the next two
    pseudo_rewards: Floats
    situations: Indices  # the task's abstract state, numbered across all nodes
    children: Indices  # (S, edges), like the next; −1 where the child cannot be chosen
    completion_keys: Indices
    reward_keys: Indices  # (S, A), like the next
    effect_keys: Indices
    n_keys: int
    n_situations: int
    entries: dict[str, int]  # how many keys each part of the flat table has

    @property
    def root(self) -> int:
        return len(self.names) - 1

    def edges_of(self, node: int) -> range:
        return range(self.edges[node], self.edges[node + 1])

    def below(self) -> Flags:
        """(nodes, nodes): whether the first is the second, or may come to call it."""
        below = np.eye(len(self.names), dtype=bool)
        for node in range(self.n_actions, len(self.names)):
            called = np.bincount(self.children[:, self.edges_of(node)].ravel() + 1)[1:].nonzero()
            below[node] |= below[called].any(axis=0)
        return below

    def task_without_child(self, state: int) -> int | None:
        """A task that may be called in `state` and can call nothing there, if there is one."""
        called = {self.root}
        for task in range(self.root, self.n_actions - 1, -1):
            if task in called:
                own = self.children[state, self.edges[task] : self.edges[task + 1]].tolist()
                if max(own) < 0:
                    return task
                called.update(own)
        return None


def no_child_error(table: TaskTable, task: int, state: str) -> StructRLError:
    return StructRLError(
        f"Task {table.names[task]!r} has no child available in {state}: it has not terminated "
        "there, and each of its children has terminated or is an action that the state lacks."
    )


def task_table(domain: Domain, tasks: Any, user: str, abstract: bool = True) -> TaskTable:
    """The table of `tasks`, or of the domain's own, which is made once and then shared."""
    if tasks is None:
        return once_per_domain(
            domain,
            f"tasks_{abstract}",
            lambda: task_table(domain, require(domain, "tasks", user), user, abstract),
        )
    if not isinstance(tasks, TaskGraph):
        tasks = TaskGraph(*tasks) if isinstance(tasks, list | tuple) else TaskGraph(tasks)
    return _Builder(domain, tasks, user, abstract).build()


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except StructRLError as error:
        raise type(error)(f"In {what}: {error}") from None


class _Builder:
    def __init__(self, domain: Domain, graph: TaskGraph, user: str, abstract: bool) -> None:
        self.domain, self.graph, self.abstract = domain, graph, abstract
        self.states, self.actions = require(domain, "states", user), domain.action_space
        self.listed = list(self.states)
        self.everywhere = np.ones(len(self.listed), bool)
        self.names = list(map(label_of, self.actions))
        self.copies = [(action, action + 1) for action in range(len(self.actions))]
        self.tasks: dict[str, tuple[int, ListedSpace | None]] = {}
        # An action counts as ended where the state lacks it, unless no episode goes on there.
        self.ended = [~self.everywhere] * len(self.actions)
        if domain.model is not None:
            self.ended = list(~domain.model.available.T & domain.model.has_action)
        self.pseudo_rewards = [np.zeros(len(self.listed))] * len(self.actions)
        self.situations = [np.zeros(len(self.listed), np.int32)] * len(self.actions)
        self.edges, self.edge_names = [0] * (len(self.actions) + 1), list[str]()
        self.children, self.completion_keys = list[Any](), list[Any]()
        self.counts = {"values": 1, "situations": 0, "effects": 0}
        self.entries: dict[str, int] = {}

    def build(self) -> TaskTable:
        graph = self.graph
        reward_keys = self._action_keys("values", "rewards", graph.rewards)
        self.entries["V(action)"] = self.counts["values"] - 1
        effect_keys = self._action_keys("effects", "effects", graph.effects)
        for task in graph.tasks:
            with _naming(f"task {task.name!r}"):
                self._add_task(task)
        if len(graph.roots) > 1:
            roots = " and ".join(map(repr, graph.roots))
            raise StructRLError(f"A task graph has one root, but no task calls {roots}.")
        return TaskTable(
            graph=graph,
            n_actions=len(self.actions),
            names=self.names,
            copies=np.array(self.copies),
            edges=np.array(self.edges),
            edge_names=self.edge_names,
            ended=np.column_stack(self.ended),
            pseudo_rewards=np.column_stack(self.pseudo_rewards),
            situations=np.column_stack(self.situations),
            children=np.column_stack(self.children),
            completion_keys=np.column_stack(self.completion_keys),
            reward_keys=np.column_stack(reward_keys),
            effect_keys=np.column_stack(effect_keys),
            n_keys=self.counts["values"],
            n_situations=self.counts["situations"],
            entries=self.entries,
        )

    def _keys(self, table: str, abstraction: Any, where: Flags, *parameter: Any) -> Indices:
        abstraction = abstraction if self.abstract else None
        own, count = abstract_keys(self.states, self.listed, abstraction, where, *parameter)
        keys = np.zeros(len(where), np.int32)
        keys[where] = own + self.counts[table]
        self.counts[table] += count
        return keys

    def _action_keys(self, table: str, name: str, given: Mapping[Any, Any]) -> list[Indices]:
        with _naming(f"the task graph's {name}"):
            numbered = {self.actions.index(action): each for action, each in given.items()}
            actions = range(len(self.actions))
            return [self._keys(table, numbered.get(a), ~self.ended[a]) for a in actions]

    def _add_task(self, task: Task) -> None:
        if task.name in self.names[: len(self.actions)]:
            raise StructRLError("An action has the same name.")
        is_root = self.graph.roots == [task.name]
        if is_root and task.parameters is not None:
            raise StructRLError("The root cannot have parameters.")
        values = None if task.parameters is None else ListedSpace(task.parameters, "parameter")
        first = len(self.names)
        for parameter in [()] if values is None else [(value,) for value in values]:
            ends = ~self.everywhere
            if task.terminated is not None and not is_root:
                ends = np.array([bool(task.terminated(s, *parameter)) for s in self.listed])
            for child in task.children:
                self._add_edges(task, child, ~ends, parameter)
            self.names.append(task.name + "".join(f"({label_of(each)})" for each in parameter))
            self.edges.append(len(self.children))
            self.ended.append(ends)
            self.pseudo_rewards.append(self._pseudo_rewards(task.pseudo_reward, ends, parameter))
            self.situations.append(self._keys("situations", task.abstraction, ~ends, *parameter))
        self.copies += [(first, len(self.names))] * (len(self.names) - first)
        self.tasks[task.name] = first, values

    def _pseudo_rewards(self, given: Any, ends: Flags, parameter: tuple[Any, ...]) -> Floats:
        if callable(given):
            return np.array([number("pseudo_reward", given(s, *parameter)) for s in self.listed])
        return np.where(ends, number("pseudo_reward", given or 0.0), 0.0)

    def _add_edges(self, task: Task, child: Any, running: Flags, parameter: Any) -> None:
        name, before = child.task if isinstance(child, Call) else child, self.counts["values"]
        for label, nodes in self._targets(child, name, running, parameter):
            check_size(self.domain.name, len(running), len(self.children) + 1)
            usable = running.copy()
            for node in np.unique(nodes):
                usable &= (nodes != node) | ~self.ended[node]
            keys = np.full(len(usable), ZERO, np.int32)
            if name not in task.ends_with or task.pseudo_reward is not None or not self.abstract:
                abstraction = task.completions.get(name, task.abstraction)
                keys = self._keys("values", abstraction, usable, *parameter)
            self.edge_names.append(label)
            self.children.append(np.where(usable, nodes, -1).astype(np.int32))
            self.completion_keys.append(keys)
        part = f"C({task.name}, {label_of(name)})"
        self.entries[part] = self.entries.get(part, 0) + self.counts["values"] - before

    def _targets(self, child: Any, name: Any, running: Flags, parameter: Any) -> list[Any]:
        """Each edge's label, and the node that it leads to: one, or one per state."""
        if not (isinstance(name, str) and name in self.tasks):
            try:
                if not isinstance(child, Call):
                    return [(label_of(child), self.actions.index(child))]
            except StructRLError:
                pass
            known = [*self.names[: len(self.actions)], *(task.name for task in self.graph.tasks)]
            raise unknown_name("child", name, known)
        first, values = self.tasks[name]
        if not isinstance(child, Call):
            return [(self.names[node], node) for node in range(*self.copies[first])]
        if values is None:
            raise StructRLError(f"Task {name!r} has no parameters, so call it by its name alone.")
        if not callable(child.argument):
            node = first + values.index(child.argument)
            return [(self.names[node], node)]
        nodes = np.full(len(running), first)
        states = map(self.listed.__getitem__, np.flatnonzero(running).tolist())
        nodes[running] = [first + values.index(child.argument(s, *parameter)) for s in states]
        return [(name, nodes)]

"""Task graphs (Dietterich, 2000)."""

import graphlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from structrl.core.errors import StructRLError
from structrl.core.tabulate import in_fixed_order


class Call(NamedTuple):
    """A child task with its parameter bound: to a value, or by a function of the state."""

    task: str
    argument: Any


class Task:
    """A subroutine that chooses among `children`: actions, names of tasks, or `Call`s.

    It runs until `terminated(state)`, and cannot be chosen where that already holds. With
    `parameters` there is one copy per value, and all its functions take (state, parameter).

    An abstraction is the names of the variables that matter, or a function of the state.
    `abstraction` is all that the task sees. `completions` narrows it for single children, to what
    matters once that child is done. `ends_with` names children after which nothing is left to do.

    `pseudo_reward` steers this task alone. A number is paid on reaching `terminated`; a function is
    asked about any state where the task ends, be it with the episode.
    """

    def __init__(
        self,
        name: str,
        children: Iterable[Any],
        *,
        terminated: Any = None,
        parameters: Iterable[Any] | None = None,
        abstraction: Any = None,
        completions: Mapping[Any, Any] | None = None,
        ends_with: Iterable[Any] = (),
        pseudo_reward: Any = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise StructRLError(f"A task's first argument is its name, not {name!r}.")
        self.name, self.children = name, _listed(name, "children", children)
        self.parameters = None if parameters is None else _listed(name, "parameters", parameters)
        if not self.children or self.parameters == []:
            raise StructRLError(
                f"Task {name!r} has no {'parameters' if self.children else 'child'}."
            )
        if not (terminated is None or callable(terminated)):
            raise StructRLError(f"In task {name!r}, terminated must be a function of the state.")
        self.terminated, self.pseudo_reward = terminated, pseudo_reward
        self.abstraction, self.completions = abstraction, dict(completions or {})
        self.ends_with = _listed(name, "ends_with", ends_with)
        for child in (*self.completions, *self.ends_with):
            if child not in self.child_names:
                raise StructRLError(f"Task {name!r} describes {child!r}, which is not its child.")

    def __repr__(self) -> str:
        return f"Task({self.name!r})"

    @property
    def child_names(self) -> list[Any]:
        return [child.task if isinstance(child, Call) else child for child in self.children]


class TaskGraph:
    """Tasks in any order. The one that no other calls is the root, and lasts the whole episode.

    `rewards` gives, for an action, the abstraction that decides its expected reward. `effects`
    gives the one that decides its reward, whether it ends the episode, and which variables it sets
    to which values. An action that is left out depends on the whole state.
    """

    def __init__(
        self,
        *tasks: Task,
        rewards: Mapping[Any, Any] | None = None,
        effects: Mapping[Any, Any] | None = None,
    ) -> None:
        if not tasks or not all(isinstance(task, Task) for task in tasks):
            raise StructRLError(f"A task graph is made of one or more Task, not of {tasks!r}.")
        self.rewards, self.effects = dict(rewards or {}), dict(effects or {})
        by_name = {task.name: task for task in tasks}
        if len(by_name) < len(tasks):
            twice = next(task for task in tasks if by_name[task.name] is not task)
            raise StructRLError(f"Two tasks have the name {twice.name!r}.")
        calls = {
            task.name: [
                name for name in task.child_names if isinstance(name, str) and name in by_name
            ]
            for task in tasks
        }
        try:
            order = list(graphlib.TopologicalSorter(calls).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            raise StructRLError(f"Task {cycle[0]!r} calls itself: {' → '.join(cycle)}.") from None
        self.tasks = [by_name[name] for name in order]  # Children first, so the root comes last.
        called = {name for names in calls.values() for name in names}
        self.roots = [name for name in by_name if name not in called]


def _listed(task: str, what: str, items: Any) -> list[Any]:
    if isinstance(items, str | Call) or not isinstance(items, Iterable):
        raise StructRLError(f"In task {task!r}, {what} must be a list, not {items!r}.")
    return list(in_fixed_order(items))

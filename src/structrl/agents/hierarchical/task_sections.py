"""A task graph in words and as a figure."""

from collections.abc import Mapping
from typing import Any

from structrl.core.abstraction import in_words
from structrl.core.explanation import Graph
from structrl.core.spaces import label_of
from structrl.core.tasks import TaskGraph


def task_graph_section(graph: TaskGraph) -> Graph:
    edges = [
        [task.name, label_of(child)]
        for task in reversed(graph.tasks)
        for child in dict.fromkeys(task.child_names)
    ]
    return Graph("Task graph", edges)


def told_tasks(graph: TaskGraph, pseudo_rewards: bool = True) -> list[str]:
    count = len(graph.tasks)
    steered = [task.name for task in graph.tasks if task.pseudo_reward is not None]
    told = [f"{count} task{'s' if count > 1 else ''}"]
    return told + [f"pseudo-rewards of {', '.join(steered)}"] * bool(steered and pseudo_rewards)


def told_views(graph: TaskGraph, completions: bool) -> list[str]:
    """Each abstraction of the tasks' states and, with `completions`, of what follows a child."""
    told = []
    for task in reversed(graph.tasks):
        if task.abstraction is not None:
            told.append(f"{task.name} sees {in_words(task.abstraction)}")
        if completions:
            told += [
                f"after {label_of(child)}, {task.name} sees {in_words(abstraction)}"
                for child, abstraction in task.completions.items()
            ]
            told += [f"{task.name} ends with {label_of(child)}" for child in task.ends_with]
    return told


def told_actions(what: str, abstractions: Mapping[Any, Any]) -> list[str]:
    grouped: dict[str, list[str]] = {}
    for action, abstraction in abstractions.items():
        grouped.setdefault(in_words(abstraction), []).append(label_of(action))
    return [f"{what} of {', '.join(actions)} by {view}" for view, actions in grouped.items()]

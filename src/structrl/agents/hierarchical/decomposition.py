"""The MAXQ decomposition of a value function."""

import numpy as np

from structrl.agents.exploration import StepSize
from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.schedules import Rate
from structrl.core.task_table import ZERO, TaskTable


class Decomposition(Compiled):
    """Q(task, s, child) = V(child, s) + C(task, s, child), and V(task, s) is its best child's Q.

    `stored` holds V for the actions and C for the tasks. `guided` is its twin C̃, which includes
    pseudo-rewards and makes each task's choices; a parent sees only `stored`.
    """

    n_actions: int
    choices: Choices
    step_size: StepSize
    stored: Floats  # (keys,), like the next
    guided: Floats
    edges: Ints  # these five as in TaskTable
    ended: Flags
    children: Indices
    completion_keys: Indices
    reward_keys: Indices
    subtask_offsets: Ints  # where `subtasks` lists a node's tasks, children first, then itself
    subtasks: Ints
    calls_tasks: Flags  # (nodes,), like the next
    needed: Flags
    scores: Floats  # (nodes, most children): Q̃ in the state last evaluated; −inf if unavailable
    values: Floats  # (nodes,): V there; −inf if `choices` withholds all that it could do
    guided_values: Floats

    def __init__(
        self, table: TaskTable, choices: Choices, alpha: Rate | None, start: float
    ) -> None:
        self.n_actions, self.choices = table.n_actions, choices
        self.step_size = StepSize(table.n_keys, 1, alpha)
        self.stored = np.full(table.n_keys, start)
        self.stored[ZERO] = 0.0
        self.guided = self.stored.copy()
        self.edges, self.ended, self.children = table.edges, table.ended, table.children
        self.completion_keys, self.reward_keys = table.completion_keys, table.reward_keys
        below = table.below()[:, table.n_actions :]
        self.subtask_offsets = np.concatenate([[0], below.sum(axis=1).cumsum()])
        self.subtasks = below.nonzero()[1] + table.n_actions
        self.calls_tasks, self.needed = below.sum(axis=1) > 1, np.zeros(len(below), bool)
        self.scores = np.full((len(below), np.diff(table.edges).max()), -np.inf)
        self.values, self.guided_values = np.zeros(len(below)), np.zeros(len(below))

    @compiled
    def evaluate(self, top: int, state: int) -> None:
        """Fill `scores` and `values` for task `top`, and for all that it may call in `state`."""
        start, end = self.subtask_offsets[top], self.subtask_offsets[top + 1]
        self.needed[top] = True
        for position in range(end - 1, start, -1):
            task = self.subtasks[position]
            if self.needed[task] and self.calls_tasks[task]:
                for edge in range(self.edges[task], self.edges[task + 1]):
                    if self.children[state, edge] >= self.n_actions:
                        self.needed[self.children[state, edge]] = True
        for position in range(start, end):
            task = self.subtasks[position]
            if not self.needed[task]:
                continue
            self.needed[task] = False
            self.weigh(task, state)

    @inlined
    def weigh(self, task: int, state: int) -> None:
        """Fill `scores` and `values` for one task, from its children's."""
        children, keys = self.children[state], self.completion_keys[state]
        reward_keys, scores = self.reward_keys[state], self.scores[task]
        stored, guided, n_actions = self.stored, self.guided, self.n_actions
        limited = state < len(self.choices.rows)
        first, value, best, any_child = self.edges[task], -np.inf, -np.inf, False
        for slot in range(self.edges[task + 1] - first):
            # Unsigned positions spare the test for a negative index.
            edge = np.uint64(first + slot)
            child, key, own = children[edge], np.uint32(keys[edge]), -np.inf
            if child >= n_actions:
                own = self.values[child]
            elif child >= 0 and (not limited or self.choices.has(state, child)):
                own = stored[np.uint32(reward_keys[child])]
            any_child |= child >= 0
            score = scores[slot] = own + guided[key]
            value = own + stored[key] if score > best else value
            best = score if score > best else best
        # A task that the graph leaves without a child stays eligible, so its fault comes out.
        self.values[task] = value if any_child else 0.0
        self.guided_values[task] = best

    @inlined
    def move(self, key: int, target: float, guided_target: float) -> None:
        if key != ZERO:
            rate = self.step_size.rate(key, 0)
            self.step_size.advance(key, 0)
            self.stored[key] += rate * (target - self.stored[key])
            self.guided[key] += rate * (guided_target - self.guided[key])

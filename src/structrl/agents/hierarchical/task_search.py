"""Solving tasks in a deterministic model, each by a search outward from where it is entered."""

import math
from dataclasses import dataclass, field

import numpy as np

from structrl.agents.hierarchical.effect_model import UNKNOWN, EffectModel
from structrl.core.arrays import Floats, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, check_interrupt, compiled
from structrl.core.errors import StructRLError
from structrl.core.task_table import TaskTable

Route = list[tuple[int, int]]  # (state, action)
UNSOLVED, HOPELESS = -2, -1


class UnexploredError(Exception):
    """The search met a pair that the model does not know. `route` ends with it."""

    def __init__(self, route: Route) -> None:
        self.route = route


@dataclass
class Rollout:
    state: int
    reward: float = 0.0
    discount: float = 1.0
    over: bool = False
    route: Route = field(default_factory=list)


class TaskSearch(Compiled):
    """What is solved stays solved, since new facts concern only pairs that no solution uses."""

    best: Ints  # (situations,), like the next: the edge to take
    values: Floats

    def __init__(self, table: TaskTable, model: EffectModel, choices: Choices) -> None:
        self.table, self.model, self.choices = table, model, choices
        self.best = np.full(table.n_situations, UNSOLVED)
        self.values = np.zeros(table.n_situations)

    def plan(self, state: int) -> tuple[Route, bool]:
        """The steps of the root's best child or, if that is not yet known, to something untried.

        The flag is true for the first. There are no steps if the graph offers no way to the end.
        """
        root = self.table.root
        try:
            edge = self._solve(root, state)
            return [] if edge == HOPELESS else self._take(root, edge, state).route, True
        except UnexploredError as unexplored:
            return unexplored.route, False

    def _solve(self, task: int, start: int) -> int:
        """The task's best edge in `start`. One state stands for each abstract state."""
        situations, children = self.table.situations[:, task], self.table.children
        if self.best[situations[start]] != UNSOLVED:
            return int(self.best[situations[start]])
        numbers, edges = {situations.item(start): 0}, self.table.edges_of(task)
        found: list[tuple[int, int, Route]] = [(start, -1, [])]  # with its parent and the way here
        moves, payoffs = [], []
        for number, (state, _, _) in enumerate(found):
            usable = [edge for edge in edges if children.item(state, edge) >= 0]
            for edge in usable:
                try:
                    run = self._take(task, edge, state)
                except UnexploredError as unexplored:
                    unexplored.route[:0] = _way_to(found, number)
                    raise
                situation, successor, later = situations.item(run.state), -1, 0.0
                if run.over or self.table.ended.item(run.state, task):
                    later = self.table.pseudo_rewards.item(run.state, task)
                elif self.best[situation] != UNSOLVED:
                    later = self.values[situation]
                elif (successor := numbers.setdefault(situation, len(found))) == len(found):
                    found.append((run.state, number, run.route))
                if run.reward > -math.inf and later > -math.inf:
                    moves.append((number, edge, successor))
                    payoffs.append((run.reward + run.discount * later, run.discount))
        best, values = np.full(len(found), HOPELESS), np.full(len(found), -np.inf)
        if moves and not _iterate(np.array(moves), np.array(payoffs), best, values):
            name = self.table.names[task]
            raise StructRLError(f"With gamma = 1, a cycle in task {name!r} pays for ever.")
        self.best[list(numbers)], self.values[list(numbers)] = best, values
        return int(best[0])

    def _take(self, task: int, edge: int, state: int) -> Rollout:
        run = Rollout(state)
        try:
            self._perform(self.table.children.item(state, edge), run, (task,))
        except UnexploredError as unexplored:
            unexplored.route[:0] = run.route
            raise
        return run

    def _perform(self, node: int, run: Rollout, callers: tuple[int, ...]) -> None:
        """Roll the node's policy through the model, until it or one of its callers ends."""
        table = self.table
        if node < table.n_actions:
            return self._step(node, run)
        callers, seen = (*callers, node), dict[int, tuple[float, float]]()
        while not (run.over or any(table.ended.item(run.state, task) for task in callers)):
            if run.state in seen:
                return _circle(run, *seen[run.state])
            seen[run.state] = run.reward, run.discount
            edge = self._solve(node, run.state)
            self._perform(
                -1 if edge == HOPELESS else table.children.item(run.state, edge), run, callers
            )
        return None

    def _step(self, action: int, run: Rollout) -> None:
        if action < 0 or not self.choices.has(run.state, action):
            run.reward, run.over = -math.inf, True
            return
        reached, reward, discount, run.over = self.model.predict(run.state, action)
        if reached == UNKNOWN:
            raise UnexploredError([(run.state, action)])
        run.route.append((run.state, action))
        run.state, run.reward = reached, run.reward + run.discount * reward
        run.discount *= discount


def _circle(run: Rollout, reward_before: float, discount_before: float) -> None:
    """The rollout has come round to a state that it has been in, and will do so for ever."""
    lap = run.discount / discount_before if discount_before else 0.0
    run.reward = reward_before + (run.reward - reward_before) / (1 - lap) if lap < 1 else -math.inf
    run.discount, run.over = 0.0, True


def _way_to(found: list[tuple[int, int, Route]], number: int) -> Route:
    legs = []
    while number > 0:
        _, number, leg = found[number]
        legs.append(leg)
    return [step for leg in reversed(legs) for step in leg]


@compiled
def _iterate(moves: Ints, payoffs: Floats, best: Ints, values: Floats) -> bool:
    """Value iteration from below, over rows (source, edge, successor or −1) and (reward, discount).

    A choice changes only for a better one, so none circles at no cost. False: values grow for ever.
    """
    floor, discounted = 0.0, True
    for move in range(len(moves)):
        reward, discount = payoffs[move, 0], payoffs[move, 1] * (moves[move, 2] >= 0)
        discounted &= discount < 1
        floor = min(floor, reward / (1 - discount))
    for move in range(len(moves) if discounted else 0):
        values[moves[move, 0]] = floor
    scale = -floor if discounted else 0.0
    sweeps, changed = 0, True
    while changed and (discounted or sweeps <= len(values) + 1):
        check_interrupt()
        sweeps, changed = sweeps + 1, False
        for move in range(len(moves) - 1, -1, -1):
            source, successor = moves[move, 0], moves[move, 2]
            value = payoffs[move, 0] + (
                payoffs[move, 1] * values[successor] if successor >= 0 else 0
            )
            first = best[source] == HOPELESS and value > -np.inf
            if first or value > values[source] + 1e-13 * (abs(value) + scale):
                best[source], values[source], changed = moves[move, 1], value, True
    return not changed

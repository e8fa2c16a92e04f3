"""Feudal Q-learning (Dayan and Hinton, 1993)."""

from typing import Any

import numpy as np

from structrl.agents.discounting import step_discount
from structrl.agents.exploration import DEFAULT_ALPHA, Exploration
from structrl.agents.hierarchical.command_values import CommandValues
from structrl.agents.hierarchical.feudal_sections import feudal_sections
from structrl.agents.hierarchical.pieces import NONE, SEARCH, WORLD, Pieces
from structrl.agents.starting_value import starting_value
from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import compiled, inlined
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import number
from structrl.core.explanation import Section
from structrl.core.knowledge import knowledge_of
from structrl.core.levels import region_table
from structrl.core.rng import Rng
from structrl.core.schedules import Rate, Schedule, by_visits

# Every level explores, so each does less of it than a flat learner.
DEFAULT_EPSILON = by_visits(0.1, 0.0, 5)
# A manager's world changes as those below it learn, so its step size must not die away.
MANAGERS_ALPHA = by_visits(1.0, 0.3, 10)
_STEPS, _TIME, _EARNED, _DISCOUNT = range(4)


class FeudalQ(DiscreteAgent):
    """Each level's manager orders the level below to search its region or to go to a neighbour.

    Information hiding: a level's values depend only on its own region and its own command.
    Reward hiding: told to leave, a level is paid −1 per unit of time, and sees none of the
    domain's rewards. Told to search, it is paid those rewards. A wrong exit costs `penalty` steps.
    An order lasts until its region is left, or for `patience` steps per state of the region.

    Told: the states, the actions and `levels`, nested abstractions from coarse to fine.

    Departures. Regions are split into the pieces that experience shows to be connected, and
    commands name the neighbours found so far, so a wall through a region stalls nothing. A step
    teaches a level about all the commands that it might have had. An order that is disobeyed or
    times out is charged for its time, where the paper skips it, and what was done instead counts
    for the order that describes it.
    """

    name = "feudal-q"
    on_policy = True

    pieces: Pieces
    worker: CommandValues  # by state, a value per action
    managers: CommandValues  # by order, one value
    exploration: Exploration
    n_levels: int
    patience: float
    region_sizes: Ints  # (levels, regions)
    penalty: float
    delay: float  # γ to the power of `penalty`
    largest_cost: float  # seen so far
    depth: int  # the levels above it have an order running
    orders: Ints  # (levels,)
    tallies: Floats  # (levels, 4): the order's steps, time, discounted rewards and discount
    position: int
    waiting: bool  # for the result of an action

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        levels: Any = None,
        patience: float = 1.0,
        penalty: float = 4.0,
        alpha: Rate | None = None,
        epsilon: Rate | None = None,
        initial_value: float = 0.0,
        optimistic: bool = False,
        max_reward: float | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.patience = number("patience", patience, 0.0, above=True)
        self.penalty = number("penalty", penalty, 0.0, above=True)
        self.delay = self.gamma**self.penalty
        regions = region_table(domain, levels, self.title)
        self.pieces, self.n_levels = Pieces(regions), regions.shape[1]
        counts = regions.max(axis=0) + 1
        if self.n_levels > 1:
            self.told.append(f"levels of {', '.join(map(str, counts[1:]))} regions")
        self.region_sizes = np.array([np.bincount(r, minlength=counts[-1]) for r in regions.T])
        start = starting_value(self, domain, initial_value, optimistic, max_reward)
        rates = (DEFAULT_ALPHA, MANAGERS_ALPHA) if alpha is None else (alpha, alpha)
        own, managers = (Schedule("alpha", rate, positive=True) for rate in rates)
        self.worker = CommandValues(self.n_actions, own, start)
        self.managers = CommandValues(1, managers, start)
        epsilon = DEFAULT_EPSILON if epsilon is None else epsilon
        self.exploration = Exploration(len(self.states), self.n_actions, epsilon)
        self.largest_cost, self.depth, self.position, self.waiting = 0.0, 1, NONE, False
        self.orders, self.tallies = np.full(self.n_levels, WORLD), np.zeros((self.n_levels, 4))

    @compiled
    def choose(self, state: int) -> int:
        if state != self.position or self.waiting:
            self.depth = 1
            self.pieces.visit(state)
        self.position, self.waiting = state, True
        for level in range(self.depth, self.n_levels):
            command = self.pieces.commands[self.orders[level - 1]]
            piece = self.pieces.piece(state, level)
            epsilon = self.exploration.schedule.at(self.exploration.steps, self.pieces.given[piece])
            self.pieces.given[piece] += 1
            explores = self.rng.uniform() < epsilon
            self.orders[level] = self._order(piece, command, explores, self.rng)
            tally = self.tallies[level]
            tally[_STEPS], tally[_TIME], tally[_EARNED], tally[_DISCOUNT] = 0.0, 0.0, 0.0, 1.0
        self.depth = self.n_levels
        row = self.worker.row(state, self.pieces.commands[self.orders[self.n_levels - 1]])
        return self.exploration.choose(self.worker.values[row], state, self.choices, self.rng)

    @compiled
    def _order(self, piece: int, command: int, at_random: bool, rng: Rng) -> int:
        """The best order from `piece`; ties are broken at random."""
        best, ties, chosen, order = -np.inf, 0, piece, piece
        while order != NONE:
            value = 0.0 if at_random else self.managers.values[self.managers.row(order, command), 0]
            if value > best:
                best, ties, chosen = value, 1, order
            elif value == best:
                ties += 1
                chosen = order if rng.below(ties) == 0 else chosen
            order = self.pieces.following[order]
        return chosen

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
        pieces = self.pieces
        if state != self.position or not self.waiting:
            self.depth = 1
            pieces.visit(state)
        self.position, self.waiting = NONE if terminated else next_state, False
        self.largest_cost = max(self.largest_cost, -reward)
        changed = 0 if terminated else pieces.first_change(state, next_state)
        if not terminated:
            pieces.join(state, next_state, changed)
        discount = step_discount(self.gamma, reward, duration)
        over = 1 if terminated or truncated else changed
        for level in range(self.depth - 1, 0, -1):
            tally = self.tallies[level]
            tally[_STEPS] += 1
            tally[_TIME] += duration
            tally[_EARNED] += tally[_DISCOUNT] * reward
            tally[_DISCOUNT] *= discount
            if tally[_STEPS] >= self.patience * self._region_size(state, level):
                over = min(over, level)
        self._teach_worker(state, action, reward, next_state, changed, duration, discount)
        for level in range(self.depth - 1, over - 1, -1):
            self._teach_manager(level, state, next_state, changed)
        self.depth = min(self.depth, over)
        self.exploration.advance(state)
        self.worker.steps = self.managers.steps = self.exploration.steps

    @inlined
    def _region_size(self, state: int, level: int) -> int:
        return int(self.region_sizes[level, self.pieces.regions[state, level]])

    @inlined
    def _is_fulfilled(self, level: int, order: int, next_state: int, changed: int) -> bool:
        """Whether leaving the region at `level`, or ending the episode, is what `order` asked."""
        searches = bool(self.pieces.commands[order] == SEARCH)
        if searches or changed == 0:
            return searches and changed == 0
        return self.pieces.target(order) == self.pieces.piece(next_state, level)

    @inlined
    def _punished(self, command: int, value_here: float) -> float:
        """A wrong exit leaves the task still to do, so it never pays to give up."""
        if command != SEARCH:
            return value_here - self.penalty
        return min(value_here, self.delay * value_here) - self.penalty * self.largest_cost

    @compiled
    def _teach_worker(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        changed: int,
        duration: float,
        discount: float,
    ) -> None:
        worker, above = self.worker, self.n_levels - 1
        order = self.pieces.piece(state, above)
        while order != NONE:
            command = self.pieces.commands[order]
            row, later = worker.own_row(state, command), 0.0
            if changed > above:
                next_row = worker.row(next_state, command)
                later = self.choices.best_value(worker.values[next_row], next_state)
            elif not self._is_fulfilled(above, order, next_state, changed):
                later = self._punished(command, self.choices.best_value(worker.values[row], state))
            target = reward + discount * later if command == SEARCH else later - duration
            worker.move(row, action, target)
            order = self.pieces.following[order]

    @compiled
    def _teach_manager(self, level: int, state: int, next_state: int, changed: int) -> None:
        pieces, managers, tally = self.pieces, self.managers, self.tallies[level]
        given, done = self.orders[level], NONE
        here = reached = pieces.piece(state, level)
        if changed == 0:
            done = given if pieces.commands[given] == SEARCH else here
        elif changed <= level:
            reached = pieces.piece(next_state, level)
            obeyed = pieces.target(given) == reached
            done = given if obeyed else pieces.link(here, reached)
        order = pieces.piece(state, level - 1)
        while order != NONE:
            command = self.pieces.commands[order]
            paid = tally[_EARNED] if command == SEARCH else -tally[_TIME]
            discount = tally[_DISCOUNT] if command == SEARCH else 1.0
            if done != given:
                row = managers.own_row(given, command)
                charged = paid if done == NONE else min(paid, 0.0)  # It earns nothing by straying.
                managers.move(row, 0, charged + discount * managers.values[row, 0])
            if done != NONE:
                later = 0.0
                if changed == level:
                    later = self._best_value(reached, command)
                elif not self._is_fulfilled(level - 1, order, next_state, changed):
                    later = self._punished(command, self._best_value(here, command))
                row, target = managers.own_row(done, command), paid + discount * later
                # What was done by accident would go no worse on purpose.
                if done == given or target > managers.values[row, 0]:
                    managers.move(row, 0, target)
            order = pieces.following[order]

    @inlined
    def _best_value(self, order: int, command: int) -> float:
        best = -np.inf
        while order != NONE:
            best = max(best, self.managers.values[self.managers.row(order, command), 0])
            order = self.pieces.following[order]
        return best

    def abandon_episode(self) -> None:
        self.position = NONE

    @compiled
    def best_order(self, state: int, level: int, rng: Rng) -> int:
        """The order at `level` if each manager down to it gives its best, in a visited state."""
        order = WORLD
        for each in range(1, level + 1):
            order = self._order(
                self.pieces.piece(state, each), self.pieces.commands[order], False, rng
            )
        return order

    @compiled
    def _worker_row(self, state: int, rng: Rng) -> int:
        visited = self.pieces.is_visited(state)
        order = self.best_order(state, self.n_levels - 1, rng) if visited else WORLD
        return self.worker.row(state, self.pieces.commands[order])

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        return self.choices.best(self.worker.values[self._worker_row(state, rng)], state, rng)

    def action_values(self, state: int) -> Floats:
        """The worker's, under the managers' best orders: minus the time, if they say to leave."""
        values: Floats = self.worker.values[self._worker_row(state, Rng(self.seed, "policy"))]
        return values

    def sections(self) -> list[Section]:
        rng, layout = Rng(self.seed, "policy"), knowledge_of(self.origin, "layout")
        own = feudal_sections(
            self.pieces,
            lambda state, level: self.best_order(state, level, rng),
            self.states,
            layout,
        )
        return [*own, *super().sections()]

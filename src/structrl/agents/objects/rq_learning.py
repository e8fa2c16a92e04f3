"""rQ-learning (Morales, 2003)."""

import copy
from typing import Any, Self

import numpy as np

from structrl.agents.exploration import DEFAULT_ALPHA, DEFAULT_EPSILON
from structrl.core.arrays import Floats
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError
from structrl.core.explanation import Section, Table
from structrl.core.relational import RelationalView
from structrl.core.rng import Rng
from structrl.core.schedules import Rate, Schedule
from structrl.core.spaces import label_of
from structrl.core.tabulate import in_fixed_order

Applicable = dict[Any, list[int]]  # the actions that carry out each relational action


class RQLearning(DiscreteAgent):
    """Q-learning over relational states R and actions A, of which only the applicable count.

    Q(R, A) += α · (r + γ · max Q(R′, ·) − Q(R, A)). It carries out A by any matching action, at
    random. Told: the relational view, which may hold much of the solution. States that share an R
    need not be alike, so the result need not be optimal. One departure: a step updates every A
    that its action matches, so it also learns from actions that it did not choose.
    """

    name = "rq-learning"
    needs = ("relational_view",)
    steps: int

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        alpha: Rate | None = None,
        epsilon: Rate | None = None,
    ) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.view: RelationalView = self.knowledge["relational_view"]
        if not isinstance(self.view, RelationalView):
            raise StructRLError(f"relational_view() of {domain.name} must give a RelationalView.")
        gift = self.view.gives_away and f", which give {self.view.gives_away} away"
        self.told = [f"relational states and actions{gift}"]
        self.alpha = Schedule("alpha", DEFAULT_ALPHA if alpha is None else alpha, positive=True)
        self.epsilon = Schedule("epsilon", DEFAULT_EPSILON if epsilon is None else epsilon)
        self.steps = 0
        self.q: dict[tuple[Any, Any], float] = {}
        self.tries: dict[tuple[Any, Any], int] = {}
        self.visits: dict[Any, int] = {}
        self._described: dict[int, tuple[Any, Applicable]] = {}

    def check_knowledge(self, domain: Domain) -> None:
        if domain.fingerprint != self.origin.fingerprint:
            raise UnsuitableError(
                f"This {self.title} sees states through the relations of {self.origin.name}, and "
                f"this {domain.name} is another problem. Make an agent for it."
            )

    def choose(self, state: int) -> int:
        situation, applicable = self._abstract(state)
        if self.rng.uniform() < self.epsilon.at(self.steps, self.visits.get(situation, 0)):
            return self._any_of(list(applicable.values()), state, self.rng)
        return self.greedy(state, self.rng)

    def greedy(self, state: int, rng: Rng) -> int:
        situation, applicable = self._abstract(state)
        best = self._best_value(situation, applicable)
        tied = [how for name, how in applicable.items() if self.q.get((situation, name), 0) == best]
        return self._any_of(tied, state, rng)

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
        situation, applicable = self._abstract(state)
        later = 0.0 if terminated else self._best_value(*self._abstract(next_state))
        target = float(reward + self.gamma**duration * later)
        for pair in [(situation, name) for name, how in applicable.items() if action in how]:
            value, tries = self.q.get(pair, 0.0), self.tries.get(pair, 0)
            self.q[pair] = value + self.alpha.at(self.steps, tries) * (target - value)
            self.tries[pair] = tries + 1
        self.visits[situation] = self.visits.get(situation, 0) + 1
        self.steps += 1

    def action_values(self, state: int) -> Floats:
        """An action is worth its best relational action; −inf if it carries out none."""
        situation, applicable = self._abstract(state)
        values = np.full(self.n_actions, -np.inf)
        for name, how in applicable.items():
            values[how] = np.maximum(values[how], self.q.get((situation, name), 0.0))
        return values

    def _best_value(self, situation: Any, applicable: Applicable) -> float:
        return max((self.q.get((situation, name), 0.0) for name in applicable), default=0.0)

    def _any_of(self, ways: list[list[int]], state: int, rng: Rng) -> int:
        if not ways:
            raise StructRLError(f"No relational action applies in {self.states.label(state)}.")
        how = ways[rng.below(len(ways))]
        return how[rng.below(len(how))]

    def _abstract(self, state: int) -> tuple[Any, Applicable]:
        if state not in self._described:
            given = self.states[state]
            self._described[state] = (
                self.view.state(given),
                {
                    name: numbers
                    for name, how in self.view.actions(given).items()
                    if (numbers := [self.actions.index(each) for each in in_fixed_order(how)])
                },
            )
        situation, applicable = self._described[state]
        if state < len(self.choices.rows):
            has = self.choices.rows[state]
            limited = {
                name: [each for each in how if has[each]] for name, how in applicable.items()
            }
            applicable = {name: how for name, how in limited.items() if how}
        return situation, applicable

    def carried_to(self, domain: Domain, **settings: Any) -> Self:
        """A new agent for a domain with the same relations, with these values."""
        agent = type(self)(domain, **(self.settings | settings))
        agent.q, agent.tries, agent.visits = dict(self.q), dict(self.tries), dict(self.visits)
        agent.steps = self.steps
        return agent

    def sections(self) -> list[Section]:
        rows = [[*map(label_of, pair), value, self.tries[pair]] for pair, value in self.q.items()]
        rows.sort(key=lambda row: (row[0], -row[2]))  # type: ignore[operator]
        return [Table("Values", ["relational state", "relational action", "value", "tries"], rows)]

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"tables": [dict(self.q), dict(self.tries), dict(self.visits)]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.q, self.tries, self.visits = map(copy.copy, snapshot["tables"])
        self._described = {}

"""Changing the candidates when experience shows that they cannot be right."""

import itertools
import math
import warnings
from collections.abc import Sequence
from typing import Any

from structrl.agents.factored.candidates import Candidates
from structrl.agents.factored.learner import NetworkLearner
from structrl.agents.factored.meteorologists import check_duels
from structrl.agents.factored.needed import needed_parents
from structrl.agents.factored.nodes import Nodes
from structrl.core.arrays import Flags
from structrl.core.compiling import compiled
from structrl.core.errors import TooLargeError
from structrl.core.parents import Columns

_WARNED: dict[Any, Any] = {}


class MisfitWarning(UserWarning):
    """No allowed set of parents predicts something that is not random."""


def subsets(n_inputs: int, degree: int) -> list[Columns]:
    degree = min(degree, n_inputs)
    check_duels(math.comb(math.comb(n_inputs, degree), 2))
    return list(itertools.combinations(range(n_inputs), degree))


class RevisingLearner(NetworkLearner):
    """Allows one more parent where that is `flexible`, and joins groups that share their luck.

    New tables of variables begin with the recent history. With `searches` off, parents were given.
    """

    flexible: Flags  # (actions, factors)

    def __init__(
        self,
        nodes: Nodes,
        candidates: Candidates,
        gamma: float,
        known_after: int | None,
        flexible: Flags,
        searches: bool,
        action_labels: Sequence[str],
    ) -> None:
        super().__init__(nodes, candidates, gamma, known_after)
        self.flexible, self.searches, self.action_labels = flexible, searches, action_labels

    def mend_misfit(self, action: int, factor: int) -> None:
        wider = self._degree(action, factor) + 1
        if self.flexible[action, factor] and wider <= len(self.nodes.inputs):
            try:
                self._replace(action, factor, subsets(len(self.nodes.inputs), wider))
                return
            except TooLargeError:
                self.flexible[action, factor] = False
        self.misfit[action, factor] = True
        self.stale.add_all(action)
        # No line of Python is to blame, and the caller is compiled.
        complaint = self.complaint(action, factor)
        warnings.warn_explicit(complaint, MisfitWarning, "structrl", 0, registry=_WARNED)

    def join(self, action: int, one: int, other: int) -> None:
        network = self.network
        tables = network.chosen[action, [one, other]]
        if self.searches:
            needed = {each for table in tables for each in needed_parents(network, table, False)}
            degree = max(len(needed), self._degree(action, one), self._degree(action, other))
            candidates = subsets(len(self.nodes.inputs), degree)
        else:
            given = {each for table in tables for each in network.parents_of(table)}
            candidates = [tuple(sorted(given))]
        groups = network.groups[action]
        groups[groups == other] = one
        self.dependence.sums[action] = 0.0
        self._replace(action, one, candidates)

    def factor_name(self, action: int, factor: int) -> str:
        if factor >= self.network.n_variables:
            return ("the ending", "the reward")[factor - self.network.n_variables]
        return " and ".join(
            self.nodes.inputs[i].name for i in self.network.group_of(action, factor)
        )

    def complaint(self, action: int, factor: int) -> str:
        what = f"{self.factor_name(action, factor)} under action {self.action_labels[action]}"
        if not self.searches:
            return f"The parents given for {what} do not fit: unless it is random, one is missing."
        return (
            f"No parent set of size {self._degree(action, factor)} fits {what}: unless it is "
            "random, it needs a larger in_degree."
        )

    def complaints(self) -> list[str]:
        """For each factor that no candidate predicts, and that has not been seen to be random."""
        doubted = ~(self.candidates.any_pure | self.varies | self.flexible) & (not self.noisy)
        actions, factors = (self.misfit | doubted).nonzero()
        return list(map(self.complaint, actions.tolist(), factors.tolist()))

    def _degree(self, action: int, factor: int) -> int:
        return int(self.network.degrees[self.candidates.first[action, factor]])

    def _replace(self, action: int, factor: int, candidates: list[Columns]) -> None:
        keeps_sum = factor > self.network.n_variables and self.candidates.sum_table[action] >= 0
        self.candidates.offer({(action, factor): candidates + [()] * bool(keeps_sum)})
        if keeps_sum:
            self.candidates.sum_table[action] = len(self.network.degrees) - 1
        if factor < self.network.n_variables:
            self._recount(action, factor)
        self.evidence[action, factor], self.refresh_by = 0.0, 0
        self.stale.add_all(action)

    @compiled
    def _recount(self, action: int, group: int) -> None:
        network, candidates, steps = self.network, self.candidates, self.history.steps
        first = candidates.first[action, group]
        for step in range(min(self.history.count, len(steps))):
            if steps[step, 1] == action:
                outcome = self._share(action, group, steps[step, 2])
                for table in range(first, first + candidates.count[action, group]):
                    row = network.row(table, self.nodes.codes[steps[step, 0]])
                    if network.add(row, outcome, 1.0) < network.totals[row]:
                        candidates.pure[table] = False
        candidates.elect(action, group)

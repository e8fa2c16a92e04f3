"""What Factored R-max and Met-Rmax share: all but where the candidate parents come from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.factored.candidates import Candidates
from structrl.agents.factored.meteorologists import Contest
from structrl.agents.factored.needed import needed_parents
from structrl.agents.factored.nodes import Nodes
from structrl.agents.factored.revising import RevisingLearner
from structrl.agents.factored.reward_sum import RewardSum
from structrl.agents.optimistic import OptimisticAgent
from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.explanation import Graph, Lines, Section, Table
from structrl.core.network import Network, check_combinations
from structrl.core.parents import Columns
from structrl.core.spaces import label_of
from structrl.planning.factored import FactorPlanner


class Hypotheses(NamedTuple):
    """One action's candidate parent sets."""

    groups: dict[Columns, list[Columns]]
    ending: list[Columns]
    reward: list[Columns]
    reward_terms: list[Columns]  # one more candidate, a sum of these; or empty
    flexible: tuple[bool, bool, bool]  # whether groups, ending and reward may get more parents


class NetworkAgent(OptimisticAgent):
    """R-max with a dynamic Bayesian network per action. A subclass calls `assemble`."""

    learner: RevisingLearner
    planner: FactorPlanner
    searches = False

    def make_nodes(self, domain: Domain) -> Nodes:
        sizes = [len(variable.values) for variable in self.states.variables]
        check_combinations(domain.name, sizes, self.n_actions)
        return Nodes(self.states, self.choices)

    def assemble(
        self,
        nodes: Nodes,
        hypotheses: Sequence[Hypotheses],
        known_after: int | None,
        contest: Contest,
    ) -> None:
        count, sizes = len(self.states.variables), [len(each.values) for each in nodes.inputs]
        network = Network(sizes[:count], self.n_actions, sizes[count:])
        offers: dict[tuple[int, int], Sequence[Columns]] = {}
        for action, each in enumerate(hypotheses):
            for group, parent_sets in each.groups.items():
                network.groups[action, list(group)] = group[0]
                offers[action, group[0]] = parent_sets
            offers[action, count] = each.ending
            offers[action, count + 1] = each.reward + [()] * bool(each.reward_terms)
        reward_sum = RewardSum(sizes, [each.reward_terms for each in hypotheses])
        candidates = Candidates(network, nodes.codes, contest, reward_sum)
        candidates.offer(offers)
        summed = np.array([bool(each.reward_terms) for each in hypotheses])
        candidates.sum_table[summed] = (candidates.first + candidates.count - 1)[summed, -1]
        self.learner = RevisingLearner(
            nodes,
            candidates,
            self.gamma,
            None if known_after is None else whole("known_after", known_after, 1),
            np.repeat([each.flexible for each in hypotheses], [count, 1, 1], axis=1),
            self.searches,
            list(map(label_of, self.actions)),
        )
        self.planner = FactorPlanner(
            network, nodes.codes, self.gamma, self.optimism.value, nodes.choices
        )

    def choices_changed(self, state: int) -> None:
        self.learner.locate(self.planner, state)

    def predict(self, state: Any, action: Any) -> dict[str, dict[Any, float] | None]:
        """Each variable's next values with their probabilities, or None where it does not know."""
        learner, code = self.learner, self.actions.index(action)
        network, node = learner.network, learner.nodes.of_state[self.states.index(state)]
        predictions: dict[str, dict[Any, float] | None] = {}
        for column, (name, values) in enumerate(self.states.variables):
            group, predictions[name] = network.groups[code, column], None
            if learner.candidates.knows(code, group, node, learner.known_after):
                row = network.row(network.chosen[code, group], learner.nodes.codes[node])
                chances: dict[Any, float] = {}
                for outcome, count in sorted(network.outcomes_of(row).items()):
                    value = values[outcome // network.steps[column] % len(values)]
                    chances[value] = chances.get(value, 0.0) + count / float(network.totals[row])
                predictions[name] = chances
        return predictions

    def parents(self, action: Any) -> dict[str, tuple[str, ...]]:
        """Each variable's parents under `action`: as given, or as far as they have been learned."""
        code, variables = self.actions.index(action), self.states.variables
        return {name: self._parents(code, column) for column, (name, _) in enumerate(variables)}

    def _parents(self, action: int, column: int) -> tuple[str, ...]:
        learner, network = self.learner, self.learner.network
        is_number = column >= network.n_variables
        table = network.chosen[action, column if is_number else network.groups[action, column]]
        names = [each.name for each in learner.nodes.inputs]
        if table == learner.candidates.sum_table[action]:
            terms = learner.candidates.reward_sum.terms_of(action)
            written = [f"f({', '.join(names[i] for i in term)})" for term in terms]
            return (" + ".join(written),) if terms else ()
        parents = network.parents_of(table)
        if self.searches:
            parents = needed_parents(network, table, is_number, None if is_number else column)
        return tuple(names[parent] for parent in parents)

    def sections(self) -> list[Section]:
        learner, network = self.learner, self.learner.network
        names = [variable.name for variable in self.states.variables]
        numbers = [] if learner.nodes.told_payoff else ["(ending)", "(reward)"]
        rows, joined = [], []
        networks: dict[tuple[tuple[str, str], ...], list[str]] = {}
        for action, label in enumerate(learner.action_labels):
            edges = []
            for column, name in enumerate(names + numbers):
                parents = self._parents(action, column)
                factor = column if column >= len(names) else network.groups[action, column]
                left = int(learner.candidates.n_speakers[action, factor])
                rows.append([label, name, ", ".join(parents) or "none", *[left] * self.searches])
                if column < len(names):
                    edges += [(parent, f"{name}′") for parent in parents]
                    if factor == column and len(network.group_of(action, column)) > 1:
                        joined.append(f"{label}: {learner.factor_name(action, column)}")
            networks.setdefault(tuple(edges), []).append(label)
        columns = ["action", "variable", "parents", *["candidates left"] * self.searches]
        notes = {"What does not fit": learner.complaints(), "Learned jointly": joined}
        return [
            *(Lines(title, lines) for title, lines in notes.items() if lines),
            Table("Parents", columns, rows),
            *(
                Graph(f"Network of {', '.join(labels)}", list(map(list, edges)))
                for edges, labels in networks.items()
                if edges
            ),
        ]

"""Factored R-max (Guestrin, Patrascu and Schuurmans, 2002)."""

from structrl.agents.factored.meteorologists import Contest
from structrl.agents.factored.network_agent import Hypotheses, NetworkAgent
from structrl.agents.factored.reward_sum import fits_a_sum
from structrl.core.domain import Domain
from structrl.core.parents import Structure, structures_of


class FactoredRMax(NetworkAgent):
    """P(s′ | s, a) = Π P(x′ | parents of x, a), each row known after `known_after` samples.

    Told: the variables, each action's parents and the largest reward (with γ = 1, the best return).
    It learns the tables, the reward and when episodes end.

    Departures from the paper: it plans exactly, over all combinations of the variables' values. A
    known row goes on being counted. By default `known_after` follows the noise, as in
    `RMax`. Variables that prove to share their luck are learned jointly.
    """

    name = "factored-r-max"
    needs = ("states", "variables", "parents")

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        known_after: int | None = None,
        max_reward: float | None = None,
        best_return: float | None = None,
    ) -> None:
        super().__init__(
            domain, seed=seed, gamma=gamma, max_reward=max_reward, best_return=best_return
        )
        nodes = self.make_nodes(domain)
        names = [variable.name for variable in self.states.variables]
        structures = structures_of(self.knowledge["parents"], names, self.actions)
        self.told[self.told.index("parents")] = (
            "parents of each variable, the reward and the ending"
        )
        self.assemble(nodes, list(map(self._hypotheses, structures)), known_after, Contest(1.0, 1))

    def _hypotheses(self, structure: Structure) -> Hypotheses:
        sizes = [len(variable.values) for variable in self.states.variables]
        terms, ending = structure.reward_terms, structure.ending
        if ending is None:
            ending = tuple(range(len(sizes))) if self.optimism.can_end else ()
        summed = fits_a_sum(terms, sizes)
        return Hypotheses(
            {group: [parents] for group, parents in structure.groups.items()},
            [ending],
            [] if summed else [tuple(sorted(set().union(*terms)))],
            terms if summed else [],
            flexible=(False, structure.ending is None, False),
        )

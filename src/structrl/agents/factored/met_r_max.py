"""Met-Rmax (Diuk, Li and Leffler, 2009)."""

from structrl.agents.factored.meteorologists import Contest
from structrl.agents.factored.network_agent import Hypotheses, NetworkAgent
from structrl.agents.factored.nodes import Nodes, checked_sensors
from structrl.agents.factored.revising import subsets
from structrl.agents.factored.reward_sum import fits_a_sum
from structrl.core.domain import Domain
from structrl.core.errors import flag, number, whole
from structrl.core.knowledge import knowledge_of, require
from structrl.core.parents import Columns, structures_of

ASSUMED_IN_DEGREE = 3


class MetRMax(NetworkAgent):
    """Per action and variable, k meteorologists: one table for each set of `in_degree` parents.

    A pair is known when every table has `known_after` samples and all agree within `accuracy`. Of
    two that have differed `disagreements` times, the one with the larger squared error is dropped.

    Told: the variables, the largest reward (with γ = 1, the best return) and the largest in-degree.
    That is `in_degree`, or else the largest among the domain's parents. With neither it assumes 3
    (4 for the reward and the ending), and allows one more wherever no set fits. With `payoff` it is
    told the reward and terminal test, if the domain has them. With `sensors`, the domain's derived
    inputs may be parents too.

    Departures from the paper: tables go on counting once known, and the planner reads the one that
    has erred least, not the midpoint. A table that the counts refute is not asked, for as long as
    they do. Variables that prove to share their luck are learned jointly. The reward may also be a
    sum with one term per variable.
    """

    name = "met-r-max"
    needs = ("states", "variables")
    searches = True

    def __init__(
        self,
        domain: Domain,
        *,
        seed: int = 0,
        gamma: float | None = None,
        in_degree: int | None = None,
        known_after: int | None = None,
        disagreements: int = 1000,
        accuracy: float = 0.25,
        payoff: bool = False,
        sensors: bool = False,
        max_reward: float | None = None,
        best_return: float | None = None,
    ) -> None:
        super().__init__(
            domain, seed=seed, gamma=gamma, max_reward=max_reward, best_return=best_return
        )
        contest = Contest(number("accuracy", accuracy, 0.0, 1.0, above=True), disagreements)
        nodes = self.make_nodes(domain)
        told_payoff = getattr(domain, "payoff", None) if flag("payoff", payoff) else None
        if callable(told_payoff):
            nodes.tell_payoff(domain, told_payoff)
            self.told.append("reward and terminal test")
        if flag("sensors", sensors):
            derived = checked_sensors(require(domain, "sensors", self.title))
            nodes.sense(self.states, derived)
            self.told.append(f"derived inputs ({', '.join(derived)})")
        degree, payoff_degrees, was_told = self._in_degrees(domain, in_degree, nodes.told_payoff)
        hypotheses = [self._hypotheses(nodes, degree, each, was_told) for each in payoff_degrees]
        self.assemble(nodes, hypotheses, known_after, contest)

    def _in_degrees(
        self, domain: Domain, given: int | None, told_payoff: bool
    ) -> tuple[int, list[int], bool]:
        """The variables' in-degree, each action's for its reward and ending, and if it is told."""
        if given is not None:
            degree = whole("in_degree", given)
            self.told.append(f"largest in-degree {degree}")
            return degree, [degree] * self.n_actions, True
        described = knowledge_of(domain, "parents")
        if described is None:
            return ASSUMED_IN_DEGREE, [ASSUMED_IN_DEGREE + 1] * self.n_actions, False
        names = [variable.name for variable in self.states.variables]
        structures = structures_of(described, names, self.actions)
        degree = max(len(parents) for each in structures for parents in each.groups.values())
        undescribed = range(len(names) if self.optimism.can_end else 0)
        degrees = []
        for _, terms, ending in structures:
            # A sum of terms with one parent each is always among the candidates.
            reward = () if max(map(len, terms)) <= 1 else set().union(*terms)
            degrees.append(max(degree, len(reward), len(undescribed if ending is None else ending)))
        larger = [self.actions.label(i) for i, each in enumerate(degrees) if each > degree]
        self.told.append(f"largest in-degree {degree}")
        if larger and not told_payoff:
            self.told[-1] += (
                f" (up to {max(degrees)} for the reward and ending of {', '.join(larger)})"
            )
        return degree, degrees, True

    def _hypotheses(
        self, nodes: Nodes, degree: int, payoff_degree: int, was_told: bool
    ) -> Hypotheses:
        count, sizes = len(self.states.variables), [len(each.values) for each in nodes.inputs]
        everything = tuple(range(count))

        def candidates(size: int) -> list[Columns]:
            return [everything] if size >= count else subsets(len(sizes), size)

        # Where any variable may depend on all, independence is the one assumption left: drop it.
        groups = [everything] if degree >= count else [(column,) for column in everything]
        learns_payoff = not nodes.told_payoff
        terms: list[Columns] = [(column,) for column in range(len(sizes))]
        summed = learns_payoff and payoff_degree < count and fits_a_sum(terms, sizes)
        return Hypotheses(
            dict.fromkeys(groups, candidates(degree)),
            candidates(payoff_degree) if learns_payoff and self.optimism.can_end else [()],
            candidates(payoff_degree) if learns_payoff else [()],
            terms if summed else [],
            flexible=(not was_told, True, True),
        )

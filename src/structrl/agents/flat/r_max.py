"""R-max (Brafman and Tennenholtz, 2002)."""

from structrl.agents.counts import END, OutcomeCounts
from structrl.agents.optimistic import OptimisticAgent
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.explanation import Lines, Section
from structrl.planning.optimistic import SweepPlanner

KNOWN_WITHOUT_NOISE = 3
KNOWN_WITH_NOISE = 16
PROBATION = 100  # steps without noise before it is believed absent; a few tries may agree by luck


class FlatLearner(Compiled):
    """Knows a pair after `known_after` tries, and refreshes it each time its tries double."""

    counts: OutcomeCounts
    known_after: int
    adaptive: bool  # whether `known_after` follows the noise
    noisy: bool
    steps: int

    def __init__(self, n_states: int, n_actions: int, known_after: int | None) -> None:
        self.counts = OutcomeCounts(n_states, n_actions)
        self.adaptive, self.noisy, self.steps = known_after is None, False, 0
        self.known_after = KNOWN_WITH_NOISE if known_after is None else known_after

    @inlined
    def locate(self, planner: SweepPlanner, state: int) -> int:
        return state

    @compiled
    def learn(
        self,
        planner: SweepPlanner,
        node: int,
        action: int,
        reward: float,
        next_node: int,
        terminated: bool,
        discount: float,
    ) -> None:
        counts = self.counts
        outcome = counts.add(node, action, reward, END if terminated else next_node, discount)
        visits = counts.visits[node, action]
        self.steps += 1
        if not self.noisy:
            surprise = abs(counts.reward_sums[node, action] - visits * reward)
            if counts.counts[outcome] < visits or surprise > 1e-9 * visits * abs(reward):
                self.noisy = True
                self._require(planner, KNOWN_WITH_NOISE)
            elif self.steps == PROBATION:
                self._require(planner, KNOWN_WITHOUT_NOISE)
        if visits == self.known_after:
            self._describe(planner, node, action)
        elif self.noisy and visits > self.known_after:
            rounds, left = divmod(visits, self.known_after)
            if (left == 0 and rounds & (rounds - 1) == 0) or counts.counts[outcome] == 1:
                self._describe(planner, node, action)

    @compiled
    def _require(self, planner: SweepPlanner, tries: int) -> None:
        if not self.adaptive or tries == self.known_after:
            return
        self.known_after = tries
        for node in range(len(self.counts.visits)):
            for action in range(self.counts.visits.shape[1]):
                if self.counts.visits[node, action] < tries:
                    planner.forget(node, action)
                else:
                    self._describe(planner, node, action)

    @compiled
    def _describe(self, planner: SweepPlanner, node: int, action: int) -> None:
        counts = self.counts
        visits = counts.visits[node, action]
        planner.begin(node, action, counts.reward_sums[node, action] / visits)
        outcome = counts.first[node, action]
        while outcome >= 0:
            if counts.successors[outcome] != END:
                planner.add(counts.successors[outcome], counts.discount_sums[outcome] / visits)
            outcome = counts.following[outcome]


class RMax(OptimisticAgent):
    """A pair is worth Rmax / (1 − γ) until it has been tried `known_after` times.

    Told: the states, the actions and the largest reward (with γ = 1, the best return).

    Two departures from the paper. A known pair goes on being counted, so an unlucky sample is
    mended. And by default `known_after` is 16, but 3 after the first 100 steps for as long as no
    pair has given two different results.
    """

    name = "r-max"
    learner: FlatLearner
    planner: SweepPlanner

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
        shape = len(self.states), self.n_actions
        known_after = None if known_after is None else whole("known_after", known_after, 1)
        self.learner = FlatLearner(*shape, known_after)
        self.planner = SweepPlanner(*shape, self.gamma, self.optimism.value, self.choices)

    def choices_changed(self, state: int) -> None:
        self.planner.touch(state)

    def sections(self) -> list[Section]:
        chosen = self.policy().table()
        states = self.learner.counts.visits.sum(axis=1).nonzero()[0]
        if not (exploring := (~self.planner.known[states, chosen[states]]).sum()):
            return super().sections()
        note = (
            f"In {exploring:,} of the {len(states):,} states visited, the policy takes an action "
            f"that was tried fewer than {self.learner.known_after} times and so counts as "
            f"{self.planner.optimism:g}. It explores, and its values are hopes, not estimates."
        )
        return [*super().sections(), Lines("Still optimistic", [note])]

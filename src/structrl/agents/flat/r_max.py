"""R-max (Brafman and Tennenholtz, 2002)."""

from structrl.agents.counts import END, OutcomeCounts
from structrl.agents.optimistic import OptimisticAgent
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.planning.optimistic import SweepPlanner

KNOWN_WITHOUT_NOISE = 3
KNOWN_WITH_NOISE = 16


class FlatLearner(Compiled):
    """Knows a pair after `known_after` tries, and refreshes it each time its tries double."""

    counts: OutcomeCounts
    known_after: int
    adaptive: bool  # whether noise would still raise `known_after`
    noisy: bool

    def __init__(self, n_states: int, n_actions: int, known_after: int | None) -> None:
        self.counts = OutcomeCounts(n_states, n_actions)
        self.adaptive, self.noisy = known_after is None, False
        self.known_after = KNOWN_WITHOUT_NOISE if known_after is None else known_after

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
        if not self.noisy:
            surprise = abs(counts.reward_sums[node, action] - visits * reward)
            if counts.counts[outcome] < visits or surprise > 1e-9 * visits * abs(reward):
                self._notice_noise(planner)
        if visits == self.known_after:
            self._describe(planner, node, action)
        elif self.noisy and visits > self.known_after:
            rounds, left = divmod(visits, self.known_after)
            if (left == 0 and rounds & (rounds - 1) == 0) or counts.counts[outcome] == 1:
                self._describe(planner, node, action)

    @compiled
    def _notice_noise(self, planner: SweepPlanner) -> None:
        self.noisy = True
        if not self.adaptive:
            return
        self.known_after = KNOWN_WITH_NOISE
        for node in range(len(self.counts.visits)):
            for action in range(self.counts.visits.shape[1]):
                if self.counts.visits[node, action] < KNOWN_WITH_NOISE:
                    planner.forget(node, action)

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
    mended. And by default `known_after` is 3 until some pair gives two different results, then 16.
    """

    name = "r-max"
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

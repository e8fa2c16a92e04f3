"""What Dyna-Q and prioritized sweeping share: backups through a model of counts."""

from typing import Any

from structrl.agents.counts import END, OutcomeCounts
from structrl.agents.discounting import step_discount
from structrl.agents.flat.values import ValueLearner
from structrl.core.arrays import Floats
from structrl.core.compiling import compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.explanation import Lines, Section


class CountingLearner(ValueLearner):
    """`steps` counts real steps, and `backups` all updates, real or planned."""

    planning: int
    counts: OutcomeCounts
    backups: int
    values: Floats  # max Q(s, ·), which backups read far more often than they change it

    def __init__(self, domain: Domain, *, planning: int = 5, **shared: Any) -> None:
        super().__init__(domain, **shared)
        self.planning = whole("planning", planning)
        self.counts = OutcomeCounts(len(self.states), self.n_actions)
        self.backups, self.values = 0, self.q[:, 0].copy()

    @property
    def steps(self) -> int:
        return self.exploration.steps

    def sections(self) -> list[Section]:
        work = f"{self.steps:,} steps and {self.backups:,} backups"
        seen = f"{(self.counts.visits > 0).sum():,} pairs with {self.counts.n_outcomes:,} outcomes"
        return [Lines("Model", [seen, work]), *super().sections()]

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
        self.revalue(next_state)  # Its actions may only now have become known.
        successor = END if terminated else next_state
        discount = step_discount(self.gamma, reward, duration)
        outcome = self.counts.add(state, action, reward, successor, discount)
        if self.counts.counts[outcome] == 1:
            self.note_outcome(state, action, outcome)
        self.plan(state, action, self.target(reward, next_state, terminated, duration))
        self.count_step(state, action)

    def note_outcome(self, state: int, action: int, outcome: int) -> None:
        """Called when a pair first has this outcome."""
        raise NotImplementedError

    def plan(self, state: int, action: int, sampled_target: float) -> None:
        """Make the backups that follow one real step."""
        raise NotImplementedError

    def choices_changed(self, state: int) -> None:
        self.revalue(state)

    @inlined
    def revalue(self, state: int) -> None:
        self.values[state] = self.state_value(state)

    @inlined
    def back_up(self, state: int, action: int, target: float) -> None:
        self.update(state, action, target)
        self.revalue(state)
        self.backups += 1

    @inlined
    def expected_target(self, state: int, action: int) -> float:
        """The mean of r + γ · max Q(s′, ·) over all that the pair has led to."""
        counts = self.counts
        total, outcome = counts.reward_sums[state, action], counts.first[state, action]
        while outcome >= 0:
            if counts.successors[outcome] != END:
                total += counts.discount_sums[outcome] * self.values[counts.successors[outcome]]
            outcome = counts.following[outcome]
        return float(total / counts.visits[state, action])

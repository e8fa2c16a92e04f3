"""The Adaptive k-Meteorologists (Diuk, Li and Leffler, 2009)."""

import math
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints, grown
from structrl.core.compiling import Compiled, compiled
from structrl.core.errors import StructRLError, TooLargeError, number, whole

MAX_DUELS = 50_000_000


class Contest(Compiled):
    """The duels within any number of ensembles. An ensemble's members are numbered in a row.

    Below, row i of `forecasts` is by `members[i]`, in ascending order, and has `width` numbers.
    """

    epsilon: float
    disagreements: int
    live: Flags  # (members,), like the next
    duels_from: Ints  # plus an earlier member's number: where their duel is kept
    n_duels: int
    counts: Indices  # (duels,), like the next
    scores: Any  # the later member's squared error less the earlier one's

    def __init__(self, epsilon: float, disagreements: int) -> None:
        self.epsilon = number("epsilon", epsilon, 0.0, 1.0, above=True)
        self.disagreements = whole("disagreements", disagreements, 1)
        self.live, self.duels_from = np.zeros(0, bool), np.zeros(0, np.int64)
        self.counts, self.scores = np.zeros(0, np.int32), np.zeros(0, np.float32)
        self.n_duels = 0

    def enter(self, sizes: list[int]) -> None:
        """Add an ensemble of each size."""
        first, duels, starts = len(self.live), self.n_duels, []
        for size in sizes:
            rank = np.arange(size)
            starts.append(duels + rank * (rank - 1) // 2 - first)
            first, duels = first + size, duels + math.comb(size, 2)
        check_duels(duels)
        self.n_duels, self.duels_from = duels, np.concatenate([self.duels_from, *starts])
        self.live = np.concatenate([self.live, np.ones(sum(sizes), bool)])
        self.counts, self.scores = grown(self.counts, duels), grown(self.scores, duels)

    @compiled
    def spread(self, forecasts: Floats, count: int, width: int) -> float:
        """The largest difference between two of the first `count` forecasts."""
        spread = 0.0
        for column in range(width):
            low = high = forecasts[0, column]
            for i in range(1, count):
                low, high = min(low, forecasts[i, column]), max(high, forecasts[i, column])
            spread = max(spread, high - low)
        return spread

    @compiled
    def judge(self, members: Ints, forecasts: Floats, width: int, errors: Floats) -> bool:
        """Score each pair that differs by ε/2, given squared errors. True if one dropped out."""
        dropped = False
        for i in range(len(members)):
            for j in range(i):
                gap = 0.0
                for column in range(width):
                    gap = max(gap, abs(forecasts[i, column] - forecasts[j, column]))
                if gap >= self.epsilon / 2 and self.live[members[i]] and self.live[members[j]]:
                    duel = self.duels_from[members[i]] + members[j]
                    self.counts[duel] += 1
                    self.scores[duel] += errors[i] - errors[j]
                    if self.counts[duel] >= self.disagreements:
                        self.live[members[i if self.scores[duel] >= 0 else j]] = False
                        dropped = True
        return dropped


def check_duels(count: int) -> None:
    if count > MAX_DUELS:
        raise TooLargeError(
            f"The candidates make {count:,} pairs to compare, and the limit is {MAX_DUELS:,}. "
            "Use fewer candidates, or a smaller in_degree."
        )


class Forecaster(Protocol):
    def predict(self, question: Any) -> Any:
        """A probability, one probability per outcome, or None for "don't know"."""

    def observe(self, question: Any, outcome: Any) -> None: ...


class KMeteorologists:
    """Predicts as well as the best of k learners, and says None ("don't know") until it can.

    A learner has `predict(question)` and `observe(question, outcome)`. It predicts the probability
    of a yes, where the outcome is 0 or 1, or a probability per outcome, where it is a position.

    If a live learner does not know, only those that do not are taught. If all are within `epsilon`,
    the answer is their midpoint. Otherwise each pair that differs by ε/2 compares squared errors,
    and after `disagreements` such comparisons the worse is dropped. The default for that is
    32 ε⁻² ln(k(k + 1) / δ), which keeps an accurate learner with probability 1 − `delta`; far fewer
    do in practice. The ensemble is itself such a learner.
    """

    def __init__(
        self,
        learners: Iterable[Forecaster],
        *,
        epsilon: float = 0.1,
        disagreements: int | None = None,
        delta: float = 0.05,
    ) -> None:
        self.learners = list(learners)
        count = len(self.learners)
        if not count:
            raise StructRLError("KMeteorologists needs at least one learner.")
        for learner in self.learners:
            if not (hasattr(learner, "predict") and hasattr(learner, "observe")):
                raise StructRLError(f"The learner {learner!r} needs predict and observe.")
        epsilon = number("epsilon", epsilon, 0.0, 1.0, above=True)
        delta = number("delta", delta, 0.0, 1.0, above=True)
        if disagreements is None:
            disagreements = math.ceil(32 / epsilon**2 * math.log(count * (count + 1) / delta))
        self.contest = Contest(epsilon, disagreements)
        self.contest.enter([count])

    @property
    def live(self) -> list[int]:
        """The positions of the learners that have not been dropped."""
        return np.flatnonzero(self.contest.live).tolist()

    def predict(self, question: Any) -> Any:
        """The midpoint, or None. Asking changes nothing."""
        answers = [self.learners[position].predict(question) for position in self.live]
        if any(answer is None for answer in answers):
            return None
        forecasts = self._checked(answers)
        if not self._agree(forecasts):
            return None
        middle = (forecasts.min(axis=0) + forecasts.max(axis=0)) / 2
        return float(middle[0]) if np.ndim(answers[0]) == 0 else middle / middle.sum()

    def observe(self, question: Any, outcome: Any) -> None:
        learners = [self.learners[position] for position in self.live]
        answers = [learner.predict(question) for learner in learners]
        unsure = [each for each, answer in zip(learners, answers, strict=True) if answer is None]
        for learner in unsure:
            learner.observe(question, outcome)
        if unsure or self._agree(forecasts := self._checked(answers)):
            return
        width, binary = forecasts.shape[1], np.ndim(answers[0]) == 0
        if outcome not in range(2 if binary else width):
            raise StructRLError(
                f"The outcome must be a whole number below {2 if binary else width}, "
                f"not {outcome!r}."
            )
        truth = float(outcome) if binary else np.arange(width) == outcome
        errors = ((forecasts - truth) ** 2).sum(axis=1)
        self.contest.judge(np.array(self.live), forecasts, width, errors)

    def _agree(self, forecasts: Floats) -> bool:
        return self.contest.spread(forecasts, *forecasts.shape) <= self.contest.epsilon

    def _checked(self, answers: list[Any]) -> Floats:
        try:
            forecasts = np.array(answers, float).reshape(len(answers), -1)
            if forecasts.min() >= 0 and forecasts.max() <= 1 + 1e-9:
                return forecasts
        except (TypeError, ValueError):
            pass
        raise StructRLError(
            f"Learners must predict equally many probabilities from 0 to 1, not {answers!r}."
        )

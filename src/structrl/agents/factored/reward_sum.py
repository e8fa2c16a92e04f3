"""Learning a reward that is a sum of local terms."""

import math
from collections.abc import Sequence

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.compiling import Compiled, compiled
from structrl.core.network import Network
from structrl.core.parents import Columns

MAX_FEATURES = 256
RIDGE = 1e-8


def fits_a_sum(terms: Sequence[Columns], sizes: Sequence[int]) -> bool:
    """Whether there are several terms, with few enough rows for the regression."""
    rows = sum(math.prod(sizes[parent] for parent in term) for term in terms)
    return len(terms) > 1 and rows <= MAX_FEATURES


class RewardSum(Compiled):
    """Least squares per action, with a feature x for each row of each term.

    The estimate is as good as the mean of 1 / (xᵀ(XᵀX)⁻¹x) samples, which is what decides whether
    it is known (Walsh, Szita, Diuk and Littman, 2009). For one term, that is the row's count.
    """

    terms: Network
    first: Ints  # (actions + 1,): each action's first term
    coefficients: Floats  # (actions, features)
    inverses: Floats  # (actions, features, features)
    active: Ints  # scratch: the feature of each term
    gain: Floats

    def __init__(self, sizes: Sequence[int], terms: Sequence[Sequence[Columns]]) -> None:
        self.terms = Network(sizes, 0)
        self.terms.extend([term for each in terms for term in each])
        self.first = np.cumsum([0, *map(len, terms)])
        width = int(np.diff(self.terms.first_row[self.first]).max())
        self.coefficients, self.gain = np.zeros((len(terms), width)), np.zeros(width)
        self.inverses = np.tile(np.eye(width) / RIDGE, (len(terms), 1, 1))
        self.active = np.zeros(max(map(len, terms)), np.int64)

    def terms_of(self, action: int) -> list[Columns]:
        """The terms whose rows differ."""
        terms, base = self.terms, self.terms.first_row[self.first[action]]
        fitted = self.coefficients[action]
        return [
            terms.parents_of(term)
            for term in range(*self.first[action : action + 2])
            if np.ptp(fitted[slice(*terms.first_row[term : term + 2] - base)])
            > 1e-5 * np.abs(fitted).max()
        ]

    @compiled
    def estimate(self, action: int, codes: Indices) -> tuple[float, float]:
        """The reward, and how many samples it is worth."""
        first, reward, leverage = self.first[action], 0.0, 0.0
        for i in range(self.first[action + 1] - first):
            feature = self.active[i] = (
                self.terms.row(first + i, codes) - self.terms.first_row[first]
            )
            reward += self.coefficients[action, feature]
            leverage += self.inverses[action, feature, feature]
            for j in range(i):
                leverage += 2 * self.inverses[action, feature, self.active[j]]
        return reward, 1.001 / max(leverage, 1e-12)

    @compiled
    def learn(self, action: int, codes: Indices, reward: float) -> None:
        """One step of recursive least squares."""
        estimate, samples = self.estimate(action, codes)
        inverse, gain, scale = self.inverses[action], self.gain, 1.0 / (1.0 + 1.001 / samples)
        for i in range(len(gain)):
            gain[i] = 0.0
            for term in range(self.first[action + 1] - self.first[action]):
                gain[i] += inverse[i, self.active[term]]
        for i in range(len(gain)):
            self.coefficients[action, i] += scale * gain[i] * (reward - estimate)
            for j in range(len(gain)):
                inverse[i, j] -= scale * (gain[i] * gain[j])

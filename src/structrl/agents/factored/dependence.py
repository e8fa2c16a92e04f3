"""Noticing variables that share their luck."""

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.compiling import Compiled, compiled
from structrl.core.network import Network

SIGNIFICANT = 5.5  # standard errors
NOTICEABLE = 0.15  # correlation


class Dependence(Compiled):
    """Correlates the surprises of each two groups, in two senses: whether it moved, and where.

    A network takes its groups to be independent given the state. A slip that moves x in place of y
    is not, and a planner that thought so would imagine steps that never happen.
    """

    count: int  # the groups noted in this step
    noted: Floats  # (groups, 5): the group, and for each sense the surprise and its variance
    sums: Floats  # (actions, variables, variables, senses, 4), as in `find`

    def __init__(self, n_actions: int, n_variables: int) -> None:
        self.count, self.noted = 0, np.zeros((n_variables, 5))
        self.sums = np.zeros((n_actions, n_variables, n_variables, 2, 4))

    @compiled
    def note(self, network: Network, group: int, row: int, before: int, outcome: int) -> None:
        """The group went from `before` to `outcome`, where `row` was expected to say how."""
        entry, stays, mean, square = network.heads[row], 0.0, 0.0, 0.0
        if network.following[entry] < 0:
            return
        while entry >= 0:
            chance = network.weights[entry] / network.totals[row]
            offset = network.outcomes[entry] - outcome
            stays += chance * (network.outcomes[entry] == before)
            mean, square = mean + chance * offset, square + chance * offset * offset
            entry = network.following[entry]
        noted = self.noted[self.count]
        noted[0], noted[1], noted[2] = group, (outcome == before) - stays, stays * (1 - stays)
        noted[3], noted[4] = -mean, square - mean * mean
        self.count += 1

    @compiled
    def find(self, action: int) -> tuple[int, int]:
        """End the step. Returns two groups that are now seen to be dependent, or else (−1, −1)."""
        count, self.count = self.count, 0
        for i in range(count):
            for j in range(i):
                one, other = int(self.noted[j, 0]), int(self.noted[i, 0])
                for sense in range(2):
                    sums = self.sums[action, one, other, sense]
                    product = self.noted[i, 1 + 2 * sense] * self.noted[j, 1 + 2 * sense]
                    variance = max(self.noted[i, 2 + 2 * sense] * self.noted[j, 2 + 2 * sense], 0.0)
                    sums[0] += product
                    sums[1] += product * product
                    sums[2] += variance
                    sums[3] += np.sqrt(variance)
                    # With rare outcomes, either estimate of the error can be far too small.
                    error = np.sqrt(max(sums[1], sums[2]))
                    if abs(sums[0]) > max(SIGNIFICANT * error, NOTICEABLE * sums[3]):
                        return one, other
        return -1, -1

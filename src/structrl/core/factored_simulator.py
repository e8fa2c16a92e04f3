"""The true tables of a factored domain, and sampling from them variable by variable."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.compiling import Compiled, compiled
from structrl.core.errors import StructRLError
from structrl.core.model import PROBABILITY_TOLERANCE
from structrl.core.network import Network
from structrl.core.simulators import DrawingSimulator, Step


class Dynamics(Compiled):
    """An action's reward terms are `n_terms[action]` tables in a row, from the chosen one."""

    network: Network
    n_terms: Ints
    start_states: Ints
    start_probabilities: Floats

    def __init__(self, network: Network, n_terms: Sequence[int], starts: Mapping[int, float]):
        self.network, self.n_terms = network, np.array(n_terms, np.int64)
        self.start_states = np.array(list(starts), np.int64)
        chances = self.start_probabilities = np.array(list(starts.values()), float)
        if starts and not (
            abs(chances.sum() - 1.0) <= PROBABILITY_TOLERANCE and chances.min() >= 0
        ):
            raise StructRLError(
                f"The starts' probabilities must be 0 or more and sum to 1, not {chances.sum():g}."
            )

    def arrays(self) -> list[Any]:
        """All that defines it."""
        fields = [*self.network.snapshot().values(), *self.snapshot().values()]
        return [each for each in fields if isinstance(each, np.ndarray)]

    def largest_reward(self) -> float:
        network = self.network
        largest = np.maximum.reduceat(network.sums[: network.first_row[-1]], network.first_row[:-1])
        terms = zip(network.chosen[:, -1], self.n_terms, strict=True)
        return max(float(largest[first : first + count].sum()) for first, count in terms)

    def count_outcomes(self) -> int:
        """How many outcomes the flat table would have, leaving aside those that end."""
        network = self.network
        shape = network.sizes.tolist()
        widths = np.array([len(network.outcomes_of(row)) for row in range(network.first_row[-1])])
        count = 0
        for groups, chosen in zip(network.groups, network.chosen, strict=True):
            successors = np.ones(shape)
            for table in chosen[np.unique(groups)]:
                parents = network.parents_of(table)
                spread = [size if i in parents else 1 for i, size in enumerate(shape)]
                rows = slice(*network.first_row[table : table + 2])
                successors *= widths[rows].reshape(spread)
            count += int(successors.sum())
        return count

    @compiled
    def payoff(self, action: int, codes: Indices) -> tuple[float, float]:
        """The reward, and the probability of ending."""
        network = self.network
        first, reward = network.chosen[action, -1], 0.0
        for table in range(first, first + self.n_terms[action]):
            reward += network.sums[network.row(table, codes)]
        return reward, network.sums[network.row(network.chosen[action, -2], codes)]


class FactoredSimulator(DrawingSimulator):
    dynamics: Dynamics
    start_cumulative: Floats
    codes: Indices

    def __init__(self, dynamics: Dynamics, step_limit: int, seed: int) -> None:
        super().__init__(step_limit, seed)
        self.dynamics, self.start_cumulative = dynamics, dynamics.start_probabilities.cumsum()
        self.codes = np.zeros(dynamics.network.n_variables, np.int32)

    @compiled
    def start(self) -> int:
        position = self.rng.from_cumulative(self.start_cumulative, 0, len(self.start_cumulative))
        return int(self.dynamics.start_states[position])

    @compiled
    def step(self, state: int, action: int) -> Step:
        network, codes = self.dynamics.network, self.codes
        if not 0 <= action < len(network.chosen):
            raise StructRLError("The agent chose an action that its state does not have.")
        for variable in range(len(codes) - 1, -1, -1):
            state, codes[variable] = divmod(state, network.sizes[variable])
        next_state = 0
        for variable in range(len(codes)):
            if network.groups[action, variable] == variable:
                entry = network.heads[network.row(network.chosen[action, variable], codes)]
                remaining = self.rng.uniform() - network.weights[entry]
                while remaining >= 0 and network.following[entry] >= 0:
                    entry = network.following[entry]
                    remaining -= network.weights[entry]
                next_state += network.outcomes[entry]
        reward, ending = self.dynamics.payoff(action, codes)
        return next_state, reward, ending > 0 and self.rng.uniform() < ending, False, 1.0

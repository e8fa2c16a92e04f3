"""For each action and factor, the parent sets that may still be right."""

import math
from collections.abc import Sequence

import numpy as np

from structrl.agents.factored.meteorologists import Contest, check_duels
from structrl.agents.factored.reward_sum import RewardSum
from structrl.core.arrays import Flags, Floats, Indices, Ints, grown
from structrl.core.compiling import Compiled, compiled
from structrl.core.network import Network
from structrl.core.parents import Columns

EXACT = 1e-5  # as a share of the range
PRIOR = 0.5  # imagined samples in a row, shared by its outcomes
REFUTING = 1.0  # nats


class Candidates(Compiled):
    """A factor is a group of variables, or one of two numbers: the ending, then the reward.

    Each candidate is a table of counts, and a meteorologist. It is pure while none of its rows has
    shown two results. The speakers are the live candidates that are pure. If none is, they are all
    but those that even with hindsight fit worse than another has predicted. A candidate that does
    not speak is still taught, and may speak again. The network's chosen table has erred least.
    """

    network: Network
    contest: Contest
    reward_sum: RewardSum
    codes: Indices  # (nodes, inputs)
    reward_range: float
    short_of_samples: int  # the table that last did not know
    sum_table: Ints  # (actions,): the candidate that stands for the sum of terms, or −1
    first: Ints  # (actions, factors), like the next three
    count: Ints
    n_speakers: Ints
    any_pure: Flags
    speakers: Ints  # (tables,), like the next three; a factor's begin at `first`
    speaks: Flags
    pure: Flags
    losses: Floats
    forecasts: Floats  # scratch, like the rest: (speakers, columns)
    errors: Floats
    shown: Ints  # each column's outcome
    column_of: Indices  # each outcome's column, if `shown` agrees

    def __init__(
        self, network: Network, codes: Indices, contest: Contest, reward_sum: RewardSum
    ) -> None:
        self.network, self.codes, self.contest = network, codes, contest
        self.reward_sum, self.reward_range, self.short_of_samples = reward_sum, 1.0, -1
        self.sum_table = np.full(len(network.chosen), -1)
        self.first, self.count = np.zeros_like(network.chosen), np.zeros_like(network.chosen)
        self.n_speakers, self.any_pure = self.count.copy(), np.ones(self.count.shape, bool)
        self.speakers, self.pure = np.zeros(0, np.int64), np.zeros(0, bool)
        self.speaks = self.pure.copy()
        self.losses, self.forecasts, self.errors = np.zeros(0), np.zeros((1, 1)), np.zeros(1)
        self.shown, self.column_of = np.zeros(1, np.int64), np.zeros(len(codes), np.int32)

    def offer(self, offers: dict[tuple[int, int], Sequence[Columns]]) -> None:
        """Give each (action, factor) these candidates, in place of any that it had."""
        network = self.network
        check_duels(self.contest.n_duels + sum(math.comb(len(each), 2) for each in offers.values()))
        table = network.extend([parents for each in offers.values() for parents in each])
        self.contest.enter([len(each) for each in offers.values()])
        end = len(network.degrees)
        self.speakers = np.concatenate([self.speakers, np.arange(table, end)])
        self.pure, self.losses = grown(self.pure, end, True), grown(self.losses, end)
        self.speaks = grown(self.speaks, end, True)
        height, width = self.forecasts.shape
        for slot, each in offers.items():
            self.speaks[self.first[slot] :][: self.count[slot]] = False
            self.first[slot] = network.chosen[slot] = table
            self.count[slot] = self.n_speakers[slot] = len(each)
            self.any_pure[slot], table, height = True, table + len(each), max(height, len(each))
            if len(each) > 1 and slot[1] < network.n_variables:
                width = max(width, int(network.sizes[list(network.group_of(*slot))].prod()))
        self.forecasts, self.errors = np.zeros((height, width)), np.zeros(height)
        self.shown = np.zeros(width, np.int64)

    @compiled
    def estimate(self, action: int, table: int, node: int) -> tuple[float, float]:
        """The table's mean number at this node, and the samples behind it."""
        if table == self.sum_table[action]:
            return self.reward_sum.estimate(action, self.codes[node])
        row = self.network.row(table, self.codes[node])
        return self.network.sums[row] / self.network.totals[row], self.network.totals[row]

    @compiled
    def knows(self, action: int, factor: int, node: int, needed: float) -> bool:
        """Whether every speaker has `needed` samples, and all agree."""
        width = self._poll(action, factor, node, needed)
        return width == 0 or (width > 0 and self._agree(action, factor, width))

    @compiled
    def _agree(self, action: int, factor: int, width: int) -> bool:
        allowed = EXACT if self.any_pure[action, factor] else self.contest.epsilon
        spread = self.contest.spread(self.forecasts, self.n_speakers[action, factor], width)
        return spread <= allowed

    @compiled
    def _poll(self, action: int, factor: int, node: int, needed: float) -> int:
        """Fill `forecasts`. Returns its width: −1 if one does not know, 0 for a lone speaker."""
        network, first, count = (
            self.network,
            self.first[action, factor],
            self.n_speakers[action, factor],
        )
        if factor >= network.n_variables or count == 1:
            scale = self.reward_range if factor > network.n_variables else 1.0
            for i in range(count):
                mean, samples = self.estimate(action, self.speakers[first + i], node)
                if samples < needed:
                    return -1
                self.forecasts[i, 0] = mean / scale
            return int(count > 1)
        width = 0
        for i in range(count):
            row = network.row(self.speakers[first + i], self.codes[node])
            if network.totals[row] < needed:
                self.short_of_samples = self.speakers[first + i]
                return -1
            for column in range(width):
                self.forecasts[i, column] = 0.0
            entry = network.heads[row]
            while entry >= 0:
                outcome = network.outcomes[entry]
                column = self.column_of[outcome]
                if column >= width or self.shown[column] != outcome:
                    column, self.column_of[outcome], self.shown[width] = width, width, outcome
                    width += 1
                    for earlier in range(i):
                        self.forecasts[earlier, column] = 0.0
                self.forecasts[i, column] = network.weights[entry] / network.totals[row]
                entry = network.following[entry]
        return width

    @compiled
    def compete(
        self, action: int, factor: int, node: int, needed: float, outcome: int, value: float
    ) -> tuple[bool, bool]:
        """Score the speakers on a result. Returns whether they knew, and if one dropped out."""
        width = self._poll(action, factor, node, needed)
        if width <= 0:
            return width == 0, False
        first, count = self.first[action, factor], self.n_speakers[action, factor]
        is_number = factor >= self.network.n_variables
        value /= self.reward_range if factor > self.network.n_variables else 1.0
        for i in range(count):
            self.errors[i] = 0.0
            for column in range(width):
                truth = value if is_number else 1.0 * (self.shown[column] == outcome)
                self.errors[i] += (self.forecasts[i, column] - truth) ** 2
            self.losses[self.speakers[first + i]] += self.errors[i] if is_number else 0.0
        if self._agree(action, factor, width):
            return True, False
        members = self.speakers[first : first + count]
        return False, self.contest.judge(members, self.forecasts, width, self.errors)

    @compiled
    def elect(self, action: int, factor: int) -> None:
        """Bring the speakers and the chosen table up to date."""
        first, live = self.first[action, factor], self.contest.live
        end, any_pure, best = first + self.count[action, factor], False, np.inf
        for table in range(first, end):
            any_pure |= live[table] and self.pure[table]
        weighs = factor < self.network.n_variables and end > first + 1 and not any_pure
        for table in range(first, end):
            if weighs and live[table]:
                self.losses[table], self.errors[table - first] = self._fit(action, factor, table)
                best = min(best, self.losses[table])
        count, chosen = 0, -1
        for table in range(first, end):
            refuted = weighs and self.errors[table - first] > best + REFUTING
            self.speaks[table] = live[table] and (self.pure[table] or not (any_pure or refuted))
            if self.speaks[table]:
                self.speakers[first + count] = table
                count += 1
                if chosen < 0 or self.losses[table] < self.losses[chosen]:
                    chosen = table
        self.any_pure[action, factor] = any_pure
        self.n_speakers[action, factor], self.network.chosen[action, factor] = count, chosen

    @compiled
    def _fit(self, action: int, factor: int, table: int) -> tuple[float, float]:
        """The table's log loss when it predicts each result in turn, and with hindsight."""
        network, prior, in_turn, with_hindsight = self.network, PRIOR, 0.0, 0.0
        for variable in range(network.n_variables):
            prior /= network.sizes[variable] if network.groups[action, variable] == factor else 1
        for row in range(network.first_row[table], network.first_row[table + 1]):
            entry, total = network.heads[row], network.totals[row]
            in_turn += math.lgamma(total + PRIOR) - math.lgamma(PRIOR) if total else 0.0
            while entry >= 0:
                count = network.weights[entry]
                in_turn -= math.lgamma(count + prior) - math.lgamma(prior)
                with_hindsight -= count * math.log(count / total)
                entry = network.following[entry]
        return in_turn, with_hindsight

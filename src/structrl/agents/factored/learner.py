"""The model learner of Factored R-max and Met-Rmax."""

import math

import numpy as np

from structrl.agents.factored.candidates import EXACT, Candidates
from structrl.agents.factored.dependence import Dependence
from structrl.agents.factored.history import History
from structrl.agents.factored.nodes import Nodes
from structrl.agents.factored.stale import StalePairs
from structrl.agents.flat.r_max import KNOWN_WITH_NOISE, KNOWN_WITHOUT_NOISE, PROBATION
from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import Compiled, check_interrupt, compiled, inlined
from structrl.core.network import Network
from structrl.planning.factored import FactorPlanner

NEVER = -(2**63)
CONVINCING = 14.0  # nats: noise repeats itself that faithfully about once in a million times
# Each step earns this much work on the plan, in rough steps of an inner loop. Savings are capped.
ALLOWANCE, MOST_SAVED = 3_000, 3_000_000
REVIEW_SHARE = 10  # However dear it is, the plan never lags by over a tenth of the steps so far.


@compiled
def _key_of(value: float) -> int:
    """A number as an outcome. Two that differ only by rounding nearly always share their key."""
    fraction, exponent = math.frexp(value)
    return round(fraction * 2**30) * 4096 + exponent


class NetworkLearner(Compiled):
    """Knows a pair when it knows each factor: the ending, the reward and each group of variables.

    The ending is the discount, or 0 for a step that terminates. Variables are counted only on steps
    that go on. A row with two results shows either noise or a missing parent, and only a repeated
    pair can say which: so a factor `varies` once one pair has given it two results, and is a
    `misfit` once no candidate is pure and yet pairs keep repeating their results against the odds.
    """

    nodes: Nodes
    network: Network
    candidates: Candidates
    stale: StalePairs
    dependence: Dependence
    history: History
    gamma: float
    known_after: int
    adaptive: bool  # whether `known_after` follows the noise
    noisy: bool
    lowest_reward: float
    highest_reward: float
    steps: int
    credit: int
    refresh_by: int
    review_at: int
    shaken: Flags  # (actions,): whether what is known may have changed, and not merely grown
    tries: Indices  # (nodes, actions)
    awaited: Indices  # a table that last left the pair unknown, or −1
    last: Ints  # (nodes, actions, 3): the next node, and the keys of the ending and the reward
    varies: Flags  # (actions, factors), like the next two
    misfit: Flags
    evidence: Floats

    def __init__(
        self, nodes: Nodes, candidates: Candidates, gamma: float, known_after: int | None
    ) -> None:
        self.nodes, self.candidates, self.gamma = nodes, candidates, gamma
        network = self.network = candidates.network
        shape = len(nodes.codes), len(network.chosen)
        self.stale = StalePairs(network, nodes.codes)
        self.dependence = Dependence(shape[1], network.n_variables)
        self.history, self.shaken = History(), np.zeros(shape[1], bool)
        self.adaptive, self.noisy = known_after is None, False
        self.known_after = KNOWN_WITH_NOISE if known_after is None else known_after
        self.lowest_reward, self.highest_reward = math.inf, -math.inf
        self.steps, self.credit, self.refresh_by, self.review_at = 0, MOST_SAVED, 0, 0
        self.tries, self.last = np.zeros(shape, np.int32), np.full((*shape, 3), NEVER)
        self.awaited = np.full(shape, -1, np.int32)
        self.varies = np.zeros(network.chosen.shape, bool)
        self.misfit, self.evidence = self.varies.copy(), np.zeros(self.varies.shape)

    def mend_misfit(self, action: int, factor: int) -> None:
        """No candidate fits the factor, which is not random."""
        raise NotImplementedError

    def join(self, action: int, one: int, other: int) -> None:
        """Two groups are not independent."""
        raise NotImplementedError

    @inlined
    def locate(self, planner: FactorPlanner, state: int) -> int:
        return self.nodes.locate(planner.sweeps, state)

    @compiled
    def learn(
        self,
        planner: FactorPlanner,
        node: int,
        action: int,
        reward: float,
        next_node: int,
        terminated: bool,
        discount: float,
    ) -> None:
        count, last = self.network.n_variables, self.last[node, action]
        self.tries[node, action] = min(self.tries[node, action] + 1, KNOWN_WITH_NOISE)
        if not terminated:
            for group in range(count):
                if self.network.groups[action, group] == group:
                    earlier = NEVER if last[0] == NEVER else self._share(action, group, last[0])
                    outcome = self._share(action, group, next_node)
                    self._observe(action, group, node, outcome, 0.0, earlier)
            last[0] = next_node
            self.history.add(node, action, next_node)
            one, other = self.dependence.find(action)
            if one >= 0:
                self.join(action, one, other)
        if not (terminated and self.nodes.told_payoff):
            ending = 0.0 if terminated else discount
            self._observe(action, count, node, _key_of(ending), ending, last[1])
            last[1] = _key_of(ending)
        if not self.nodes.told_payoff:
            self.lowest_reward = min(self.lowest_reward, reward)
            self.highest_reward = max(self.highest_reward, reward)
            spread = self.highest_reward - self.lowest_reward
            self.candidates.reward_range = spread or abs(reward) or 1.0
            self._observe(action, count + 1, node, _key_of(reward), reward, last[2])
            last[2] = _key_of(reward)
        if not planner.sweeps.known[node, action]:
            self.awaited[node, action] = -1
            self.stale.add(action, node)
        self._keep_planner_informed(planner)

    @inlined
    def _share(self, action: int, group: int, node: int) -> int:
        """The part of the node's number that is due to the group."""
        network, share = self.network, 0
        for variable in range(group, network.n_variables):
            if network.groups[action, variable] == group:
                share += self.nodes.codes[node, variable] * network.steps[variable]
        return share

    @compiled
    def _observe(
        self, action: int, factor: int, node: int, outcome: int, value: float, earlier: int
    ) -> None:
        """One factor's result. `earlier` is what the same pair gave last time, if anything."""
        network, candidates, codes = self.network, self.candidates, self.nodes.codes[node]
        if earlier not in (NEVER, outcome) and not self.varies[action, factor]:
            self._notice_noise(action, factor)
        is_group, changed, chance = factor < network.n_variables, False, 0.5
        chosen = network.chosen[action, factor]
        if not candidates.any_pure[action, factor]:
            needed = float(self.known_after)
            knew, changed = candidates.compete(action, factor, node, needed, outcome, value)
            if knew and is_group and self.varies[action, factor]:
                before = self._share(action, factor, node)
                self.dependence.note(network, factor, network.row(chosen, codes), before, outcome)
        if self.varies[action, factor] and not is_group:
            outcome = 0  # A noisy number may never repeat, and only its mean matters.
        first = candidates.first[action, factor]
        for table in range(first, first + candidates.count[action, factor]):
            if not candidates.contest.live[table]:
                continue
            if table == candidates.sum_table[action]:
                pure = self._teach_sum(action, table, node, value)
            else:
                row = network.row(table, codes)
                seen = network.add(row, outcome, 1.0)
                network.sums[row] += value
                network.squares[row] += value * value
                total, pure = int(network.totals[row]), seen == network.totals[row]
                chance = seen / total if table == chosen else chance
                news = total == self.known_after
                if self.noisy and table == chosen and total > self.known_after:
                    news = seen == 1 or total & (total - 1) == 0  # a new outcome, or a doubling
                if news and candidates.speaks[table]:
                    self.stale.add_row(action, table, node)
            if candidates.pure[table] and (self.varies[action, factor] or not pure):
                candidates.pure[table], changed = False, True
        if changed:
            candidates.elect(action, factor)
            self.stale.add_all(action)
        self.shaken[action] |= not candidates.any_pure[action, factor]
        if self._in_doubt(action, factor):
            self.evidence[action, factor] -= math.log(chance) if earlier == outcome else 0.0
            declared_certain = self.known_after == 1 and not self.noisy
            if self.evidence[action, factor] > CONVINCING or declared_certain:
                self.mend_misfit(action, factor)

    @compiled
    def _teach_sum(self, action: int, table: int, node: int, reward: float) -> bool:
        """Returns whether the sum could still be exact."""
        candidates = self.candidates
        estimate, samples = candidates.estimate(action, table, node)
        candidates.reward_sum.learn(action, self.nodes.codes[node], reward)
        if samples < self.known_after:
            self.stale.add_all(action)
        size = max(candidates.reward_range, abs(reward))
        return samples < 0.01 or abs(estimate - reward) <= EXACT * size

    @inlined
    def _in_doubt(self, action: int, factor: int) -> bool:
        explained = self.varies[action, factor] or self.misfit[action, factor]
        return not (self.candidates.any_pure[action, factor] or explained)

    @compiled
    def _notice_noise(self, action: int, factor: int) -> None:
        self.varies[action, factor], self.misfit[action, factor] = True, False
        if self.adaptive and not self.noisy:
            self.known_after, self.review_at = KNOWN_WITH_NOISE, 0
        self.noisy = True
        self.stale.add_all(action)

    @compiled
    def _keep_planner_informed(self, planner: FactorPlanner) -> None:
        """At once where that is cheap, and in batches where it would outweigh all else."""
        self.steps += 1
        if self.steps == PROBATION and self.adaptive and not self.noisy:
            self.known_after = KNOWN_WITHOUT_NOISE
            for action in range(len(self.varies)):
                self.stale.add_all(action)
        self.credit = min(self.credit + ALLOWANCE, MOST_SAVED)
        if self.noisy or planner.dense:
            self.credit -= planner.work
        planner.work, next_time = 0, self.steps + 1 + self.steps // REVIEW_SHARE
        if self.noisy and self.steps >= self.review_at:
            self.review_at, self.refresh_by = next_time, 0
            for action in range(len(self.varies)):
                self.stale.add_all(action)
                for factor in range(self.varies.shape[1]):
                    self.candidates.elect(action, factor)
        if self.stale.waiting and (self.credit > 0 or self.steps >= self.refresh_by):
            self.refresh_by = next_time
            for action in range(len(self.varies)):
                for index in range(self.stale.take(action)):
                    if index & 1023 == 1023:
                        check_interrupt()
                    node = self.stale.nodes[action, index]
                    if self.shaken[action] or self.noisy or not planner.sweeps.known[node, action]:
                        self._tell(planner, node, action)
                self.shaken[action] = False
            self.stale.waiting = False

    @compiled
    def _tell(self, planner: FactorPlanner, node: int, action: int) -> None:
        network, candidates, awaited = self.network, self.candidates, self.awaited[node, action]
        if awaited >= 0 and candidates.speaks[awaited]:
            self.credit -= 1
            if not network.totals[network.row(awaited, self.nodes.codes[node])]:
                return
        candidates.short_of_samples = -1
        reward, weight = self._predict(node, action)
        self.awaited[node, action] = candidates.short_of_samples
        if np.isnan(reward):
            planner.sweeps.forget(node, action)
        else:
            planner.describe(node, action, reward, weight)

    @compiled
    def _predict(self, node: int, action: int) -> tuple[float, float]:
        """The reward (NaN for an unknown pair), and the discount times the chance to go on."""
        network, count, needed = self.network, self.network.n_variables, float(self.known_after)
        if self.nodes.told_payoff:
            reward = self.nodes.rewards[node, action]
            if self.nodes.ends[node, action]:
                return reward, 0.0
        elif self._knows(action, count + 1, node, needed):
            reward = self.candidates.estimate(action, network.chosen[action, -1], node)[0]
        else:
            return np.nan, 0.0
        if not self._knows(action, count, node, needed):
            return np.nan, 0.0
        weight = self.candidates.estimate(action, network.chosen[action, count], node)[0]
        if weight > 0:
            # Where few steps go on, few are seen, and little depends on them.
            needed = max(1.0, needed * min(weight / self.gamma, 1.0) - 1e-6)
            for group in range(count):
                is_group = network.groups[action, group] == group
                if is_group and not self._knows(action, group, node, needed):
                    return np.nan, 0.0
        return reward, weight

    @compiled
    def _knows(self, action: int, factor: int, node: int, needed: float) -> bool:
        self.credit -= self.candidates.n_speakers[action, factor]
        if self.adaptive and self._in_doubt(action, factor):
            # Repeating the pairs of a row with two results settles the doubt.
            network = self.network
            head = network.heads[
                network.row(network.chosen[action, factor], self.nodes.codes[node])
            ]
            mixed = head < 0 or network.following[head] >= 0
            if mixed and self.tries[node, action] < KNOWN_WITH_NOISE:
                return False
        return self.candidates.knows(action, factor, node, needed)

"""A deterministic model that carries one try over to the states with the same key."""

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import Compiled, compiled
from structrl.core.spaces import Space

UNKNOWN = -1
EXPECTED, NEW, SURPRISE, CONTRADICTION = range(4)
_UNTRIED, _MISLEADING = -1, -2


class EffectModel(Compiled):
    """The first try under a key is its example: elsewhere the action is expected to pay the same,
    and to set the same variables to the same values. A key that once misleads is dropped.
    """

    keys: Indices  # (S, A), like the next four
    next_states: Indices  # UNKNOWN until the pair itself is tried
    rewards: Floats
    discounts: Floats
    ends: Flags
    examples: Ints  # (keys,)
    codes: Indices  # (S, variables)
    # A state is found by a checksum of its variables, which is easy to amend for one of them.
    weights: Ints
    checksums: Ints
    sorted_checksums: Ints
    order: Ints

    def __init__(self, states: Space, keys: Indices) -> None:
        self.keys, self.examples = keys, np.full(int(keys.max()) + 1, _UNTRIED)
        self.next_states = np.full(keys.shape, UNKNOWN, np.int32)
        self.rewards, self.discounts = np.zeros(keys.shape), np.zeros(keys.shape)
        self.ends = np.zeros(keys.shape, bool)
        whole = np.arange(len(states), dtype=np.int32)[:, None]
        self.codes = states.codes if states.variables else whole
        self.weights = np.random.default_rng(0).integers(1, 2**62, size=self.codes.shape[1:])
        self.checksums = self.codes @ self.weights
        self.order = np.argsort(self.checksums)
        self.sorted_checksums = self.checksums[self.order]

    @compiled
    def predict(self, state: int, action: int) -> tuple[int, float, float, bool]:
        """The next state (or UNKNOWN), the reward, the discount and whether the episode ends."""
        example, reached = state, self.next_states[state, action]
        if reached == UNKNOWN:
            example = self.examples[self.keys[state, action]]
            if example < 0:
                return UNKNOWN, 0.0, 0.0, False
            reached = self._imagine(state, example, self.next_states[example, action])
        ends = self.ends[example, action]
        reached = state if ends and reached == UNKNOWN else reached
        return int(reached), self.rewards[example, action], self.discounts[example, action], ends

    @compiled
    def _imagine(self, state: int, before: int, after: int) -> int:
        codes, checksum = self.codes, self.checksums[state]
        for variable in range(len(self.weights)):
            if codes[before, variable] != codes[after, variable]:
                checksum += (codes[after, variable] - codes[state, variable]) * self.weights[
                    variable
                ]
        place = min(np.searchsorted(self.sorted_checksums, checksum), len(self.order) - 1)
        return int(self.order[place]) if self.sorted_checksums[place] == checksum else UNKNOWN

    @compiled
    def learn(
        self, state: int, action: int, next_state: int, reward: float, discount: float, ends: bool
    ) -> int:
        """Record a step, and say how it compares with the prediction."""
        reached, paid, discounted, ended = self.predict(state, action)
        same_reward = abs(paid - reward) <= 1e-9 * abs(reward)
        right = (
            same_reward
            and ended == ends
            and (ends or (reached, discounted) == (next_state, discount))
        )
        if self.next_states[state, action] != UNKNOWN:
            return EXPECTED if right else CONTRADICTION
        self.next_states[state, action], self.rewards[state, action] = next_state, reward
        self.discounts[state, action], self.ends[state, action] = discount, ends
        key = self.keys[state, action]
        if self.examples[key] == _UNTRIED:
            self.examples[key] = state
        if reached == UNKNOWN:
            return NEW
        if not right:
            self.examples[key] = _MISLEADING
        return EXPECTED if right else SURPRISE

    def counts(self, action: int) -> list[int]:
        """How many keys the action has, how many were tried and how many misled."""
        examples = self.examples[np.unique(self.keys[:, action])]
        return [
            len(examples),
            int((examples != _UNTRIED).sum()),
            int((examples == _MISLEADING).sum()),
        ]

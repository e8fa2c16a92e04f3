"""A finite problem as a sparse table."""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.compiling import compiled
from structrl.core.errors import StructRLError
from structrl.core.spaces import Space

PROBABILITY_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Model:
    """The outcomes of pair (s, a) lie at `offsets[p]:offsets[p + 1]`, where p = s·A + a.

    A pair without outcomes is an action that the state lacks; a state without actions is worth 0,
    and every outcome that reaches it has `terminated` set. Making a model checks it.
    """

    states: Space
    actions: Space
    offsets: Ints  # (S·A + 1,)
    next_states: Indices  # (outcomes,), like the next three
    probabilities: Floats
    rewards: Floats
    terminated: Flags
    start_states: Indices  # (starts,), like the next
    start_probabilities: Floats
    durations: Floats | None = None  # (outcomes,), or None where every step lasts 1
    exponential: Flags | None = None  # whether the duration is the mean of an exponential one
    reward_rates: Floats | None = None

    def __post_init__(self) -> None:
        outcomes = len(self.next_states)
        columns = (self.probabilities, self.terminated, *self._timing)
        if len(self.offsets) != self.n_states * self.n_actions + 1 or any(
            column is not None and len(column) != outcomes for column in columns
        ):
            raise StructRLError("The model's arrays differ in length.")
        self._check_outcomes()
        self._check_rewards()
        self._check_timing()
        self._check_starts()

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def _timing(self) -> tuple[Floats | None, Flags | None, Floats | None]:
        return self.durations, self.exponential, self.reward_rates

    @cached_property
    def available(self) -> Flags:
        """(S, A): whether the state has the action."""
        return (self.offsets[1:] > self.offsets[:-1]).reshape(self.n_states, self.n_actions)

    @cached_property
    def has_action(self) -> Flags:
        """(S,): whether the state has any action."""
        return np.diff(self.offsets[:: self.n_actions]) > 0

    @cached_property
    def cumulative(self) -> Floats:
        """Running totals of `probabilities` within each pair."""
        return _running_totals(self.offsets, self.probabilities)

    @cached_property
    def can_end(self) -> bool:
        return bool(self.terminated.any())

    @cached_property
    def deterministic(self) -> bool:
        timed_at_random = self.exponential is not None and self.exponential.any()
        return not timed_at_random and bool(np.diff(self.offsets).max() <= 1)

    def discounts(self, gamma: float) -> Floats:
        """For each outcome, the expectation of γ^duration; 0 where it terminates."""
        return np.where(self.terminated, 0.0, self._time_discounts(gamma))

    def outcome_rewards(self, gamma: float) -> Floats:
        """For each outcome, its reward and what its reward rate is expected to add."""
        if self.reward_rates is None or gamma == 0.0:
            return self.rewards
        if gamma == 1.0:
            time = 1.0 if self.durations is None else self.durations
        else:
            time = (self._time_discounts(gamma) - 1.0) / np.log(gamma)
        return self.rewards + self.reward_rates * time

    def pair_rewards(self, gamma: float) -> Floats:
        """(S, A): the mean of `outcome_rewards`; −inf for a missing action. Not to be changed."""
        means = _means(self.offsets, self.probabilities, self.outcome_rewards(gamma))
        return means.reshape(self.n_states, self.n_actions)

    def expected(self, per_outcome: Floats) -> Floats:
        """(S, A): the mean of a quantity over each pair's outcomes; 0 for a missing action."""
        means = _weighted_sums(self.offsets, self.probabilities, per_outcome)
        return means.reshape(self.n_states, self.n_actions)

    def _time_discounts(self, gamma: float) -> Floats | float:
        if self.durations is None or gamma == 0.0:
            return gamma
        fixed: Floats = gamma**self.durations
        if self.exponential is None:
            return fixed
        return np.where(self.exponential, 1.0 / (1.0 - self.durations * np.log(gamma)), fixed)

    def pair_label(self, pair: int) -> str:
        state, action = divmod(int(pair), self.n_actions)
        return f"action {self.actions.label(action)} in state {self.states.label(state)}"

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two models with the same labels and numbers."""
        digest = hashlib.sha256(f"{self.states.signature} {self.actions.signature}".encode())
        for field in fields(self):
            if isinstance(array := getattr(self, field.name), np.ndarray):
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    def _check_outcomes(self) -> None:
        if self.offsets[0] != 0 or self.offsets[-1] != len(self.next_states):
            raise StructRLError("The model's offsets must run from 0 to the number of outcomes.")
        fault, pair, value = _first_fault(
            self.offsets,
            self.next_states,
            self.probabilities,
            self.terminated,
            self.has_action,
        )
        if fault:
            raise StructRLError(_FAULTS[fault].format(pair=self.pair_label(pair), value=value))

    def _check_rewards(self) -> None:
        if len(self.rewards) != len(self.next_states):
            raise StructRLError("The model's arrays differ in length.")
        finite = np.isfinite(self.rewards)
        if not finite.all():
            outcome = int(finite.argmin())
            raise self._not_finite(self._pair_of(outcome), self.rewards[outcome])

    def _not_finite(self, pair: int, reward: float) -> StructRLError:
        return StructRLError(
            f"The reward of {self.pair_label(pair)} is {reward:g}; it must be finite."
        )

    def _pair_of(self, outcome: int) -> int:
        return int(np.searchsorted(self.offsets, outcome, "right")) - 1

    def _check_timing(self) -> None:
        for name, column in (("duration", self.durations), ("reward rate", self.reward_rates)):
            if column is None:
                continue
            wrong = ~np.isfinite(column) | ((column <= 0) & (name == "duration"))
            if wrong.any():
                outcome = int(wrong.argmax())
                pair = self.pair_label(self._pair_of(outcome))
                raise StructRLError(f"The {name} of {pair} cannot be {column[outcome]}.")

    def _check_starts(self) -> None:
        starts, chances = self.start_states, self.start_probabilities
        if len(starts) != len(chances) or ((starts < 0) | (starts >= self.n_states)).any():
            raise StructRLError(f"Starts must be states from 0 to {self.n_states - 1}.")
        sums_to_one = abs(chances.sum() - 1.0) <= PROBABILITY_TOLERANCE
        if len(starts) and not (sums_to_one and chances.min() >= 0):
            raise StructRLError(
                f"The starts' probabilities must be 0 or more and sum to 1, not {chances.sum():g}."
            )
        stuck = starts[~self.has_action[starts]]
        if len(stuck):
            raise StructRLError(f"The start {self.states.label(stuck[0])} has no action.")


class PairRewardModel(Model):
    """Also takes `rewards` as (S, A), and spells them out by outcome only if that is asked for."""

    def __post_init__(self) -> None:
        by_pair = vars(self).pop("rewards") if self.rewards.ndim == 2 else None
        vars(self)["_by_pair"] = by_pair
        super().__post_init__()

    @cached_property
    def rewards(self) -> Floats:
        return np.repeat(vars(self)["_by_pair"].ravel(), np.diff(self.offsets))

    def pair_rewards(self, gamma: float) -> Floats:
        if vars(self)["_by_pair"] is None or self.reward_rates is not None:
            return super().pair_rewards(gamma)
        by_pair: Floats = vars(self)["_by_pair"]
        return by_pair if self.available.all() else np.where(self.available, by_pair, -np.inf)

    def _check_rewards(self) -> None:
        by_pair = vars(self)["_by_pair"]
        if by_pair is None:
            super()._check_rewards()
        elif (wrong := self.available & ~np.isfinite(by_pair)).any():
            raise self._not_finite(wrong.argmax(), by_pair.flat[wrong.argmax()])


_FAULTS = {
    1: "The outcomes of {pair} end before they begin.",
    2: "An outcome of {pair} leads to state number {value:.0f}, which does not exist.",
    3: "An outcome of {pair} has the probability {value:g}.",
    4: "An outcome of {pair} leads to a state with no action, but does not terminate.",
    5: "The probabilities of {pair} sum to {value:.9g}, not to 1.",
}


@compiled
def _first_fault(
    offsets: Ints,
    next_states: Indices,
    probabilities: Floats,
    terminated: Flags,
    has_action: Flags,
) -> tuple[int, int, float]:
    any_stuck = not has_action.all()
    for pair in range(len(offsets) - 1):
        first, end = offsets[pair], offsets[pair + 1]
        if not 0 <= first <= end <= len(next_states):
            return 1, pair, 0.0
        total = 0.0
        for outcome in range(np.uint64(first), np.uint64(end)):
            if not 0 <= next_states[outcome] < len(has_action):
                return 2, pair, float(next_states[outcome])
            if not probabilities[outcome] >= 0.0:
                return 3, pair, probabilities[outcome]
            if any_stuck and not terminated[outcome] and not has_action[next_states[outcome]]:
                return 4, pair, 0.0
            total += probabilities[outcome]
        if end > first and not abs(total - 1.0) <= PROBABILITY_TOLERANCE:
            return 5, pair, total
    return 0, 0, 0.0


@compiled
def _running_totals(offsets: Ints, probabilities: Floats) -> Floats:
    totals = probabilities.copy()
    for pair in range(len(offsets) - 1):
        for outcome in range(offsets[pair] + 1, offsets[pair + 1]):
            totals[outcome] += totals[outcome - 1]
    return totals


@compiled
def _weighted_sums(offsets: Ints, probabilities: Floats, values: Floats) -> Floats:
    sums = np.zeros(len(offsets) - 1)
    for pair in range(len(sums)):
        for outcome in range(offsets[pair], offsets[pair + 1]):
            sums[pair] += probabilities[outcome] * values[outcome]
    return sums


@compiled
def _means(offsets: Ints, probabilities: Floats, values: Floats) -> Floats:
    """A value that all of a pair's outcomes share stays exact."""
    means = np.empty(len(offsets) - 1)
    for pair in range(len(means)):
        first, end = offsets[pair], offsets[pair + 1]
        usual = values[first] if end > first else -np.inf
        shared, mean = True, 0.0
        for outcome in range(np.uint64(first), np.uint64(end)):
            shared &= values[outcome] == usual
            mean += probabilities[outcome] * values[outcome]
        means[pair] = usual if shared else mean
    return means

"""Stepping through a domain, on numbered states and actions."""

from typing import TYPE_CHECKING, Any

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled, inlined, uncompiled
from structrl.core.errors import StructRLError, number
from structrl.core.model import Model
from structrl.core.outcome import Exponential, Outcome, discounted_time
from structrl.core.prefetch import prefetch
from structrl.core.rng import Rng, derive_seed
from structrl.core.spaces import Space

if TYPE_CHECKING:
    from structrl.core.domain import Domain

CACHED_OUTCOMES = 200_000  # about what a processor's caches hold

# next state, reward, terminated, truncated by the world itself, duration
Step = tuple[int, float, bool, bool, float]


class Simulator(Compiled):
    """Where an episode stands. The loop keeps these fields, and applies the time limit.

    A subclass compiles both `start` and `step`, or neither. Its snapshot holds only what changes.
    """

    state: int
    episode_length: int  # 0 between episodes
    episode_return: float
    step_limit: int  # 0 for none

    def __init__(self, step_limit: int) -> None:
        self.state, self.episode_length, self.episode_return = 0, 0, 0.0
        self.step_limit = step_limit

    def start(self) -> int:
        """Begin an episode, and return its first state."""
        raise NotImplementedError

    def step(self, state: int, action: int) -> Step:
        raise NotImplementedError

    def resume(self) -> None:
        """Called before each stretch of steps, in case the world was moved in between."""

    def pause(self) -> None:
        """Called after each stretch of steps."""

    def snapshot(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("state", "episode_length", "episode_return")}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.state, self.episode_length = snapshot["state"], snapshot["episode_length"]
        self.episode_return = snapshot["episode_return"]


class DrawingSimulator(Simulator):
    """A simulator whose only other state is its generator."""

    rng: Rng

    def __init__(self, step_limit: int, seed: int) -> None:
        super().__init__(step_limit)
        self.rng = Rng(seed, "world")

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"rng": self.rng.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.rng.restore(snapshot["rng"])


class TableSimulator(DrawingSimulator):
    n_actions: int
    gamma: float
    one_outcome_each: bool
    large: bool
    offsets: Ints
    cumulative: Floats
    next_states: Indices
    rewards: Floats
    terminated: Flags
    start_states: Indices
    start_cumulative: Floats
    timed: bool
    durations: Floats
    exponential: Flags
    reward_rates: Floats

    def __init__(self, model: Model, step_limit: int, seed: int, gamma: float) -> None:
        super().__init__(step_limit, seed)
        self.n_actions, self.gamma = model.n_actions, gamma
        self.offsets, self.cumulative = model.offsets, model.cumulative
        self.next_states, self.rewards = model.next_states, model.rewards
        self.terminated = model.terminated
        self.large = len(model.rewards) > CACHED_OUTCOMES
        self.one_outcome_each = model.deterministic and len(model.rewards) == model.available.size
        self.start_states = model.start_states
        self.start_cumulative = model.start_probabilities.cumsum()
        self.timed = model.durations is not None or model.reward_rates is not None
        size = len(model.rewards) if self.timed else 0
        self.durations = np.ones(size) if model.durations is None else model.durations
        self.exponential = np.zeros(size, bool) if model.exponential is None else model.exponential
        self.reward_rates = np.zeros(size) if model.reward_rates is None else model.reward_rates

    @compiled
    def start(self) -> int:
        position = self.rng.from_cumulative(self.start_cumulative, 0, len(self.start_states))
        return int(self.start_states[position])

    @inlined
    def step(self, state: int, action: int) -> Step:
        # Unsigned positions spare the test for a negative index on the loop's critical path.
        pair = outcome = np.uint64(state * self.n_actions + action)
        missing = not 0 <= action < self.n_actions
        if not (self.one_outcome_each or missing):
            first, end = self.offsets[pair], self.offsets[pair + np.uint64(1)]
            missing = first == end
            outcome = np.uint64(self.rng.from_cumulative(self.cumulative, first, end))
        if missing:
            raise StructRLError("The agent chose an action that its state does not have.")
        reward, duration = self.rewards[outcome], 1.0
        if self.timed:
            duration = self.durations[outcome]
            if self.exponential[outcome]:
                duration = self.rng.exponential(duration)
            reward += self.reward_rates[outcome] * discounted_time(self.gamma, duration)
        next_state = np.int64(np.uint32(self.next_states[outcome]))
        if self.large:
            self._fetch_outcomes(next_state)
        return next_state, reward, self.terminated[outcome], False, duration  # type: ignore[return-value]

    @inlined
    def _fetch_outcomes(self, state: Any) -> None:
        """Wait for the state's outcomes while the agent waits for its values, and not after."""
        pair = state * self.n_actions
        first, last = self.offsets[pair], self.offsets[pair + self.n_actions] - 1
        for position in (first, last):
            prefetch(self.cumulative, position)
            prefetch(self.next_states, position)
            prefetch(self.rewards, position)
        prefetch(self.terminated, first)


def realise(outcome: Outcome, gamma: float, rng: np.random.Generator) -> tuple[float, float]:
    """The checked reward and duration of one occurrence of `outcome`."""
    duration = outcome.duration
    if isinstance(duration, Exponential):
        duration = rng.exponential(duration.mean)
    duration = number("A duration", duration, 0.0, above=True)
    earned = outcome.reward_rate * uncompiled(discounted_time)(gamma, duration)
    return number("A reward", outcome.reward + earned), duration


class SampledSimulator(Simulator):
    """Asks the domain's own Python code for each step."""

    def __init__(
        self, domain: "Domain", states: Space, choices: Choices, seed: int, gamma: float
    ) -> None:
        super().__init__(domain.step_limit)
        self.domain, self.states, self.choices, self.gamma = domain, states, choices, gamma
        self.generator = np.random.default_rng(derive_seed(seed, "world"))

    def _enter(self, state: Any) -> tuple[int, bool]:
        index, actions = self.states.index(state), self.domain.available_indices(state)
        self.choices.limit(index, actions)
        return index, not actions

    def start(self) -> int:
        index, stuck = self._enter(self.domain.sample_start(self.generator))
        if stuck:
            raise StructRLError(f"The start {self.states.label(index)} has no action.")
        return index

    def step(self, state: int, action: int) -> Step:
        chosen = self.domain.action_space[action]
        outcome = Outcome(*self.domain.sample(self.states[state], chosen, self.generator))
        try:
            reward, duration = realise(outcome, self.gamma, self.generator)
            if outcome.terminated:
                return self.states.index(outcome.next_state), reward, True, False, duration
            index, stuck = self._enter(outcome.next_state)
        except StructRLError as error:
            where = f"After action {chosen} in state {self.states.label(state)}"
            raise StructRLError(f"{where}: {error}") from error
        return index, reward, stuck, False, duration

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"generator": self.generator.bit_generator.state}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.generator.bit_generator.state = snapshot["generator"]

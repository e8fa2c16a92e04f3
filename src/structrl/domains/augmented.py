"""The MDP in which the running option is part of the state."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structrl.core.choices import Choices
from structrl.core.domain import Domain
from structrl.core.errors import number, whole
from structrl.core.limits import check_size
from structrl.core.model import Model
from structrl.core.outcome import Outcome
from structrl.core.rng import Rng
from structrl.core.simulators import Simulator, Step
from structrl.core.spaces import OpenSpace, ProductSpace, Space, Variable
from structrl.core.tabulate import start_distribution


class WithOption(NamedTuple):
    state: Any
    option: int  # 0 while none runs


class OptionAction(NamedTuple):
    action: Any
    option: int  # from 1


class Augmented(Domain):
    """States are (s, w) and actions (a, o), with any option o where w = 0 and o = w elsewhere.

    The world moves and pays as in `base`. Then w′ is 0 with probability `termination`, and else o.
    Every action stays available, so V*(s, w) is the V*(s) of `base`.
    """

    def __init__(self, base: Domain, options: int = 2, termination: float = 0.5) -> None:
        self.base, self.count = base, whole("options", options, 1, 1000)
        self.termination = number("termination", termination, 0.0, 1.0)
        self.name = f"{base.name} with {self.count} options that stop with {self.termination:g}"
        self.gamma, self.max_steps = base.gamma, base.max_steps
        self.max_reward, self.best_return = base.max_reward, base.best_return
        self.probes = [WithOption(probe, 0) for probe in base.probes]
        numbers = range(1, self.count + 1)
        self.actions = [OptionAction(action, o) for action in base.action_space for o in numbers]

    @cached_property
    def state_space(self) -> Space:
        states = self.base.state_space
        if not states.finite:
            return OpenSpace()
        check_size(self.name, len(states) * (self.count + 1), len(self.actions))
        running = Variable("option", tuple(range(self.count + 1)))
        return ProductSpace([Variable("state", tuple(states)), running], WithOption._make)

    def states(self) -> Space | None:
        return self.state_space if self.state_space.finite else None

    def starts(self) -> Mapping[Any, float]:
        return {WithOption(s, 0): p for s, p in start_distribution(self.base.starts()).items()}

    def sample_start(self, rng: np.random.Generator) -> WithOption:
        return WithOption(self.base.sample_start(rng), 0)

    def available(self, state: Any) -> Iterable[OptionAction]:
        own = self.paired(self.base.available_indices(state[0]), state[1])
        return [self.actions[index] for index in own]

    def paired(self, actions: Iterable[int], running: int) -> list[int]:
        """The numbers of the pairs that these actions make with the options that may be taken."""
        options = [running - 1] if running else range(self.count)
        return [action * self.count + option for action in actions for option in options]

    def outcomes(self, state: Any, action: Any) -> Iterator[Outcome]:
        for flat in (Outcome(*each) for each in self.base.outcomes(state[0], action[0])):
            for running, coin in ((0, self.termination), (action[1], 1 - self.termination)):
                if coin:
                    reached = WithOption(flat.next_state, running)
                    yield flat._replace(probability=flat.probability * coin, next_state=reached)

    def sample(self, state: Any, action: Any, rng: np.random.Generator) -> Outcome:
        outcome = Outcome(*self.base.sample(state[0], action[0], rng))
        running = 0 if rng.random() < self.termination else action[1]
        return outcome._replace(next_state=WithOption(outcome.next_state, running))

    def picture(self, state: Any) -> str | None:
        drawn = self.base.picture(state[0])
        return drawn and f"{drawn}\noption {state[1] or 'none'}"

    def why_no_table(self) -> str:
        return self.base.why_no_table()

    @cached_property
    def model(self) -> Model | None:
        flat = self.base.model
        if flat is None:
            return None
        states, width = self.state_space, self.count + 1
        coins = np.array([self.termination, 1 - self.termination])
        sides = np.flatnonzero(coins)  # 0 where the option stops, and 1 where it goes on
        running, option = np.ogrid[:width, 1:width]
        allowed = (running == 0) | (running == option)
        sizes = len(sides) * np.diff(flat.offsets).reshape(-1, 1, flat.n_actions, 1)
        counts = (sizes * allowed[:, None, :]).ravel()  # by s, w, a and o
        offsets, pair = np.append(0, counts.cumsum()), np.arange(len(counts)).repeat(counts)
        place, side = np.divmod(np.arange(len(pair)) - offsets[pair], len(sides))
        s, _, a, o = np.unravel_index(pair, (flat.n_states, width, flat.n_actions, self.count))
        outcome = flat.offsets[s * flat.n_actions + a] + place
        timing = flat.durations, flat.exponential, flat.reward_rates
        return Model(
            states,
            self.action_space,
            offsets,
            (flat.next_states[outcome] * width + sides[side] * (o + 1)).astype(np.int32),
            flat.probabilities[outcome] * coins[sides[side]],
            flat.rewards[outcome],
            flat.terminated[outcome],
            flat.start_states * np.int32(width),
            flat.start_probabilities,
            *(None if column is None else column[outcome] for column in timing),
        )

    def simulator(self, states: Space, choices: Choices, seed: int, gamma: float) -> Simulator:
        if self.model is None:
            return _AugmentedSimulator(self, states, choices, seed, gamma)
        return super().simulator(states, choices, seed, gamma)


class _AugmentedSimulator(Simulator):
    """Wraps the simulator of a base without a table, which may be a live environment."""

    def __init__(
        self, domain: Augmented, states: Space, choices: Choices, seed: int, gamma: float
    ) -> None:
        base = domain.base
        self.domain, self.states, self.choices = domain, states, choices
        self.flat_states = base.state_space if states.finite else OpenSpace()
        self.flat_choices, self.coin = Choices(len(base.action_space)), Rng(seed, "termination")
        self.inner = base.simulator(self.flat_states, self.flat_choices, seed, gamma)
        super().__init__(self.inner.step_limit)

    def _enter(self, flat: int, running: int) -> int:
        self.inner.state = flat
        index = self.states.index(WithOption(self.flat_states[flat], running))
        own = [a for a in range(self.flat_choices.count) if self.flat_choices.has(flat, a)]
        self.choices.limit(index, self.domain.paired(own, running))
        return index

    def start(self) -> int:
        return self._enter(self.inner.start(), 0)

    def step(self, state: int, action: int) -> Step:
        flat_action, option = divmod(action, self.domain.count)
        reached, *rest = self.inner.step(self.inner.state, flat_action)
        running = 0 if self.coin.uniform() < self.domain.termination else option + 1
        reward, terminated, truncated, duration = rest
        return self._enter(reached, running), reward, bool(terminated), bool(truncated), duration

    def resume(self) -> None:
        self.inner.episode_length = self.episode_length
        self.inner.resume()
        if not self.inner.episode_length:
            self.episode_length, self.episode_return = 0, 0.0

    def snapshot(self) -> dict[str, Any]:
        seen = [] if self.flat_states.finite else list(self.flat_states)
        own = {"inner": self.inner.snapshot(), "coin": self.coin.snapshot(), "seen": seen}
        return super().snapshot() | own

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        if isinstance(self.flat_states, OpenSpace):
            self.flat_states.renumber(snapshot["seen"])
        self.inner.restore(snapshot["inner"])
        self.coin.restore(snapshot["coin"])

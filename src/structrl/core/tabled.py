"""Domains that are given as a table."""

from collections.abc import Iterable, Mapping
from typing import Any

from structrl.core.domain import Domain
from structrl.core.model import Model
from structrl.core.outcome import Exponential, Outcome
from structrl.core.spaces import Space


class TabledDomain(Domain):
    """A domain whose plain-Python view is read from its table, for tables built with arrays."""

    model: Model

    def __init__(self, model: Model) -> None:
        self.model = model
        self.action_space = model.actions
        self.actions = tuple(model.actions)

    def states(self) -> Space:
        return self.model.states

    def starts(self) -> Mapping[Any, float]:
        model = self.model
        states = map(model.states.__getitem__, model.start_states.tolist())
        return dict(zip(states, model.start_probabilities.tolist(), strict=True))

    def available(self, state: Any) -> Iterable[Any]:
        row = self.model.available[self.model.states.index(state)]
        return [action for action, exists in zip(self.actions, row, strict=True) if exists]

    def outcomes(self, state: Any, action: Any) -> list[Outcome]:
        model = self.model
        pair = model.states.index(state) * model.n_actions + model.actions.index(action)
        return [self._outcome(i) for i in range(model.offsets[pair], model.offsets[pair + 1])]

    def _outcome(self, position: int) -> Outcome:
        model = self.model
        duration = 1.0 if model.durations is None else float(model.durations[position])
        at_random = model.exponential is not None and model.exponential[position]
        return Outcome(
            float(model.probabilities[position]),
            model.states[int(model.next_states[position])],
            float(model.rewards[position]),
            bool(model.terminated[position]),
            Exponential(duration) if at_random else duration,
            0.0 if model.reward_rates is None else float(model.reward_rates[position]),
        )

"""A decision problem, described once."""

import copy
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from structrl.core.changes import imprint
from structrl.core.choices import Choices
from structrl.core.errors import StructRLError, UnsuitableError, number, whole
from structrl.core.model import PROBABILITY_TOLERANCE, Model
from structrl.core.outcome import Outcome
from structrl.core.simulators import SampledSimulator, Simulator, TableSimulator
from structrl.core.spaces import ListedSpace, OpenSpace, Space, label_of
from structrl.core.tabulate import (
    bounded,
    in_fixed_order,
    merged_outcomes,
    start_distribution,
    tabulate,
)

DEFAULT_GAMMA = 0.99


class Domain:
    """Subclass it with `actions`, `starts` and `outcomes`; the rest is optional.

    States and actions are any hashable values. The fields of a NamedTuple, tuple or frozen
    dataclass are the state's variables. Further knowledge comes from methods named after its kind
    (`parents`, `objects`, `tasks`, `options`). The table is built once, and again if you change
    a public attribute; an agent that was made before keeps the domain as it was tabled.
    """

    actions: Sequence[Any] = ()
    gamma: float | None = None
    max_steps: int | None = None  # a time limit, which truncates the episode
    max_reward: float | None = None  # default: the table's largest
    best_return: float | None = None  # no state is worth more with γ = 1
    probes: Sequence[Any] = ()  # the starts on which the leaderboard judges a policy
    enumerable = True  # False: too many states for a table, so they are numbered as they appear
    spec: str | None = None  # what `make_domain` built it from

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for method in ("starts", "states", "outcomes", "available"):
            if not callable(getattr(cls, method)):
                raise StructRLError(f"{cls.__name__}.{method} must be a method, made with def.")

    def starts(self) -> Iterable[Any] | Mapping[Any, float]:
        """Equally likely first states, or a mapping from each to its probability."""
        return ()

    def outcomes(self, state: Any, action: Any) -> Iterable[Outcome] | Iterable[tuple[Any, ...]]:
        """Everything that can follow `action` in `state`."""
        raise UnsuitableError(f"{self.name} does not define outcomes(state, action).")

    def states(self) -> Iterable[Any] | None:
        """Every state. By default, those that the starts can reach."""
        return None

    def available(self, state: Any) -> Iterable[Any] | None:
        """The actions that `state` has. By default, all."""
        return None

    def picture(self, state: Any) -> str | None:
        """The state drawn in text."""
        return None

    def sample(self, state: Any, action: Any, rng: np.random.Generator) -> Outcome:
        """One outcome. A domain that can only be sampled defines this in place of `outcomes`."""
        merged = merged_outcomes(self, state, action)
        total = sum(merged.values())
        if not abs(total - 1.0) <= PROBABILITY_TOLERANCE:
            raise StructRLError(
                f"The probabilities of action {action} in state {label_of(state)} sum to "
                f"{total:.9g}, not to 1."
            )
        result = _draw(merged, rng)
        return Outcome(merged[result], *result)

    def sample_start(self, rng: np.random.Generator) -> Any:
        if not self._start_distribution:
            raise UnsuitableError(f"{self.name} has no starts, so no episode can begin.")
        return _draw(self._start_distribution, rng)

    # The views that the library reads.

    @property
    def name(self) -> str:
        return vars(self).get("name") or self.spec or type(self).__name__

    @name.setter
    def name(self, name: str) -> None:
        vars(self)["name"] = name

    @cached_property
    def model(self) -> Model | None:
        """The table, or None where there can be none. Only solvers and simulators read it."""
        cls = type(self)
        only_sampled = cls.outcomes is Domain.outcomes and cls.sample is not Domain.sample
        if only_sampled or not self.enumerable:
            return None
        model = tabulate(self)
        self._versions.append((self._settings(), None))
        return model

    def caveats(self) -> list[str]:
        """What was assumed or left out in making this domain. Each result on it repeats them."""
        return []

    def as_it_stands(self) -> Self:
        """This domain or, if an attribute has changed since it was tabled, an untabled copy."""
        if not vars(self).get("_versions"):
            return self
        settings = self._settings()
        for known, version in self._versions:
            if known == settings:
                return self if version is None else version
        fresh = copy.copy(self)
        for name in _views(type(self)) | {"spec"} | ({"name"} if self.name == self.spec else set()):
            vars(fresh).pop(name, None)
        self._versions[1:] = [(settings, fresh)]
        return fresh

    @cached_property
    def _versions(self) -> list[tuple[dict[str, Any], Self | None]]:
        """The settings that the table was built with, then the latest copy with its own."""
        return []

    def _settings(self) -> dict[str, Any]:
        derived = _views(type(self)) | {"name", "spec"}
        return imprint({k: v for k, v in vars(self).items() if k[0] != "_" and k not in derived})

    def require_model(self, purpose: str) -> Model:
        if self.model is None:
            raise UnsuitableError(f"{purpose} needs a table, and {self.why_no_table()}.")
        return self.model

    def why_no_table(self) -> str:
        reason = "can only be sampled" if self.enumerable else "has too many states to list"
        return f"{self.name} {reason}"

    @cached_property
    def action_space(self) -> Space:
        if isinstance(self.actions, Space):
            return self.actions
        if not isinstance(self.actions, Iterable) or not (actions := in_fixed_order(self.actions)):
            raise StructRLError(f"{self.name} needs `actions`, a list with at least one action.")
        return ListedSpace(actions, "action")

    @cached_property
    def state_space(self) -> Space:
        """Not finite where the states cannot be listed; each agent then numbers its own."""
        if self.model is not None:
            return self.model.states
        states = self.states() if self.enumerable else None
        if states is None:
            return OpenSpace()
        return states if isinstance(states, Space) else bounded(self.name, states, "state")

    @property
    def can_end(self) -> bool:
        """Whether an episode may terminate. Without a table, assume so."""
        return self.model is None or self.model.can_end

    @property
    def step_limit(self) -> int:
        """`max_steps`, checked; 0 for none."""
        return 0 if self.max_steps is None else whole("max_steps", self.max_steps, 1)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two domains with the same table or, without one, the same name and spaces."""
        identity = self._identity() if self.model is None else self.model.fingerprint
        return hashlib.sha256(f"{identity} {self.step_limit}".encode()).hexdigest()[:24]

    def _identity(self) -> str:
        return f"{self.name} {self.state_space.signature} {self.action_space.signature}"

    def checked_gamma(self, gamma: float | None = None) -> float:
        """`gamma`, else the domain's, else 0.99."""
        chosen = next(each for each in (gamma, self.gamma, DEFAULT_GAMMA) if each is not None)
        return number("gamma", chosen, 0.0, 1.0)

    def available_indices(self, state: Any) -> Sequence[int]:
        available = self.available(state)
        if available is None:
            return range(len(self.action_space))
        return sorted({self.action_space.index(action) for action in available})

    def simulator(self, states: Space, choices: Choices, seed: int, gamma: float) -> Simulator:
        """A fresh simulator for an agent with this numbering of states."""
        if self.model is None:
            return SampledSimulator(self, states, choices, seed, gamma)
        if not len(self.model.start_states):
            raise UnsuitableError(f"{self.name} has no starts, so no episode can begin.")
        return TableSimulator(self.model, self.step_limit, seed, gamma)

    @cached_property
    def _start_distribution(self) -> dict[Any, float]:
        return start_distribution(self.starts())


def _views(cls: Any) -> frozenset[str]:
    members = (member for base in cls.__mro__ for member in vars(base).items())
    return frozenset(name for name, value in members if isinstance(value, cached_property))


def _draw(distribution: dict[Any, float], rng: np.random.Generator) -> Any:
    remaining = rng.random() if len(distribution) > 1 else 0.0
    for item, probability in distribution.items():  # noqa: B007
        remaining -= probability
        if remaining < 0:
            break
    return item

"""Options: ways of acting that last (Sutton, Precup and Singh, 1999)."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from structrl.core.arrays import Flags
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number
from structrl.core.knowledge import require
from structrl.core.model import PROBABILITY_TOLERANCE
from structrl.core.spaces import Space, label_of

STATE_SETS = (set, frozenset, list)


class Option:
    """Where it may start, what it does and how likely it is to stop.

    `policy` is a function of the state, or a mapping. It gives an action, another option, a mapping
    of these to their probabilities, or None where the option has nothing to do and so stops.
    `termination` is a probability, a function that gives one, or the set of states where it stops.
    `initiation` is a predicate or a set of states; by default, wherever it need not stop, and
    everywhere if `termination` is a number.
    """

    steps: tuple[Any, ...] = ()  # the fixed sequence, if it is one

    def __init__(self, name: str, policy: Any, termination: Any, initiation: Any = None) -> None:
        if not isinstance(name, str) or not name:
            raise StructRLError(f"An option's first argument is its name, not {name!r}.")
        self.name = name
        if not (callable(policy) or isinstance(policy, Mapping)):
            raise StructRLError(f"The policy of option {name!r} must be a function or a mapping.")
        if not (callable(termination) or isinstance(termination, STATE_SETS)):
            termination = number(f"The termination of option {name!r}", termination, 0.0, 1.0)
        if not (initiation is None or callable(initiation) or isinstance(initiation, STATE_SETS)):
            raise StructRLError(f"The initiation of option {name!r} must be a predicate or a set.")
        self.policy = policy
        self.termination, self.initiation = _frozen(termination), _frozen(initiation)

    def __repr__(self) -> str:
        return f"Option({self.name!r})"

    @staticmethod
    def primitive(action: Any, name: str | None = None) -> "Option":
        """One action, as an option that lasts one step."""
        return Option(name or f"{label_of(action)} once", lambda state: action, 1.0)

    @staticmethod
    def sequence(steps: Iterable[Any], name: str | None = None, initiation: Any = None) -> "Option":
        """A macro-action: these actions or options in turn, until one of them is not available."""
        steps = tuple(steps)
        if not steps:
            raise StructRLError("A sequence needs at least one step.")
        labels = (step.name if isinstance(step, Option) else label_of(step) for step in steps)
        option = Option(name or f"[{', '.join(labels)}]", lambda state: steps[0], 1.0, initiation)
        option.steps = steps
        return option

    @staticmethod
    def from_arrays(
        domain: Domain, name: str, *, policy: Any, termination: Any, initiation: Any = None
    ) -> "ArrayOption":
        """From one entry per state, in the order of `domain.state_space`.

        `policy` holds an action's number (−1 for none), or a row of probabilities.
        """
        states = require(domain, "states", "An option made from arrays")
        return ArrayOption(name, states, domain.action_space, policy, termination, initiation)

    def can_start(self, state: Any) -> bool:
        if self.initiation is None:
            return isinstance(self.termination, float) or self.stop_chance(state) < 1
        where = self.initiation
        return bool(where(state) if callable(where) else state in where)

    def stop_chance(self, state: Any) -> float:
        """β(state)."""
        rule = self.termination
        if isinstance(rule, float):
            return rule
        chance = rule(state) if callable(rule) else state in rule
        if isinstance(chance, bool | np.bool_):
            return float(chance)
        return number(f"The termination of option {self.name!r} in {label_of(state)}", chance, 0, 1)

    def choices(self, state: Any) -> dict[Any, float]:
        """The probability of each action or option that it may take in `state`."""
        chosen = self.policy.get(state) if isinstance(self.policy, Mapping) else self.policy(state)
        return as_chances(chosen, f"option {self.name!r}", state)


class ArrayOption(Option):
    """An option that costs no Python call per state. `Option.from_arrays` makes one."""

    def __init__(
        self,
        name: str,
        states: Space,
        actions: Space,
        policy: Any,
        termination: Any,
        initiation: Any = None,
    ) -> None:
        super().__init__(name, {}, 1.0)
        self.states, self.actions = states, actions
        self.termination = self._per_state("termination", termination, float)
        if not ((self.termination >= 0) & (self.termination <= 1)).all():
            raise StructRLError(f"The termination of option {name!r} must lie in [0, 1].")
        if initiation is None:
            initiation = (self.termination < 1) | (np.ndim(termination) == 0)
        self.initiation = self._per_state("initiation", initiation, bool)
        self.policy = self._checked_policy(np.array(policy))

    def _per_state(self, what: str, entries: Any, kind: type) -> Any:
        if np.shape(entries) not in ((), (len(self.states),)):
            raise StructRLError(
                f"The {what} of option {self.name!r} needs one entry for each of "
                f"{len(self.states):,} states, not the shape {np.shape(entries)}."
            )
        return np.full(len(self.states), entries, kind)

    def _checked_policy(self, policy: Any) -> Any:
        n_states, n_actions = len(self.states), len(self.actions)
        if policy.shape == (n_states,) and policy.dtype.kind in "iu":
            valid = ((policy >= -1) & (policy < n_actions)).all()
        elif policy.shape == (n_states, n_actions) and policy.dtype.kind in "biuf":
            policy = policy.astype(float)
            totals = policy.sum(axis=1)
            valid = policy.min() >= 0 and (abs(totals[totals != 0] - 1) <= 1e-6).all()
        else:
            valid = False
        if not valid:
            raise StructRLError(
                f"The policy of option {self.name!r} needs, for each of {n_states:,} states, a "
                f"number from -1 to {n_actions - 1}, or {n_actions} probabilities that sum to 1."
            )
        return policy

    def can_start(self, state: Any) -> bool:
        return bool(self.initiation[self.states.index(state)])

    def stop_chance(self, state: Any) -> float:
        return float(self.termination[self.states.index(state)])

    def choices(self, state: Any) -> dict[Any, float]:
        entry = self.policy[self.states.index(state)]
        if self.policy.ndim == 1:
            return {self.actions[entry]: 1.0} if entry >= 0 else {}
        return {self.actions[action]: float(entry[action]) for action in entry.nonzero()[0]}


def _frozen(rule: Any) -> Any:
    return frozenset(rule) if isinstance(rule, STATE_SETS) else rule


def as_chances(chosen: Any, chooser: str, state: Any) -> dict[Any, float]:
    """What a policy gave in `state`, as checked probabilities above 0."""
    if not isinstance(chosen, Mapping):
        try:
            return {} if chosen is None else {chosen: 1.0}
        except TypeError:
            raise StructRLError(
                f"In {label_of(state)}, {chooser} gave {chosen!r}. Give one choice, or a mapping "
                "from choices to their probabilities."
            ) from None
    where = f"{chooser} in {label_of(state)}"
    chances = {key: number(f"A probability of {where}", p, 0.0, 1.0) for key, p in chosen.items()}
    if abs((total := sum(chances.values())) - 1) > PROBABILITY_TOLERANCE:
        raise StructRLError(f"The probabilities of {where} sum to {total:.9g}, not to 1.")
    return {key: chance for key, chance in chances.items() if chance > 0}


def checked_options(options: Any) -> list[Option]:
    listed = [options] if isinstance(options, Option) else options
    if isinstance(listed, Iterable) and not isinstance(listed, str):
        listed = list(listed)
        if all(isinstance(each, Option) for each in listed):
            return listed
    raise StructRLError(f"options must be a list of Option, not {options!r}.")


def state_flags(states: Space, which: Any) -> Flags:
    """One flag per state, from a predicate, a set or list of states, flags, or a single state."""
    if isinstance(which, np.ndarray) and which.dtype == bool and which.shape == (len(states),):
        return which
    if callable(which):
        return np.fromiter((bool(which(state)) for state in states), bool, len(states))
    flags = np.zeros(len(states), bool)
    members = which if isinstance(which, STATE_SETS) else [which]
    flags[[states.index(state) for state in members]] = True
    return flags

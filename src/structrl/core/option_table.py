"""Options, evaluated once into arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.knowledge import require
from structrl.core.limits import check_size
from structrl.core.once import once_per_domain
from structrl.core.options import ArrayOption, Option, checked_options
from structrl.core.spaces import label_of


@dataclass(frozen=True, eq=False)
class OptionTable:
    """The first options are the actions, and each later one comes after all that it takes.

    What option o takes in state s lies at `offsets[p]:offsets[p + 1]`, where p = s·O + o. An action
    takes itself. The steps of a sequence lie at `step_offsets[o]:step_offsets[o + 1]`.
    """

    names: list[str]
    n_actions: int
    offered: Flags  # (O,): given by the user, and not only taken by another option
    initiation: Flags  # (S, O), like the next
    termination: Floats
    offsets: Ints
    taken: Indices
    chances: Floats
    step_offsets: Ints
    steps: Indices

    @property
    def choosers(self) -> Ints:
        """For each entry of `taken`, its s·O + o."""
        return np.repeat(np.arange(self.initiation.size), np.diff(self.offsets))

    @property
    def markov(self) -> Flags:
        """(O,): whether the state alone decides the option's next action and its end."""
        markov: Flags = np.diff(self.step_offsets) == 0
        markov[self.choosers[self.taken >= self.n_actions] % len(self.names)] = False
        return markov


def option_table(domain: Domain, options: Any = None, user: str = "This") -> OptionTable:
    """The table of `options`, or of the domain's own, which is made once and then shared."""
    if options is not None:
        return _Builder(domain, user).build(checked_options(options))
    return once_per_domain(
        domain, "options", lambda: option_table(domain, require(domain, "options", user), user)
    )


class _Builder:
    def __init__(self, domain: Domain, user: str) -> None:
        self.domain, self.actions = domain, domain.action_space
        self.states = require(domain, "states", user)
        self.names = list(map(label_of, self.actions))
        self.numbers: dict[Option, int] = {}
        self.open: list[Option] = []
        everywhere, ones = np.arange(len(self.states)), np.ones(len(self.states))
        self.initiation, self.termination = [ones > 0] * len(self.names), [ones] * len(self.names)
        self.entries = [(everywhere, np.full(len(ones), a), ones) for a in range(len(self.names))]
        self.steps: list[list[int]] = [[] for _ in self.names]

    def build(self, options: list[Option]) -> OptionTable:
        check_size(self.domain.name, len(self.states), len(self.actions) + len(options))
        given = [self._number(option) for option in options]
        count = len(self.names)
        pairs = np.concatenate(
            [states * count + o for o, (states, _, _) in enumerate(self.entries)]
        )
        order = np.argsort(pairs, kind="stable")
        return OptionTable(
            self.names,
            len(self.actions),
            np.isin(np.arange(count), given),
            np.column_stack(self.initiation),
            np.column_stack(self.termination),
            _offsets(np.bincount(pairs, minlength=len(self.states) * count)),
            np.concatenate([taken for _, taken, _ in self.entries]).astype(np.int32)[order],
            np.concatenate([chances for _, _, chances in self.entries])[order],
            _offsets([len(steps) for steps in self.steps]),
            np.array([step for steps in self.steps for step in steps], np.int32),
        )

    def _number(self, option: Option) -> int:
        if option in self.numbers:
            return self.numbers[option]
        if any(option.name == each.name for each in self.open):
            cycle = " → ".join(each.name for each in (*self.open, option))
            raise StructRLError(f"Option {option.name!r} takes itself: {cycle}.")
        self.open.append(option)
        read = self._read_arrays if isinstance(option, ArrayOption) else self._ask_each_state
        initiation, termination, entries = read(option)
        steps = [self._taken(option, step) for step in option.steps]
        self.open.pop()
        if option.name in self.names:
            raise StructRLError(f"Two options or actions have the name {option.name!r}.")
        self.numbers[option] = len(self.names)
        self.names.append(option.name)
        self.initiation.append(initiation)
        self.termination.append(termination)
        self.entries.append(entries)
        self.steps.append(steps)
        return self.numbers[option]

    def _taken(self, option: Option, choice: Any) -> int:
        if isinstance(choice, Option):
            return self._number(choice)
        try:
            return self.actions.index(choice)
        except StructRLError as error:
            raise StructRLError(f"In option {option.name!r}: {error}") from None

    def _read_arrays(self, option: Any) -> tuple[Any, Any, Any]:
        for ours, theirs in ((self.states, option.states), (self.actions, option.actions)):
            if ours is not theirs and ours.signature != theirs.signature:
                raise StructRLError(
                    f"Option {option.name!r} was made for other {ours.kind}s than those of "
                    f"{self.domain.name}."
                )
        if option.policy.ndim == 1:
            states = np.flatnonzero(option.policy >= 0)
            entries = states, option.policy[states], np.ones(len(states))
        else:
            states, actions = np.nonzero(option.policy)
            entries = states, actions, option.policy[states, actions]
        return option.initiation, option.termination, entries

    def _ask_each_state(self, option: Option) -> tuple[Any, Any, Any]:
        for members in (option.initiation, option.termination):
            for state in sorted(members, key=label_of) if isinstance(members, frozenset) else ():
                self.states.index(state)  # A mistyped state would otherwise just never match.
        initiation, termination, rows = [], [], []
        for index, state in enumerate(self.states):
            initiation.append(option.can_start(state))
            termination.append(option.stop_chance(state))
            if initiation[-1] or termination[-1] < 1:
                chances = option.choices(state).items()
                rows += [(index, self._taken(option, choice), p) for choice, p in chances]
        states, taken, weights = np.array(rows, float).reshape(-1, 3).T
        return initiation, termination, (states.astype(np.int64), taken, weights)


def _offsets(counts: Iterable[int]) -> Ints:
    return np.concatenate([[0], np.cumsum(np.asarray(counts))]).astype(np.int64)

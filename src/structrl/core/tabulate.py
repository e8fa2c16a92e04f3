"""Building a domain's table by following its outcomes from the starts."""

import sys
from array import array
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from structrl.core.errors import StructRLError, TooLargeError
from structrl.core.limits import DEFAULT_MAX_STATES, check_size, max_states
from structrl.core.model import Model
from structrl.core.outcome import Exponential, Outcome
from structrl.core.spaces import ListedSpace, Space, fields_of, label_of

if TYPE_CHECKING:
    from structrl.core.domain import Domain

_DIVE_AFTER = 50_000
_STATES_PER_BYTE = 50  # A state may grow by 100 kB under the usual limit on states.


def start_distribution(starts: Iterable[Any] | Mapping[Any, float]) -> dict[Any, float]:
    """Starts with their probabilities: as given in a mapping, else all equally likely."""
    if isinstance(starts, Mapping):
        return {state: chance for state, chance in starts.items() if chance != 0}
    if isinstance(starts, str) or hasattr(starts, "_fields") or not isinstance(starts, Iterable):
        raise StructRLError(f"starts() must give a collection of states, such as [{starts!r}].")
    states = bounded("The collection of starts", starts, "start")
    return {state: 1 / len(states) for state in states}


def in_fixed_order(items: Iterable[Any]) -> list[Any]:
    """A set's own order changes from process to process, and the results would with it."""
    return sorted(items, key=label_of) if isinstance(items, set | frozenset) else list(items)


def merged_outcomes(domain: "Domain", state: Any, action: Any) -> dict[tuple[Any, ...], float]:
    """Each distinct (next_state, reward, terminated, duration, rate) with its probability."""
    merged: dict[tuple[Any, ...], float] = {}
    outcomes: Any = domain.outcomes(state, action)
    if isinstance(outcomes, Outcome) or not hasattr(outcomes or (), "__iter__"):
        outcomes = [outcomes]
    elif isinstance(outcomes, set | frozenset):
        outcomes = in_fixed_order(outcomes)
    for given in outcomes or ():
        try:
            outcome = given if type(given) is Outcome else Outcome(*given)
            if outcome[0] > 0:
                result = outcome[1:]
                merged[result] = merged.get(result, 0.0) + outcome[0]
            elif outcome[0] != 0:
                raise TypeError(f"its probability is {outcome[0]}")
        except TypeError as error:
            raise StructRLError(
                f"{given!r}, an outcome of action {action} in state {label_of(state)}, is not a "
                f"valid (probability, next_state, reward, terminated): {error}."
            ) from error
    if not merged:
        raise StructRLError(f"Action {action} in state {label_of(state)} has no outcome.")
    return merged


def tabulate(domain: "Domain") -> Model:
    """The table over `domain.states()`, or else over the states that the starts can reach."""
    listed, actions = domain.states(), domain.action_space
    if listed is not None:
        listed = listed if isinstance(listed, Space) else bounded(domain.name, listed, "state")
        check_size(domain.name, len(listed), len(actions))
    starts = start_distribution(domain.starts())
    states = ListedSpace(starts) if listed is None else listed
    rows = (_Reachable if listed is None else _Rows)(domain, states)
    rows.fill()
    if not len(states):
        raise StructRLError(f"{domain.name} has no states: define starts() or states().")

    order = np.argsort(rows.pairs, kind="stable")
    counts = np.bincount(rows.pairs, minlength=len(states) * len(actions))
    next_states = np.asarray(rows.next_states, np.int32)[order]
    stuck = counts.reshape(len(states), -1).sum(axis=1) == 0
    durations, rates = np.asarray(rows.durations)[order], np.asarray(rows.rates)[order]
    exponential = np.asarray(rows.exponential, bool)[order]
    return Model(
        states,
        actions,
        offsets=np.concatenate([[0], counts.cumsum()]),
        next_states=next_states,
        probabilities=np.asarray(rows.probabilities)[order],
        rewards=np.asarray(rows.rewards)[order],
        terminated=np.asarray(rows.terminated, bool)[order] | stuck[next_states],
        start_states=np.array([states.index(start) for start in starts], np.int32),
        start_probabilities=np.array(list(starts.values()), float),
        durations=durations if (durations != 1).any() or exponential.any() else None,
        exponential=exponential if exponential.any() else None,
        reward_rates=rates if rates.any() else None,
    )


def bounded(owner: str, states: Iterable[Any], kind: str) -> ListedSpace:
    sized = states if isinstance(states, Collection) else list(islice(states, max_states() + 1))
    check_size(owner, len(sized))
    return ListedSpace(in_fixed_order(sized), kind)


class _Rows:
    """The outcomes of every listed state, as columns."""

    def __init__(self, domain: "Domain", states: Any) -> None:
        self.domain, self.states = domain, states
        self.actions = list(domain.action_space)
        self.pairs, self.next_states = array("q"), array("i")
        self.probabilities, self.rewards = array("d"), array("d")
        self.durations, self.rates = array("d"), array("d")
        self.terminated, self.exponential = array("b"), array("b")

    def fill(self) -> None:
        for index, state in enumerate(self.states):
            self.expand(index, state)

    def number(self, state: Any, terminated: bool) -> int:
        return int(self.states.index(state))

    def expand(self, index: int, state: Any) -> None:
        for code in self.domain.available_indices(state):
            action = self.actions[code]
            for outcome, probability in merged_outcomes(self.domain, state, action).items():
                next_state, reward, terminated, duration, rate = outcome
                at_random = type(duration) is Exponential
                try:
                    self.next_states.append(self.number(next_state, terminated))
                    self.rewards.append(reward)
                    self.durations.append(duration.mean if at_random else duration)
                    self.rates.append(rate)
                except TooLargeError:
                    raise
                except (TypeError, StructRLError) as error:
                    raise StructRLError(
                        f"An outcome of action {action} in state {label_of(state)} is wrong: "
                        f"{error}"
                    ) from error
                self.pairs.append(index * len(self.actions) + code)
                self.probabilities.append(probability)
                self.terminated.append(bool(terminated))
                self.exponential.append(at_random)


class _Reachable(_Rows):
    """Numbers states as they are reached. One that only ends episodes is not asked for outcomes."""

    def fill(self) -> None:
        self.waiting = list(range(len(self.states)))
        self.entered = set(self.waiting)
        self.first_bytes = _bytes_of(self.states.items[:1])
        for done, index in enumerate(self.waiting):
            if done == _DIVE_AFTER:
                self.dive(self.states[self.waiting[-1]])
            if done % 1024 == 0:
                self.check_growth(self.states[index])
                check_size(self.domain.name, len(self.states), len(self.actions))
            self.expand(index, self.states[index])
        check_size(self.domain.name, len(self.states), len(self.actions))

    def number(self, state: Any, terminated: bool) -> int:
        index: int = self.states.positions.setdefault(state, len(self.states.items))
        if index == len(self.states.items):
            self.states.items.append(state)
        if not terminated and index not in self.entered:
            self.entered.add(index)
            self.waiting.append(index)
        return index

    def check_growth(self, state: Any) -> None:
        """A state that holds an endless list would fill the memory long before the limit."""
        size = _bytes_of(state)
        if size > 10 * self.first_bytes + max(max_states(), DEFAULT_MAX_STATES) // _STATES_PER_BYTE:
            raise TooLargeError(
                f"The states of {self.domain.name} keep growing: one takes {size:,} bytes. Bound "
                "them, or raise the limit with the environment variable STRUCTRL_MAX_STATES."
            )

    def dive(self, state: Any) -> None:
        """Follow one path of new states: it finds a runaway counter sooner than the table would."""
        # Hashes spare the memory and the garbage collector, but a freed object's own is used again.
        by_identity: Any = object.__hash__
        mark = (lambda each: each) if type(state).__hash__ is by_identity else hash
        path, known = {mark(state)}, self.states.positions
        outcomes, limit = self.domain.outcomes, max_states()
        last = self.actions[0]
        while len(path) <= limit:
            if len(path) % 1024 == 0:
                self.check_growth(state)
            available = self.domain.available(state)
            for action in (last, *self.actions) if available is None else available:
                given = outcomes(state, action)
                for outcome in [given] if isinstance(given, Outcome) else given:
                    goes_on = outcome[0] > 0 and not (len(outcome) > 3 and outcome[3])
                    if (
                        goes_on
                        and (seen := mark(outcome[1])) not in path
                        and outcome[1] not in known
                    ):
                        break
                else:
                    continue
                state, last = outcome[1], action
                path.add(seen)
                break
            else:
                return
        check_size(self.domain.name, len(path))


def _bytes_of(state: Any) -> int:
    parts, known = [state], set[int]()
    for part in parts:
        inside = part if isinstance(part, tuple | list | frozenset) else fields_of(part).values()
        new = {id(each): each for each in inside if id(each) not in known}
        known.update(new)
        parts += new.values()
    return sum(map(sys.getsizeof, parts))

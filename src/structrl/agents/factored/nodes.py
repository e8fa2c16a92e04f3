"""The combinations of the variables' values, over which the factored agents plan."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number
from structrl.core.once import once_per_domain
from structrl.core.spaces import ListedSpace, Space, Variable, label_of
from structrl.planning.optimistic import SweepPlanner


class Nodes(Compiled):
    """Every combination is a node, so the list of states does not show which can be reached."""

    of_state: Ints
    codes: Indices  # (nodes, inputs): the variables, then the sensors
    state_choices: Choices
    choices: Choices  # by node
    told_payoff: bool
    rewards: Floats  # (nodes, actions) if told, like the next; NaN where there is no such pair
    ends: Flags

    def __init__(self, states: Space, choices: Choices) -> None:
        self.inputs = list(states.variables)
        shape = tuple(len(variable.values) for variable in self.inputs)
        self.of_state = np.ravel_multi_index(tuple(states.codes.T), shape).astype(np.int64)
        self.codes = np.indices(shape, np.int32).reshape(len(shape), -1).T.copy()
        self.state_choices, self.choices = choices, Choices(choices.count)
        rows = self.choices.rows = np.ones((math.prod(shape), choices.count), bool)
        own = choices.rows
        rows[self.of_state[: len(own)]] = own | ~own.any(axis=1, keepdims=True)
        self.told_payoff = False
        self.rewards, self.ends = np.zeros((0, 0)), np.zeros((0, 0), bool)

    def sense(self, states: Space, sensors: Mapping[str, Callable[[Any], Any]]) -> None:
        """Add derived inputs. A combination that is no state gets each one's first value."""
        columns = np.zeros((len(self.codes), len(sensors)), np.int32)
        for column, (name, sensor) in enumerate(sensors.items()):
            values, columns[self.of_state, column] = readings(states, name, sensor)
            self.inputs.append(Variable(name, values))
        self.codes = np.hstack([self.codes, columns])

    def tell_payoff(self, domain: Domain, payoff: Callable[..., Any]) -> None:
        table = functools.partial(self._tabled, domain.state_space, domain.action_space, payoff)
        self.told_payoff, (self.rewards, self.ends) = (
            True,
            once_per_domain(domain, "node_payoff", table),
        )

    def _tabled(
        self, states: Space, actions: Space, payoff: Callable[..., Any]
    ) -> tuple[Floats, Flags]:
        rewards = np.full((len(self.codes), len(actions)), np.nan)
        ends, own = np.zeros(rewards.shape, bool), self.state_choices.rows
        listed = list(enumerate(actions))
        for index, (node, state) in enumerate(zip(self.of_state.tolist(), states, strict=True)):
            for code, action in listed:
                if index >= len(own) or own[index, code]:
                    rewards[node, code], ends[node, code] = checked_payoff(payoff, state, action)
        return rewards, ends

    @inlined
    def locate(self, sweeps: SweepPlanner, state: int) -> int:
        """The state's node, which from now on has the actions that the state has."""
        node, own = self.of_state[state], self.state_choices.rows
        if state < len(own):
            changed, any_action = False, False
            for action in range(own.shape[1]):
                changed |= own[state, action] != self.choices.rows[node, action]
                any_action |= own[state, action]
            if changed and any_action:
                for action in range(own.shape[1]):
                    self.choices.rows[node, action] = own[state, action]
                sweeps.touch(node)
        return int(node)


def checked_sensors(sensors: Any) -> dict[str, Callable[[Any], Any]]:
    if not (isinstance(sensors, Mapping) and sensors and all(map(callable, sensors.values()))):
        raise StructRLError(f"sensors() must map names to functions of a state, not {sensors!r}.")
    return {str(name): sensor for name, sensor in sensors.items()}


def readings(
    states: Space, name: str, sensor: Callable[[Any], Any]
) -> tuple[tuple[Any, ...], list[int]]:
    """The sensor's values, and the position of each state's among them."""
    read = list(map(sensor, states))
    try:
        values = ListedSpace(dict.fromkeys(read))
    except TypeError as error:
        raise StructRLError(f"The sensor {name} must give hashable values: {error}.") from error
    return tuple(values), list(map(values.index, read))


def checked_payoff(payoff: Callable[..., Any], state: Any, action: Any) -> tuple[float, bool]:
    given = payoff(state, action)
    try:
        reward, ends = given
        return number("reward", reward), bool(ends)
    except (TypeError, ValueError):
        raise StructRLError(
            f"payoff({label_of(state)}, {label_of(action)}) must give a finite reward and whether "
            f"the episode ends, not {given!r}."
        ) from None

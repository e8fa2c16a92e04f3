"""Learning from a log, before acting."""

import ast
import contextlib
import dataclasses
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from structrl.agents.optimistic import OptimisticAgent
from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.compiling import Compiled, check_interrupt, compiled, uncompiled
from structrl.core.discrete import DiscreteAgent
from structrl.core.errors import StructRLError, UnsuitableError, whole
from structrl.core.spaces import Space, fields_of, label_of
from structrl.files.columns import SPELLINGS
from structrl.files.logs import LoggedSteps
from structrl.files.sheet import column_key
from structrl.files.transitions import as_text


@compiled
def _replay(
    agent: Any,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
    terminated: Flags,
    truncated: Flags,
    durations: Floats,
) -> None:
    for i in range(len(states)):
        if i & 63 == 0:
            check_interrupt()
        ends = terminated[i], truncated[i]
        agent.learn(states[i], actions[i], rewards[i], next_states[i], *ends, durations[i])


class _Absorbing(Compiled):
    """Learns without planning, which after each row would cost rows × states."""

    agent: OptimisticAgent

    def __init__(self, agent: OptimisticAgent) -> None:
        self.agent = agent

    @compiled
    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
        duration: float,
    ) -> None:
        self.agent.absorb(state, action, reward, next_state, terminated, truncated, duration)


def _replay_passes(agent: Any, columns: list[Any], passes: int) -> None:
    plans_later = type(agent).learn is OptimisticAgent.learn
    learner = _Absorbing(agent) if plans_later else agent
    for _ in range(passes):
        (_replay if agent.is_compiled else uncompiled(_replay))(learner, *columns)
    if plans_later:
        agent.catch_up()


def replay_log(agent: Any, log: LoggedSteps, passes: int = 1) -> None:
    """Let `agent` observe each row in order, `passes` times over."""
    if getattr(agent, "on_policy", False):
        raise UnsuitableError(
            f"{getattr(agent, 'title', type(agent).__name__)} learns only from actions that it "
            "chose itself, so it cannot learn from a log. Use an off-policy or model-based agent."
        )
    passes = whole("passes", passes, 1)
    if isinstance(agent, DiscreteAgent):
        example = (
            None if agent.states.finite else agent.origin.sample_start(np.random.default_rng(0))
        )
        states = _Matcher(agent.states, example).numbers(log.states, log.source)
        actions = _Matcher(agent.actions).numbers(log.actions, log.source)
        _check_available(agent, states[log.state], actions[log.action], log.source)
        agent.abandon_episode()
        agent.progress = None
        if type(agent).observe is DiscreteAgent.observe:
            _replay_passes(agent, _columns(log, states, actions), passes)
            return
        own: list[Iterable[Any]] = [
            map(agent.states.__getitem__, states),
            map(agent.actions.__getitem__, actions),
        ]
    else:
        own = [_own_values(agent, space, log.source) for space in (log.states, log.actions)]
    columns = _columns(log, *(np.fromiter(items, object) for items in own))
    for _ in range(passes):
        for *step, duration in zip(*(column.tolist() for column in columns), strict=True):
            agent.observe(*step, **({} if duration == 1.0 else {"duration": duration}))


def _own_values(agent: Any, logged: Space, source: str) -> Iterable[Any]:
    """The domain's own states or actions where it lists them, else the numbers that text spells."""
    if not hasattr(agent, "origin"):
        return logged
    with contextlib.suppress(UnsuitableError):
        space = getattr(agent.origin, f"{logged.kind}_space")
        if space.finite:
            return map(space.__getitem__, _Matcher(space).numbers(logged, source))
    return map(_literal, logged)


def _columns(log: LoggedSteps, states: Any, actions: Any) -> list[Any]:
    step = [states[log.state], actions[log.action], log.reward, states[log.next_state]]
    return [each[log.order] for each in (*step, log.terminated, log.truncated, log.duration)]


def _check_available(agent: DiscreteAgent, states: Ints, actions: Ints, source: str) -> None:
    if agent._own_actions is not None and (lacking := ~agent._own_actions[states, actions]).any():
        row = lacking.argmax()
        raise StructRLError(
            f"Step {row + 1} of {source} takes action {agent.actions.label(actions[row])} in state "
            f"{agent.states.label(states[row])}, which {agent.origin.name} does not allow."
        )


class _Matcher:
    """Finds the agent's own state or action for a log's label. An open space needs an `example`."""

    def __init__(self, space: Space, example: Any = None) -> None:
        self.space = space
        self.example = space[0] if space.finite else example
        self.keys = list(map(column_key, fields_of(self.example)))

    def numbers(self, logged: Space, source: str) -> Ints:
        if logged is self.space:
            return np.arange(len(logged))
        try:
            return np.fromiter(map(self._number, logged), np.int64)
        except StructRLError as error:
            raise StructRLError(f"{source} is not a log of this agent's domain. {error}") from error

    def _number(self, item: Any) -> int:
        if hasattr(item, "_fields"):
            named = dict(zip(map(column_key, item._fields), item, strict=True))
            for prefix in ("", *SPELLINGS["state"]):
                if {prefix + key for key in self.keys} == named.keys():
                    item = tuple(named[prefix + key] for key in self.keys)
        if not self.space.finite:
            return self.space.index(_like(self.example, item))
        try:
            index = self.space.index(_like(self.example, item))
            if as_text(item) in _spellings(self.space[index]):
                return index
        except StructRLError:
            pass
        index = self._by_text.get(as_text(item), -1)
        return index if index >= 0 else self.space.index(_like(self.example, item))

    @cached_property
    def _by_text(self) -> dict[Any, int]:
        return {text: i for i, item in enumerate(self.space) for text in _spellings(item)}


def _spellings(item: Any) -> tuple[Any, ...]:
    return label_of(item), as_text(tuple(fields_of(item).values()))


def _like(example: Any, item: Any) -> Any:
    """`item` with its text read as the kind of value that `example` is."""
    if isinstance(example, str):
        return item
    if isinstance(item, str):
        item = _literal(item)
    fields = fields_of(example)
    if not fields or not isinstance(item, tuple):
        return _checked_kind(example, item)
    if len(item) != len(fields):
        raise StructRLError(f"{label_of(item)} lacks the variables {', '.join(fields)}.")
    parts = list(map(_like, fields.values(), item))
    is_record = hasattr(example, "_fields") or dataclasses.is_dataclass(example)
    return type(example)(**dict(zip(fields, parts, strict=True))) if is_record else tuple(parts)


def _checked_kind(example: Any, item: Any) -> Any:
    if isinstance(item, str) and not isinstance(example, int | float | None):
        members = getattr(type(example), "__members__", {})
        found = [member for member in members.values() if item in (member.name, str(member))]
        if not found:
            raise StructRLError(f"{item!r} cannot be read as a {type(example).__name__}.")
        return found[0]
    return item


def _literal(item: Any) -> Any:
    if isinstance(item, tuple):
        return tuple(map(_literal, item))
    try:
        value = ast.literal_eval(item) if isinstance(item, str) else item
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return item
    return frozenset(value) if isinstance(value, set) else value

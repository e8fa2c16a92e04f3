"""Agents that work on numbered states and actions, compiled or not."""

import copy
from collections.abc import Iterable
from math import inf
from typing import Any, ClassVar

import numpy as np

from structrl.core.agent import Agent
from structrl.core.arrays import Floats, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, check_interrupt, compiled
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, flag
from structrl.core.explanation import Section, Table
from structrl.core.knowledge import knowledge_of
from structrl.core.limits import check_size
from structrl.core.policy import Policy
from structrl.core.progress import Progress
from structrl.core.rng import Rng
from structrl.core.spaces import OpenSpace, label_of

EXPLAINED_STATES = 50
MAPPED_STATES = 10_000


class DiscreteAgent(Agent, Compiled):
    """An algorithm is `choose`, `learn` and `action_values` (or `greedy`), on numbers.

    The same three methods serve the compiled loop, live environments and the user's own loop.
    """

    needs: ClassVar[tuple[str, ...]] = ("states",)

    gamma: float
    n_actions: int
    rng: Rng
    choices: Choices

    def __init__(self, domain: Domain, *, seed: int = 0, gamma: float | None = None) -> None:
        super().__init__(domain, seed=seed, gamma=gamma)
        self.actions = domain.action_space
        self.states = domain.state_space if domain.state_space.finite else OpenSpace()
        self.n_actions = len(self.actions)
        if "states" in self.needs:
            check_size(domain.name, len(self.states), self.n_actions)
        self.rng = Rng(self.seed, "agent")
        self._own_actions = None if domain.model is None else domain.model.available
        self.choices = Choices(self.n_actions, self._own_actions)
        self._limited: set[int] = set()
        self.progress: Progress | None = None

    # The algorithm.

    def choose(self, state: int) -> int:
        """The action to take, exploration included."""
        raise NotImplementedError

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
        raise NotImplementedError

    def action_values(self, state: int) -> Floats:
        raise UnsuitableError(f"{self.title} keeps no action values.")

    @compiled
    def greedy(self, state: int, rng: Rng) -> int:
        """The policy that is judged. It draws only from `rng`, and changes no later behaviour."""
        return self.choices.best(self.action_values(state), state, rng)

    def abandon_episode(self) -> None:
        """Drop whatever belongs to an episode that will not go on: traces, a running option."""

    def choices_changed(self, state: int) -> None:
        """Called after the actions that `state` has were changed."""

    # The user's side.

    def act(self, state: Any, available: Iterable[Any] | None = None) -> Any:
        index = self.states.index(state)
        if available is not None or self._limited:
            self._limit(index, available)
        if self._own_actions is not None and not self._own_actions[index, 0]:
            self._check_has_action(index)
        return self.actions[self.choose(index)]

    def observe(
        self,
        state: Any,
        action: Any,
        reward: float,
        next_state: Any,
        terminated: bool = False,
        truncated: bool = False,
        duration: float = 1.0,
    ) -> None:
        try:
            valid = -inf < reward < inf and 0 < duration < inf
            reward = float(reward)
        except (TypeError, ValueError, OverflowError):
            valid = False
        if not valid:
            raise StructRLError(
                f"Action {label_of(action)} in state {label_of(state)} needs a finite reward and "
                f"a positive duration, not reward {reward!r} and duration {duration!r}."
            )
        if not type(terminated) is type(truncated) is bool:
            terminated, truncated = flag("terminated", terminated), flag("truncated", truncated)
        index = self.states.index
        numbers = index(state), self.actions.index(action), reward, index(next_state)
        if self.progress is not None:
            self.progress = None
        self.learn(*numbers, terminated, truncated, duration)

    def q_values(self, state: Any) -> Floats:
        """One value per action, in the domain's order; −inf for an action that the state lacks."""
        index = self.states.index(state)
        values = np.array(self.action_values(index), float)
        if self._own_actions is not None:
            values[~self._own_actions[index]] = -inf
        return values

    def policy(self) -> Policy:
        rng = Rng(self.seed, "policy")
        if "states" in self.needs:
            table = np.empty(len(self.states), np.int64)
            _fill(table, self.judged(), rng)
            return Policy(self.states, self.actions, table)
        frozen = self.copy()
        chosen: dict[int, int] = {}

        def choose(state: int) -> int:
            if state not in chosen:
                chosen[state] = frozen.judged().greedy(state, rng)
            return chosen[state]

        return Policy(frozen.states, self.actions, choose)

    def sections(self) -> list[Section]:
        policy = self.policy()
        layout = knowledge_of(self.origin, "layout")  # Only for drawing, so it is not "told".
        if layout is not None and len(self.states) <= MAPPED_STATES:
            values = np.array([self.q_values(state).max() for state in self.states])
            return [layout.policy_map(policy.table(), values)]
        rows = [
            [self.states.label(index), label_of(policy(state)), float(self.q_values(state).max())]
            for index, state in zip(range(EXPLAINED_STATES), self.states, strict=False)
            if self._own_actions is None or self._own_actions[index].any()
        ]
        title = "Policy"
        if len(self.states) > EXPLAINED_STATES:
            title += f" (the first {EXPLAINED_STATES} of {len(self.states):,} states)"
        return [Table(title, ["state", "action", "value"], rows)]

    def copy(self) -> Any:
        """An independent agent in the same state, on the same domain."""
        shared = [self.origin, self.actions, self._own_actions, *self.knowledge.values()]
        shared += [self.states] if self.states.finite else []
        memo = {id(each): each for each in shared} | {id(self.progress): None}
        return copy.deepcopy(self, memo)

    # For the library.

    @property
    def is_compiled(self) -> bool:
        """Whether the loop around this agent can be compiled."""
        return all(hasattr(getattr(type(self), name), "dispatcher") for name in ("choose", "learn"))

    def check_knowledge(self, domain: Domain) -> None:
        """Refuse to train in another `domain`, of which what the agent was told is untrue."""

    def adopt_actions(self, domain: Domain) -> None:
        """Take over which actions each state has in `domain`: a moved goal frees the old one."""
        if domain.model is None or domain.model.available is self._own_actions:
            return
        self._own_actions = now = domain.model.available
        before = np.ones_like(now)
        before[: len(self.choices.rows)] = self.choices.rows[: len(now)]
        self.choices.rows = Choices(self.n_actions, now).rows
        self._limited.clear()
        for state in np.flatnonzero((before != now).any(axis=1)).tolist():
            self.choices_changed(state)

    def judged(self) -> Any:
        """An object with `greedy`: this one, unless the inherited `greedy` cannot be compiled."""
        cls = type(self)
        plain = cls.greedy is DiscreteAgent.greedy and not hasattr(cls.action_values, "dispatcher")
        return _PlainGreedy(self) if plain else self

    def snapshot(self) -> dict[str, Any]:
        progress = None if self.progress is None else self.progress.snapshot()
        seen = [] if self.states.finite else list(self.states)
        own = {"progress": progress, "limited": sorted(self._limited), "seen_states": seen}
        return super().snapshot() | own

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._limited = set(snapshot["limited"])
        if isinstance(self.states, OpenSpace):
            self.states.renumber(snapshot["seen_states"])
        self.progress = None if snapshot["progress"] is None else Progress(**snapshot["progress"])

    def _limit(self, state: int, available: Iterable[Any] | None) -> None:
        if available is None and state not in self._limited:
            return
        wanted = range(self.n_actions) if available is None else self.actions.numbers_of(available)
        own = self._own_actions
        actions = sorted({action for action in wanted if own is None or own[state, action]})
        if not actions:
            raise StructRLError(f"No action is available in state {self.states.label(state)}.")
        (self._limited.discard if available is None else self._limited.add)(state)
        if actions != [
            action for action in range(self.n_actions) if self.choices.has(state, action)
        ]:
            self.choices.limit(state, actions)
            self.choices_changed(state)

    def _check_has_action(self, state: int) -> None:
        if self._own_actions is not None and not self._own_actions[state].any():
            raise StructRLError(f"No action is available in state {self.states.label(state)}.")


class _PlainGreedy(Compiled):
    def __init__(self, agent: DiscreteAgent) -> None:
        self.agent = agent

    def greedy(self, state: int, rng: Rng) -> int:
        values = np.array(self.agent.action_values(state), float)
        return self.agent.choices.best(values, state, rng)


@compiled
def _fill(table: Ints, agent: DiscreteAgent, rng: Rng) -> None:
    for state in range(len(table)):
        check_interrupt()
        table[state] = agent.greedy(state, rng)

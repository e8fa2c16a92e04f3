"""Learned rules as a model that compiled search can step through."""

from typing import Any

import numpy as np

from structrl.agents.objects.memo import MISSING, Memo
from structrl.agents.objects.scenes import Scenes
from structrl.agents.objects.terms import Context
from structrl.core.arrays import Floats, Indices, Ints, grown
from structrl.core.compiling import Compiled, compiled
from structrl.core.objects import Layout
from structrl.core.spaces import Space
from structrl.planning.search import BARRED, UNKNOWN

MAX_OUTCOMES = 128
UNLIKELY = 0.5
_LOW, _ALWAYS = 2**32 - 1, 2**62
# Which predictions a step may have changed.
UNCHANGED, ONE_CONTEXT, ONE_ACTION, EVERYTHING = range(4)


class Imagination(Compiled):
    """Asks the rules once per context and action, and remembers the answer until they change.

    A subclass holds the rules. Its snapshot is plain data, free of the numbers of `scenes`.
    """

    scenes: Scenes
    of_state: Memo
    n_actions: int
    told_payoff: bool
    trusts_endings: bool  # whether a pair that is told to end the episode needs no prediction
    version: int
    versions: Ints  # by action
    discounts: Floats
    barred: Memo
    # Each memo holds the action's version in the high half, and the answer in the low half.
    forecasts: Memo
    known_payoffs: Memo
    levels: Memo
    plausibility: Memo  # by scene: the version in which it is not, or `_ALWAYS`
    answers: Floats  # (rows, 2): (reward, ending), or a count and then each (effect, chance)
    reward: float
    ending: float
    hope: float
    discount: float
    successors: Indices
    chances: Floats

    def __init__(
        self,
        scenes: Scenes,
        states: Space,
        told_payoff: bool,
        discounts: Floats,
        trusts_endings: bool,
    ) -> None:
        self.scenes, self.states = scenes, states
        self.of_state = scenes.of_state if states.finite else Memo()
        self.n_actions, self.discounts = len(discounts), discounts
        self.told_payoff, self.trusts_endings = told_payoff, trusts_endings
        self.version, self.versions = 0, np.zeros(len(discounts), np.int64)
        self.barred, self.forecasts, self.known_payoffs = Memo(), Memo(), Memo()
        self.levels, self.plausibility = Memo(), Memo()
        self.answers, self._n_rows = np.zeros((64, 2)), 1  # Row 0 stands for "unknown".
        self._rows: dict[Any, int] = {}
        self.reward, self.ending, self.hope, self.discount = 0.0, 0.0, 0.0, 1.0
        self.successors, self.chances = np.zeros(MAX_OUTCOMES, np.int32), np.zeros(MAX_OUTCOMES)

    # The rules.

    def learn(
        self, scene: int, action: int, reward: float, next_scene: int, terminated: bool
    ) -> int:
        """Returns which predictions may have changed."""
        raise NotImplementedError

    def forecast(self, context: int, action: int) -> int:
        """The row that `keep` gave for the outcomes, or 0 if they are unknown."""
        raise NotImplementedError

    def payoff(self, context: Context, action: int, after: Context) -> tuple[float, float] | None:
        """The expected reward and the chance that the episode ends, or None if unknown."""
        raise NotImplementedError

    def tested(self, context: Context, action: int, after: Context, level: int) -> bool:
        """Whether the prediction stands at this level of doubt."""
        return True

    def plausible(self, layout: Layout) -> bool:
        """Whether a scene that an unlikely outcome leads to is worth following."""
        return True

    def lines(self) -> list[str]:
        raise NotImplementedError

    # Stepping through them.

    @compiled
    def locate(self, state: int) -> int:
        """The scene of the agent's state."""
        scene = self.of_state.get(state)
        if scene == MISSING:
            scene = self._describe(state)
            self.of_state.put(state, scene)
        return scene

    def _describe(self, state: int) -> int:
        return self.scenes.number(self.scenes.objects.scene(self.states[state]).layout)

    @compiled
    def forget(self, changed: int, scene: int, action: int) -> None:
        """Drop the answers that a step from `scene` has made stale."""
        self.version += 1
        if changed == ONE_CONTEXT:
            self.forecasts.put(self.scenes.context(scene) * self.n_actions + action, MISSING)
        for each in range(self.n_actions):
            self.versions[each] += changed == EVERYTHING or (
                changed == ONE_ACTION and each == action
            )

    @compiled
    def imagine(self, scene: int, action: int, level: int) -> int:
        scenes = self.scenes
        if self.barred.size and self.barred.get(scene * self.n_actions + action) > 0:
            return BARRED
        self.reward, self.ending, self.hope = 0.0, 0.0, 0.0
        self.discount = self.discounts[action]
        if self.told_payoff:
            self.reward, self.ending = scenes.rewards[scene, action], scenes.ends[scene, action]
            if self.ending and self.trusts_endings:
                return 0
        context = scenes.context(scene)
        key, stamp = context * self.n_actions + action, self.versions[action] << 32
        found = self.forecasts.get(key)
        if found < stamp:
            found = stamp | self.forecast(context, action)
            self.forecasts.put(key, found)
        first, count = found & _LOW, 0
        if first == 0:
            return UNKNOWN
        for row in range(first + 1, first + 1 + int(self.answers[first, 0])):
            after, chance = scenes.after(scene, int(self.answers[row, 0])), self.answers[row, 1]
            if after < 0:
                return UNKNOWN
            if chance < UNLIKELY and not self._is_plausible(after) and self._is_plausible(scene):
                self.hope += chance
                continue
            if self.told_payoff:
                if level and not self._tested(context, action, context, level):
                    return UNKNOWN
                chance *= 1.0 - self.ending
            else:
                chance *= self._goes_on(context, action, scenes.context(after), chance, level)
            if chance > 0:
                self.successors[count], self.chances[count] = after, chance
                count += 1
        return UNKNOWN if self.hope > 1.0 - 1e-9 else count

    @compiled
    def _goes_on(self, context: int, action: int, after: int, chance: float, level: int) -> float:
        """Add one outcome's learned payoff, and return the share of it that goes on."""
        key, stamp = (context * self.n_actions + action) << 24 | after, self.versions[action] << 32
        found = self.known_payoffs.get(key)
        if found < stamp:
            found = stamp | self._payoff(context, action, after)
            self.known_payoffs.put(key, found)
        row = found & _LOW
        if row == 0 or (level and not self._tested(context, action, after, level)):
            self.hope += chance
            return 0.0
        self.reward += chance * self.answers[row, 0]
        self.ending += chance * self.answers[row, 1]
        return float(1.0 - self.answers[row, 1])

    @compiled
    def _tested(self, context: int, action: int, after: int, level: int) -> bool:
        key, stamp = (context * self.n_actions + action) << 24 | after, self.versions[action] << 32
        if self.levels.get(key) >= stamp | level:
            return True
        if not self._ask_tested(context, action, after, level):
            return False
        self.levels.put(key, stamp | level)
        return True

    @compiled
    def _is_plausible(self, scene: int) -> bool:
        if self.plausibility.get(scene) < self.version:
            self.plausibility.put(scene, _ALWAYS if self._ask_plausible(scene) else self.version)
        return self.plausibility.get(scene) == _ALWAYS

    def _ask_plausible(self, scene: int) -> bool:
        return self.plausible(self.scenes.layouts.items[scene])

    def _payoff(self, context: int, action: int, after: int) -> int:
        contexts = self.scenes.contexts.items
        payoff = self.payoff(contexts[context], action, contexts[after])
        return 0 if payoff is None else self.keep((payoff,))

    def _ask_tested(self, context: int, action: int, after: int, level: int) -> bool:
        contexts = self.scenes.contexts.items
        return self.tested(contexts[context], action, contexts[after], level)

    def keep(self, rows: tuple[tuple[float, float], ...]) -> int:
        first = self._rows.setdefault(rows, self._n_rows)
        if first == self._n_rows:
            self._n_rows += len(rows)
            if self._n_rows > len(self.answers):
                self.answers = grown(self.answers, self._n_rows)
            self.answers[first : self._n_rows] = rows
        return first

"""The scenes that agents have seen or imagined, numbered, with what follows from their objects."""

from math import isfinite
from typing import Any

import numpy as np

from structrl.agents.objects.effects import (
    NOTHING_APPEARS,
    Change,
    JointEffect,
    changes_between,
    successor,
)
from structrl.agents.objects.memo import MISSING, Memo
from structrl.agents.objects.terms import Context, Terms
from structrl.core.arrays import Flags, Floats, Ints, grown
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.objects import Layout, Objects, Scene
from structrl.core.spaces import OpenSpace, Space

DISPUTED = -2  # the successor where rival explanations disagree
MAX_SCENES = 400_000
_KEPT_DOMAINS = 3


class Scenes(Compiled):
    """A cache of what the description alone implies, so agents on one domain share it.

    It holds nothing learned, and no result depends on the order of its numbers.
    """

    is_full: bool
    context_of: Ints  # by scene, like the next two
    rewards: Floats  # (scenes, actions), where the payoff is told
    ends: Flags
    successors: Memo
    of_state: Memo  # for a finite space of states

    def __init__(self, objects: Objects, actions: Space) -> None:
        self.objects, self.actions, self.terms = objects, list(actions), Terms(objects)
        self.layouts, self.contexts, self.effects = OpenSpace(), OpenSpace(), OpenSpace()
        self.effects.index(())
        self.context_of = np.zeros(0, np.int64)
        self.rewards, self.ends = np.zeros((0, len(actions))), np.zeros((0, len(actions)), bool)
        self.successors, self.of_state = Memo(), Memo()
        self._steps: dict[tuple[int, int, bool], tuple[Context, list[list[Change]], Context]] = {}
        self.is_full = False
        self.coverings: Any = None  # DOORmax's cache, which depends on these numbers

    def _check_size(self) -> None:
        if len(self.layouts.items) + len(self._steps) > MAX_SCENES:
            self.is_full = True

    def number(self, layout: Layout) -> int:
        scene = self.layouts.positions.get(layout)
        if scene is not None:
            return scene
        context = self.contexts.index(self.terms.context(layout))
        payoffs = self._payoffs(Scene(self.objects, layout))
        scene = self.layouts.index(layout)
        self._check_size()
        if scene == len(self.context_of):
            self.context_of = grown(self.context_of, scene + 1024)
            self.rewards = grown(self.rewards, len(self.context_of))
            self.ends = grown(self.ends, len(self.context_of))
        self.context_of[scene] = context
        if payoffs:
            self.rewards[scene], self.ends[scene] = zip(*payoffs, strict=True)
        return scene

    def _payoffs(self, scene: Scene) -> list[tuple[float, bool]]:
        payoff, payoffs = self.objects.payoff, []
        for action in self.actions if payoff else ():
            match given := payoff and payoff(scene, action):
                case (float() | int() | np.number() as reward, ends) if isfinite(reward):
                    payoffs.append((float(reward), bool(ends)))
                case _:
                    raise StructRLError(
                        f"The payoff of {action} must be (finite reward, ends), not {given!r}."
                    )
        return payoffs

    @inlined
    def context(self, scene: int) -> int:
        return int(self.context_of[scene])

    @compiled
    def after(self, scene: int, effect: int) -> int:
        if effect == 0:
            return scene
        found = self.successors.get(scene << 32 | effect)
        if found == MISSING:
            found = self._work_out(scene, effect)
            self.successors.put(scene << 32 | effect, found)
        return found

    def _work_out(self, scene: int, effect: int) -> int:
        joint: JointEffect = self.effects.items[effect]
        layout = successor(self.objects, self.layouts.items[scene], joint)
        return DISPUTED if layout is None else self.number(layout)

    def step(
        self, scene: int, next_scene: int, terminated: bool
    ) -> tuple[Context, list[list[Change]], Context]:
        """The context before, the changes, and the context after."""
        key = scene, next_scene, terminated
        if key not in self._steps:
            before, after = self.layouts.items[scene], self.layouts.items[next_scene]
            changes = changes_between(before, after)
            if terminated:  # What appears as an episode ends is of no use, and need not be regular.
                changes[-1] = [(NOTHING_APPEARS, NOTHING_APPEARS)]
                left = [[new[:-1] for _, new in each if new[-1]] for each in changes[:-1]]
                next_scene = self.number(self.from_data(left))
            contexts = [self.contexts.items[self.context_of[each]] for each in (scene, next_scene)]
            self._steps[key] = contexts[0], changes, contexts[1]
            self._check_size()
        return self._steps[key]

    def to_data(self, scene: int) -> Layout:
        """The scene in plain tuples."""
        return tuple(tuple(map(tuple, things)) for things in self.layouts.items[scene])

    def from_data(self, data: Any) -> Layout:
        pairs = zip(self.objects.classes, data, strict=True)
        return tuple(tuple(sorted(map(kind._make, things))) for kind, things in pairs)


_shared: list[tuple[Domain, Scenes]] = []


def scenes_of(domain: Domain, objects: Objects) -> Scenes:
    """The cache for this very domain; a fresh one once it is full."""
    for known, scenes in _shared:
        if known is domain and not scenes.is_full:
            return scenes
    others = [pair for pair in _shared if pair[0] is not domain]
    _shared[:] = [(domain, Scenes(objects, domain.action_space)), *others][:_KEPT_DOMAINS]
    return _shared[0][1]

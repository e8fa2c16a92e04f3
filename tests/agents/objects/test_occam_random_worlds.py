"""Occam R-max ends optimal on small random worlds of objects."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest

import structrl as srl
from structrl.experiments.leaderboard import make_judge

LENGTH, SWITCHES = 7, "abc"


class Walker(NamedTuple):
    x: int


class Panel(NamedTuple):
    a: bool
    b: bool
    c: bool


class RandomWorld(srl.Domain):
    """A corridor and three switches.

    `walk` advances under a disjunction, and may be noisy. Under one setting of two switches it
    (or `kick`) leaps to the end: a shortcut that a simpler rule hides while it reaches the goal.
    `kick` does nothing, except that under a parity it advances, and may fail to.
    """

    actions = ("walk", "kick", *SWITCHES)
    gamma, best_return, max_steps = 1.0, 0.0, 40

    def __init__(self, seed):
        rng = np.random.default_rng(seed)

        def literals():
            return {int(i): bool(rng.integers(2)) for i in rng.choice(3, 2, replace=False)}

        self.either, self.both, self.odd = literals(), literals(), literals()
        self.walks, self.kicks, self.flips = (
            rng.choice([1, 1, 0.8, 0.6], 3) if seed % 2 else [1] * 3
        )
        self.leaper = ("walk", "kick")[rng.integers(2)]
        self.told = bool(rng.integers(2))
        # The shortcut takes a detour from every start.
        self.panels = [
            p for p in itertools.product((False, True), repeat=3) if not all(self.met(self.both, p))
        ]

    @staticmethod
    def met(literals, panel):
        return [panel[i] == value for i, value in literals.items()]

    def starts(self):
        return [(0, panel) for panel in self.panels]

    def outcomes(self, state, action):
        x, panel = state
        if x == LENGTH:
            return [(1.0, state, 0.0, True)]
        after, chance = state, 1.0
        if action in SWITCHES:
            i = SWITCHES.index(action)
            after, chance = (x, (*panel[:i], not panel[i], *panel[i + 1 :])), self.flips
        elif action == self.leaper and all(self.met(self.both, panel)):
            after = LENGTH, panel
        elif action == "walk" and any(self.met(self.either, panel)):
            after, chance = (x + 1, panel), self.walks
        elif action == "kick" and sum(self.met(self.odd, panel)) == 1:
            after, chance = (x + 1, panel), self.kicks
        return [(chance, after, -1.0), (1 - chance, state, -1.0)]

    def objects(self):
        def payoff(scene, action):
            return (0.0, True) if scene.one(Walker).x >= LENGTH else (-1.0, False)

        return srl.Objects(
            [Walker, Panel],
            lambda state: [Walker(state[0]), Panel(*state[1])],
            [srl.Relation("at_end", [Walker], lambda walker: walker.x >= LENGTH)],
            payoff=payoff if self.told else None,
        )


def ends_optimal(world, steps, **settings):
    agent = srl.make_agent("occam-r-max", world, **settings)
    srl.train(agent, world, steps)
    return make_judge(world, all_starts=True, tolerance=0.02)[0].passes(agent.judged())


@pytest.mark.parametrize("seed", range(16))
def test_ends_optimal(seed):
    assert ends_optimal(RandomWorld(seed), 4000 if seed % 2 else 1000, seed=seed)


def test_without_doubt_some_shortcut_stays_hidden():
    worlds = [RandomWorld(seed) for seed in range(0, 16, 2)]
    assert not all(ends_optimal(world, 1000, doubt=0, deterministic=True) for world in worlds)

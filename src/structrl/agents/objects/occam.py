"""Occam R-max: R-max over the simplest rules that fit, which it doubts ever more rarely."""

import math
from functools import cached_property
from typing import Any

from structrl.agents.objects.agent import ObjectAgent, Viewpoint
from structrl.agents.objects.conditions import Caution
from structrl.agents.objects.occam_rules import OccamRules
from structrl.core.domain import Domain
from structrl.core.errors import flag, number, whole

GRACE = 100  # steps on a working plan before the first test
SCALE = 500  # steps over which the share of tests begins to fall
DESPAIR = 200  # times √steps: the tests allowed while plans lead nowhere
BOUT_EVERY = 100  # steps, in an episode that lasts longer
FRUITLESS_COST = 20  # steps charged for finding nothing to test


class OccamRMax(ObjectAgent):
    """For each effect, keeps the smallest subsets of terms that fit, and predicts where they agree.

    Told: the objects and relations, a bound on the value, and the rewards and endings where the
    domain describes them (otherwise, or with `learn_rewards`, they are rules too). Any Boolean
    function of a subset is a condition. Where noise describes the data more briefly, an effect gets
    a probability, known after `known_after` tries. `deterministic` declares that there is none.

    A test is a step in a situation that a larger subset would tell apart from all that it has
    tried. It tests when its plan leads nowhere, and otherwise for about doubt·√(500 t) of its
    first t steps. `policy()` never tests. docs/objects.md states the guarantee.
    """

    name = "occam-r-max"
    steps: int
    episode_steps: int
    calm_steps: int  # those on a plan that led somewhere, or spent on scheduled tests
    tests: int
    desperate_tests: int
    level: int  # of the present bout of tests; 0 outside one
    scheduled: bool  # whether the bout goes on although the plan leads somewhere

    def __init__(
        self,
        domain: Domain,
        *,
        deterministic: bool = False,
        known_after: int = 8,
        doubt: float = 1.0,
        **shared: Any,
    ) -> None:
        super().__init__(domain, **shared)
        self.deterministic = flag("deterministic", deterministic)
        self.exact_rewards = self.deterministic
        self.known_after = whole("known_after", known_after, 1)
        self.told += ["the world is deterministic"] if deterministic else []
        self.doubt = number("doubt", doubt, 0.0)
        self.steps, self.episode_steps, self.calm_steps = 0, 0, 0
        self.tests, self.desperate_tests, self.level, self.scheduled = 0, 0, 0, False
        self.connect()

    def blank_rules(self, *shared: Any) -> OccamRules:
        return OccamRules(Caution(self.deterministic, self.known_after), *shared)

    def connect(self, learned: Any = None, roots: Any = ()) -> None:
        super().connect(learned, roots)
        vars(self).pop("testing", None)

    @cached_property
    def testing(self) -> Viewpoint:
        return self.viewpoint()

    def choose(self, state: int) -> int:
        action = super().choose(state)
        if self.episode_steps % BOUT_EVERY == 0 and not self.scheduled and self._credit() > 0:
            # Now and then a bout skips a level, so a test that cannot be reached blocks no other.
            self.scheduled, self.level = True, 1 + int(self.rng.exponential(0.5))
        desperate = self.acting.hopeless and self.desperate_tests < DESPAIR * math.sqrt(self.steps)
        self.calm_steps += self.scheduled or self.acting.best_value < self._unknown_worth
        if not (self.scheduled or desperate):
            self.level = 0
            return action
        test = self._nearest_test(state)
        cost = 1 if test >= 0 else FRUITLESS_COST
        if self.scheduled:
            self.tests += cost
            arrived = self.testing.best_value == 1.0
            self.scheduled = test >= 0 and (self._credit() > 0 or not arrived)
        else:
            self.desperate_tests += cost
        return action if test < 0 else test

    def _credit(self) -> float:
        time = max(self.calm_steps - GRACE, 0) / SCALE
        return self.doubt * SCALE * (math.sqrt(1 + time) - 1) - self.tests

    def _nearest_test(self, state: int) -> int:
        """The first step towards a test of the lowest level that has one in reach, or −1."""
        for level in range(max(self.level, 1), max(self.level, self.rules.last_level) + 1):
            self.level = self.testing.planner.level = level
            action = self.testing.greedy(state, self.rng)
            if self.testing.best_value > 0:
                return action
        return -1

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
        super().learn(state, action, reward, next_state, terminated, truncated, duration)
        self.steps += 1
        self.episode_steps += 1
        if terminated or truncated:
            self.abandon_episode()

    def abandon_episode(self) -> None:
        self.episode_steps, self.level, self.scheduled = 0, 0, False

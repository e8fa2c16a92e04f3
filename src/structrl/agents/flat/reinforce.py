"""REINFORCE with a baseline (Williams, 1992)."""

from typing import Any

import numpy as np

from structrl.agents.flat.episodes import EpisodeLearner
from structrl.agents.flat.gradient import Ascent
from structrl.core.arrays import Floats, grown
from structrl.core.compiling import compiled
from structrl.core.domain import Domain
from structrl.core.errors import flag
from structrl.core.schedules import Rate

SCALED_STEP, PULL = 0.07, 0.005


class Reinforce(EpisodeLearner):
    """After each episode θ += α · Σ γᵗ · (Gₜ − V(sₜ)) · (onehot(aₜ) − π(· | sₜ)).

    Told: the states and actions. The baseline V is a running mean of earlier episodes' returns.
    Without `alpha` the step adapts to the scale of the rewards (see `Ascent`) and leaves out γᵗ,
    which would keep states that come late from learning. A return is completed with V after
    `window` steps, since long noisy ones settle on a quick bad ending; raise it for plain returns.
    """

    name = "reinforce"

    baseline: bool
    ascent: Ascent
    acted_by: Floats  # (steps, actions): π at each step, before any update

    def __init__(
        self, domain: Domain, *, alpha: Rate | None = None, baseline: bool = True, **shared: Any
    ) -> None:
        super().__init__(domain, **shared)
        self.baseline = flag("baseline", baseline)
        self.ascent = Ascent(len(self.states), alpha, SCALED_STEP, PULL)
        self.acted_by = np.zeros((0, self.n_actions))

    def _grow(self) -> None:
        self.acted_by = grown(self.acted_by, self.trail.length)

    @compiled
    def improve(self) -> None:
        trail = self.trail
        if trail.length > len(self.acted_by):
            self._grow()
        for step in range(trail.length):
            state = trail.states[step]
            self.choices.softmax(self.preferences[state], state, 1.0, self.acted_by[step])
        weight = 1.0
        for step in range(trail.length):
            state, action = trail.states[step], trail.actions[step]
            advantage = trail.rewards[step] - (self.values[state] if self.baseline else 0.0)
            self.ascent.step(
                self.preferences[state], self.acted_by[step], state, action, weight * advantage
            )
            weight *= 1.0 if self.ascent.scaled else trail.discounts[step]

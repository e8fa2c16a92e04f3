"""The step up the policy's gradient, for REINFORCE and actor-critic."""

import math

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.compiling import Compiled, inlined
from structrl.core.schedules import Rate, Schedule

MEMORY = 100  # visits over which the mean square is taken


class Ascent(Compiled):
    """θ(s, ·) += α · advantage · (onehot(a) − π(· | s)).

    No α suits every scale of reward. So without one, the advantage is divided by the root of its
    recent mean square in that state, the step is `scaled_step`, and a slight `pull` towards the
    uniform policy keeps every action in use.
    """

    scaled: bool
    pull: float
    schedule: Schedule
    steps: int
    visits: Ints  # (states,), like the next
    mean_squares: Floats

    def __init__(self, n_states: int, alpha: Rate | None, scaled_step: float, pull: float) -> None:
        self.scaled = alpha is None
        self.pull = pull if self.scaled else 0.0
        rate = scaled_step if alpha is None else alpha
        self.schedule = Schedule("alpha", rate, math.inf, positive=True)
        self.steps = 0
        self.visits, self.mean_squares = np.zeros(n_states, np.int64), np.zeros(n_states)

    @inlined
    def step(
        self, preferences: Floats, chances: Floats, state: int, action: int, advantage: float
    ) -> None:
        """`preferences` and `chances` are the state's θ and π."""
        rate, pull = self.schedule.at(self.steps, self.visits[state]), self.pull
        self.steps += 1
        self.visits[state] += 1
        if self.scaled:
            change = advantage * advantage - self.mean_squares[state]
            self.mean_squares[state] += change / min(self.visits[state], MEMORY)
            if self.mean_squares[state] > 0:
                advantage /= math.sqrt(self.mean_squares[state])
        in_use = 0
        for each in range(len(chances)):
            in_use += int(chances[each] > 0)
        for each in range(len(chances)):
            towards_uniform = 1.0 / in_use - chances[each] if chances[each] > 0 else 0.0
            preferences[each] += rate * (pull * towards_uniform - advantage * chances[each])
        preferences[action] += rate * advantage

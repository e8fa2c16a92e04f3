"""What can follow an action."""

import math
from typing import Any, NamedTuple

from structrl.core.compiling import inlined


class Exponential(NamedTuple):
    """A duration drawn from the exponential distribution with this mean."""

    mean: float


class Outcome(NamedTuple):
    """One result of an action. What follows it is discounted by γ to the power `duration`.

    `reward` is paid at once. `reward_rate` is paid per unit of time while the step lasts.
    """

    probability: float
    next_state: Any
    reward: float = 0.0
    terminated: bool = False
    duration: float | Exponential = 1.0
    reward_rate: float = 0.0


@inlined
def discount_over(gamma: float, duration: float) -> float:
    return gamma if duration == 1.0 else gamma**duration


@inlined
def discounted_time(gamma: float, duration: float) -> float:
    """The integral of γ^t from 0 to `duration`: what a reward rate of 1 is worth."""
    if gamma == 1.0:
        return duration
    return 0.0 if gamma == 0.0 else (gamma**duration - 1.0) / math.log(gamma)

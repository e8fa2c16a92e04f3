"""The discount that a learner applies to one step."""

from structrl.core.compiling import inlined
from structrl.core.outcome import discount_over

BARELY_DISCOUNTED = 1.0 - 1e-12


@inlined
def step_discount(gamma: float, reward: float, duration: float) -> float:
    """γ^duration, except that with γ = 1 a step that pays nothing is discounted by a hair.

    Else circling for free ties with heading for the reward, and a greedy policy may never arrive.
    """
    if gamma == 1.0:
        return BARELY_DISCOUNTED if reward == 0.0 else 1.0
    return discount_over(gamma, duration)

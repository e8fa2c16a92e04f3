"""The augmented MDP of a domain in any form."""

from typing import Any

from structrl.domains.augmented import Augmented
from structrl.registry.domains import make_domain


def augmented(of: Any = "four-rooms", options: int = 2, termination: float = 0.5) -> Augmented:
    """The domain `of`, with states (state, running option) and actions (action, option).

    After each step the option stops with the probability `termination`.
    """
    return Augmented(make_domain(of), options, termination)

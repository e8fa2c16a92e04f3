"""Training on a domain in any form."""

from typing import Any

from structrl.core import loop
from structrl.core.agent import checked_settings
from structrl.core.run import Run
from structrl.domains.gym.bridge import GymDomain
from structrl.registry.domains import make_domain


def train(
    agent: Any, domain: Any, steps: int | None = None, seed: int | None = None, **options: Any
) -> Run:
    """Let `agent` learn in `domain` for `steps` steps, or for `episodes=` episodes.

    `seed` seeds the world, and defaults to the agent's. A further call with the same domain and
    seed goes on where the last one stopped. `keep_episodes=False` records only the curve.
    """
    checked_settings(loop.train, options)
    # Wrapping a live environment anew would play its whole episode again at each call.
    last = getattr(getattr(agent, "progress", None), "domain", None)
    if isinstance(last, GymDomain) and last.env is domain and last.model is None:
        domain = last
    return loop.train(agent, make_domain(domain), steps, seed, **options)

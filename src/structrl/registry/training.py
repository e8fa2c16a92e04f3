"""Training on a domain in any form."""

from typing import Any

from structrl.core import loop
from structrl.core.run import Run
from structrl.registry.domains import make_domain


def train(
    agent: Any, domain: Any, steps: int | None = None, seed: int | None = None, **options: Any
) -> Run:
    """Let `agent` learn in `domain` for `steps` steps, or for `episodes=` episodes.

    `seed` seeds the world, and defaults to the agent's. A further call with the same domain and
    seed goes on where the last one stopped. `keep_episodes=False` records only the curve.
    """
    return loop.train(agent, make_domain(domain), steps, seed, **options)

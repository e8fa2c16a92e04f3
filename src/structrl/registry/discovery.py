"""Discovering options on a domain in any form."""

import os
from dataclasses import replace
from typing import Any

from structrl.agents.hierarchical.scout import STEPS_PER_PAIR, Explorer
from structrl.core.errors import StructRLError, whole
from structrl.core.knowledge import knowledge_of
from structrl.core.loop import train
from structrl.planning.discovery.found import Discovery
from structrl.planning.discovery.methods import METHODS, checked_request
from structrl.registry.domains import make_domain


def discover_options(
    domain: Any,
    method: str = "bottlenecks",
    n_options: int | None = None,
    *,
    steps: int | None = None,
    experience: Any = None,
    seed: int = 0,
    **settings: Any,
) -> Discovery:
    """Up to `n_options` (4) options, by "bottlenecks", "betweenness" or "eigenoptions".

    By default they are found in the domain's table. With `steps`, or on a domain without a table,
    they are found in that many steps of exploring (10 per pair of a state and an action).
    `experience` is used instead of exploring: a log, or a list of (state, action, reward,
    next_state, terminated). `settings` go to the method.
    """
    domain, seed = make_domain(domain), whole("seed", seed, 0, 2**64)
    count = checked_request(method, n_options, settings)
    if steps is None and experience is None and domain.model is not None:
        found = METHODS[method](domain.model, count, seed, **settings)
    else:
        explorer = Explorer(domain, seed=seed)
        if experience is None:
            usual = STEPS_PER_PAIR * len(explorer.states) * explorer.n_actions
            steps = whole("steps", usual if steps is None else steps, 1)
            train(explorer, domain, steps, keep_episodes=False)
        elif steps is None:
            _recall(explorer, experience)
        else:
            raise StructRLError("Give steps or experience, not both.")
        spaces = explorer.states, explorer.actions
        found = explorer.scout.discover(*spaces, method, count, seed, **settings)
    return replace(found, layout=knowledge_of(domain, "layout"))


def _recall(explorer: Explorer, experience: Any) -> None:
    is_table = hasattr(experience, "columns") or isinstance(experience, str | os.PathLike)
    if is_table or not hasattr(experience, "__iter__"):
        from structrl.registry.files import learn_from_log

        learn_from_log(explorer, experience)
        return
    for position, step in enumerate(experience, 1):
        if not isinstance(step, tuple | list) or not 4 <= len(step) <= 7:
            raise StructRLError(
                f"Step {position} of the experience must be (state, action, reward, next_state, "
                f"terminated), not {step!r}."
            )
        explorer.observe(*step)

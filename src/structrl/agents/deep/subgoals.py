"""Which part of an observation goals are about."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from structrl.agents.deep.senses import Inputs, gymnasium_spaces
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, number
from structrl.core.knowledge import knowledge_of
from structrl.core.worlds import Subgoals


def subgoals_of(
    domain: Domain, inputs: Inputs, coordinates: Sequence[int] | None, limit: float | None
) -> tuple[Subgoals, list[str]]:
    """From the settings, else the domain's `subgoals()`, else a dictionary's `achieved_goal`, else
    the whole observation. The limit defaults to half of a coordinate's range, or to 1 if it has
    none. Also returns what that tells an agent."""
    if len(inputs.shape) > 1:
        raise UnsuitableError(f"Goals are coordinates, and {domain.name} shows only images.")
    radius = np.broadcast_to(inputs.radius, inputs.shape)
    found = knowledge_of(domain, "subgoals") if coordinates is None else None
    parts = _parts(domain)
    told = found is not None or coordinates is not None or "achieved_goal" in parts
    if found is None:
        achieved = parts.get("achieved_goal", range(len(radius)))
        chosen = tuple(achieved) if coordinates is None else coordinates
        chosen = inputs.positions("goal_coordinates", chosen)
        hidden = (*parts.get("achieved_goal", ()), *parts.get("desired_goal", ()))
        found = Subgoals(chosen, tuple(radius[list(chosen)].tolist()), hidden)
    chosen = inputs.positions("goal_coordinates", found.coordinates)
    limits = found.limits if limit is None else [limit] * len(chosen)
    if not 0 < len(chosen) == len(limits):
        raise StructRLError("Goals need at least one coordinate, and one limit for each.")
    limits = tuple(number("goal_limit", each, 0.0, above=True) for each in limits)
    checked = Subgoals(chosen, limits, inputs.positions("hidden", found.hidden))
    return checked, ["goal coordinates"] if told else []


def _parts(domain: Domain) -> dict[str, range]:
    """Where each entry of a dictionary lies once it is flattened."""
    space, _ = gymnasium_spaces(domain)
    parts, start = {}, 0
    for name, part in space.items() if isinstance(space, spaces.Dict) else ():
        parts[name] = range(start, start := start + spaces.flatdim(part))
    return parts

"""Nested abstractions of the states, for feudal learning."""

from typing import Any

import numpy as np

from structrl.core.abstraction import abstract_keys, first_clash
from structrl.core.arrays import Indices
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError
from structrl.core.knowledge import require
from structrl.core.once import once_per_domain


def region_table(domain: Domain, levels: Any, user: str) -> Indices:
    """(S, levels): each state's region at each level, from the whole world down.

    `levels` lists abstractions from coarse to fine, and defaults to the domain's own. One that
    divides nothing further, or that leaves every state on its own, is skipped.
    """
    if levels is None:
        return once_per_domain(
            domain, "levels", lambda: region_table(domain, require(domain, "levels", user), user)
        )
    if not isinstance(levels, list | tuple):
        raise StructRLError(f"levels must be a list of abstractions, not {levels!r}.")
    states = require(domain, "states", user)
    listed = list(states) if any(map(callable, levels)) else []
    everywhere = np.ones(len(states), bool)
    columns = [np.zeros(len(states), np.int64)]
    for number, level in enumerate(levels, 1):
        keys = abstract_keys(states, listed, level, everywhere)[0]
        if pair := first_clash(keys, columns[-1]):
            here, there = map(states.label, pair)
            raise StructRLError(
                f"Levels must be nested, from coarse to fine: level {number} puts {here} and "
                f"{there} in one region, and the level before it in two."
            )
        regions = np.unique(keys, return_inverse=True)[1]
        if columns[-1].max() < regions.max() < len(states) - 1:
            columns.append(regions)
    return np.column_stack(columns).astype(np.int32)

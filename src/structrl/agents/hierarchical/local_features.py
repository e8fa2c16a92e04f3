"""What an agent's `local=` setting stands for."""

from typing import Any

import numpy as np

from structrl.core.arrays import Ints
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, unknown_name
from structrl.core.knowledge import knowledge_of, require


def local_codes(agent: DiscreteAgent, domain: Domain, local: Any) -> Ints:
    """A number per state, the same for states that look alike; empty if there are no features."""
    if local is None:
        local = knowledge_of(domain, "local_features")
    elif local is True:
        local = require(domain, "local_features", agent.title)
    if local is None or local is False:
        return np.zeros(0, np.int64)
    if callable(local):
        local = _numbered(map(local, agent.states))
    elif isinstance(local, list | tuple):
        names = [variable.name for variable in require(domain, "variables", agent.title)]
        for name in local:
            if name not in names:
                raise unknown_name("variable", name, names)
        local = _numbered(map(bytes, agent.states.codes[:, [names.index(name) for name in local]]))
    if not isinstance(local, np.ndarray) or local.shape != (len(agent.states),):
        raise StructRLError(
            "local must be a list of variables, a function of the state, or an array with one "
            f"label for each of {len(agent.states):,} states."
        )
    kinds, codes = np.unique(local, return_inverse=True)
    agent.told.append(f"local features ({len(kinds):,} values)")
    return codes.astype(np.int64)


def _numbered(labels: Any) -> Ints:
    numbers: dict[Any, int] = {}
    listed = list(labels)
    try:
        return np.array([numbers.setdefault(label, len(numbers)) for label in listed])
    except TypeError as error:
        raise StructRLError(f"Local features must be hashable: {error}.") from error

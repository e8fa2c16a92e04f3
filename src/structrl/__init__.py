"""Reinforcement learning with structure: variables, objects, tasks and options.

Names are imported on first use, so `import structrl` itself loads no heavy library.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from structrl.registry.families import FAMILIES

if TYPE_CHECKING:  # For editors and type checkers, which cannot follow `__getattr__`.
    from structrl.core.agent import Agent as Agent
    from structrl.core.discrete import DiscreteAgent as DiscreteAgent
    from structrl.core.domain import Domain as Domain
    from structrl.core.outcome import Outcome as Outcome
    from structrl.domains.arrays import from_arrays as from_arrays
    from structrl.experiments.compare import compare as compare
    from structrl.experiments.leaderboard import leaderboard as leaderboard
    from structrl.registry.agents import make_agent as make_agent
    from structrl.registry.domains import make_domain as make_domain
    from structrl.registry.loading import load_agent as load_agent
    from structrl.registry.planning import evaluate as evaluate
    from structrl.registry.planning import solve as solve
    from structrl.registry.training import train as train

__version__ = "0.1.0"

_CORE = (
    "core.agent:Agent",
    "core.compiling:Compiled",
    "core.compiling:compiled",
    "core.discrete:DiscreteAgent",
    "core.domain:Domain",
    "core.errors:StructRLError",
    "core.errors:TooLargeError",
    "core.errors:UnsuitableError",
    "core.explanation:Explanation",
    "core.outcome:Exponential",
    "core.outcome:Outcome",
    "core.policy:Policy",
    "core.run:Run",
    "core.schedules:by_visits",
    "core.schedules:exponential",
    "core.schedules:linear",
    "domains.arrays:from_arrays",
    "domains.taxi:TaxiState",
    "envs:make_env",
    "registry.agents:make_agent",
    "registry.domains:make_domain",
    "registry.training:train",
)
_ENTRIES = {
    entry.target.split(":")[1]: entry
    for family in FAMILIES
    for entry in (*family.agents, *family.domains)
}
_MODULES = {
    target.split(":")[1]: target.split(":")[0]
    for target in (*_CORE, *(each for family in FAMILIES for each in family.exports))
}

# A star import must work without the extras.
__all__ = sorted([*_MODULES, *(name for name, entry in _ENTRIES.items() if entry.extra is None)])


def __getattr__(name: str) -> Any:
    if name in _ENTRIES:
        found = _ENTRIES[name].load()
    elif name in _MODULES:
        found = getattr(importlib.import_module(f"structrl.{_MODULES[name]}"), name)
    else:
        raise AttributeError(f"module 'structrl' has no attribute {name!r}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted([*_MODULES, *_ENTRIES])


if "gymnasium" in sys.modules:
    importlib.import_module("structrl.envs")

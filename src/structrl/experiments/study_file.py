"""A study written as a TOML file."""

import os
import tomllib
from typing import Any

from structrl.core.errors import StructRLError, unknown_name
from structrl.core.text import read_text
from structrl.experiments.entrants import Grid
from structrl.registry.specs import Spec

_KEYS = (
    "domain",
    "agents",
    "steps",
    "seeds",
    "seed",
    "tuning_seeds",
    "change_every",
    "measure",
    "score",
)


def is_study_file(domain: Any) -> bool:
    return isinstance(domain, str | os.PathLike) and os.fspath(domain).lower().endswith(".toml")


def read_study(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The arguments of `compare`. An agent is a spec, or a table of `agent` and its settings."""
    try:
        study = tomllib.loads(read_text(path))
        for key in study:
            if key not in _KEYS:
                raise unknown_name("key", key, _KEYS)
        if not isinstance(study.get("domain"), str) or not isinstance(study.get("agents"), list):
            raise StructRLError('It needs domain = "..." and a list of agents.')
        return study | {"agents": list(map(_agent, study["agents"]))}
    except (tomllib.TOMLDecodeError, StructRLError) as error:
        raise StructRLError(f"{os.fspath(path)}: {error}") from error


def _agent(entry: Any) -> Any:
    if isinstance(entry, str):
        return entry
    if not isinstance(entry, dict) or not isinstance(entry.get("agent"), str):
        raise StructRLError(f'An agent is a spec, or a table with agent = "...", not {entry!r}.')
    grid = Grid(entry["agent"], **{key: value for key, value in entry.items() if key != "agent"})
    return grid if grid.varied else str(Spec(grid.agent, grid.settings))

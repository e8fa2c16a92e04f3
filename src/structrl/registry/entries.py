"""What the registry knows of a name before anything is imported."""

import importlib
from dataclasses import dataclass, field
from typing import Any, Literal

from structrl.core.errors import missing_extra


@dataclass(frozen=True)
class Entry:
    name: str
    target: str  # "module:attribute", below structrl; the attribute is exported from structrl
    summary: str
    extra: str | None = None  # the optional dependencies that it needs

    def load(self) -> Any:
        module, attribute = self.target.split(":")
        try:
            return getattr(importlib.import_module(f"structrl.{module}"), attribute)
        except ModuleNotFoundError as error:
            if self.extra is None:
                raise
            raise missing_extra(self.name, self.extra, error) from error


@dataclass(frozen=True)
class AgentEntry(Entry):
    told: str = "states"  # what it must be told, in a few words
    # "default" rows make up the leaderboard, and "all" rows join it with --all.
    leaderboard: Literal["default", "all", "never"] = "all"
    # The settings that the leaderboard uses on deterministic problems.
    deterministic: dict[str, Any] = field(default_factory=dict)
    # Whether they suit only problems without gains, where the optimistic start is at most 0.
    preset_needs_costs: bool = False
    # Published steps until the probes are played optimally, by domain spec.
    published: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Family:
    """One family's agents, domains and reproductions, and its other public names."""

    agents: tuple[AgentEntry, ...] = ()
    domains: tuple[Entry, ...] = ()
    experiments: tuple[Entry, ...] = ()
    exports: tuple[str, ...] = ()  # "module:attribute"

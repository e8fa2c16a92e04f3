"""The agents of a study, and grids of their settings."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from structrl.core.compiling import Compiled
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, TooLargeError
from structrl.core.schedules import Schedule
from structrl.registry.agents import resolve_agent
from structrl.registry.specs import Spec, parse_spec

MOST_SETTINGS = 10_000  # combinations in one grid


class Grid:
    """An agent with every combination of the settings that are given as lists.

    `Grid("q-learning", alpha=[0.1, 0.5], epsilon=0.1)`, or the same inside the spec.
    """

    def __init__(self, agent: Any, /, **settings: Any) -> None:
        if isinstance(agent, str):
            agent, in_spec = parse_spec(agent)
            settings = in_spec | settings
        self.agent = agent
        self.settings = {name: _plain(value) for name, value in settings.items()}
        self.varied = {k: v for k, v in self.settings.items() if isinstance(v, list)}
        for name, values in self.varied.items():
            if not values or len(set(map(repr, values))) < len(values):
                raise StructRLError(f"The grid's {name} must list one or more different values.")
        if (size := math.prod(map(len, self.varied.values()))) > MOST_SETTINGS:
            raise TooLargeError(f"The grid has {size:,} settings; the limit is {MOST_SETTINGS:,}.")

    def combinations(self) -> list[dict[str, Any]]:
        return [
            self.settings | dict(zip(self.varied, values, strict=True))
            for values in itertools.product(*self.varied.values())
        ]

    def __str__(self) -> str:
        return str(Spec(name_of(self.agent), self.settings))

    def __repr__(self) -> str:
        agent = repr(self.agent) if isinstance(self.agent, str) else name_of(self.agent)
        return f"srl.Grid({', '.join(filter(None, [agent, settings_text(self.settings)]))})"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | range) else value


def name_of(agent: Any) -> str:
    if isinstance(agent, str):
        return agent
    if hasattr(agent, "func"):  # functools.partial
        return str(Spec(name_of(agent.func), agent.keywords))
    return str(getattr(agent, "__name__", type(agent).__name__))


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


@dataclass
class Entrant:
    """One agent with one choice of settings. `grid` names the grid that it is from."""

    label: str
    build: Any
    settings: dict[str, Any]
    grid: str | None = None
    key: str = ""
    told: list[str] = field(default_factory=list)
    all_settings: dict[str, Any] = field(default_factory=dict)  # with the defaults

    def make(self, domain: Domain, seed: int) -> Any:
        return self.build(domain, seed=seed, **self.settings)

    def check(self, domain: Domain) -> None:
        """Build it once, so that a wrong setting is refused before any run."""
        if "seed" in self.settings:
            raise StructRLError(f"{self.label} fixes its seed, but each run is given its own.")
        try:
            agent = self.make(domain, 0)
        except TypeError as error:
            if error.__traceback__ and _depth(error.__traceback__) > 2:
                raise
            raise StructRLError(f"Cannot build {self.label}(domain, seed=...): {error}") from error
        self.told = list(getattr(agent, "told", []))
        settings = getattr(agent, "settings", None)
        settings = settings if isinstance(settings, dict) else self.settings
        settings = settings | _resolved_defaults(agent, settings)
        self.all_settings = {k: v for k, v in settings.items() if k != "seed" and v is not None}

    def to_data(self) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in ("label", "key", "grid", "told")}
        data |= {"settings": self.settings, "all_settings": settings_text(self.all_settings)}
        return dict(json.loads(json.dumps(data, default=repr, skipkeys=True)))


def _resolved_defaults(agent: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The discount and the schedules that stand where a setting is None."""
    parts = [part for part in getattr(agent, "__dict__", {}).values() if isinstance(part, Compiled)]
    schedules = [each for p in parts for each in vars(p).values() if isinstance(each, Schedule)]
    found: dict[str, Any] = {each.name: each.given for each in reversed(schedules)}
    found["gamma"] = getattr(agent, "gamma", None)
    return {name: value for name, value in found.items() if settings.get(name, ...) is None}


def _depth(trace: Any) -> int:
    return 0 if trace is None else 1 + _depth(trace.tb_next)


def collected(agents: Any) -> Any:
    """A generator, an array or a set of agents as a list, in an order that every process shares."""
    if isinstance(agents, set | frozenset):
        return sorted(agents, key=name_of)
    return list(agents) if isinstance(agents, Iterator | np.ndarray) else agents


def listed(agents: Any) -> list[tuple[str, Any]]:
    """Labels and agents, from one agent, a list of them, or a mapping from labels to them."""
    if isinstance(agents, Mapping):
        pairs = [(str(label), agent) for label, agent in agents.items()]
    else:
        one = isinstance(agents, str) or callable(agents) or not isinstance(agents, Iterable)
        pairs = [
            (name_of(agent.agent if isinstance(agent, Grid) else agent), agent)
            for agent in ([agents] if one else agents)
        ]
    if not pairs:
        raise StructRLError("Name at least one agent.")
    return pairs


def entrants_of(agents: Any) -> list[Entrant]:
    """One entrant per agent, or per setting of a grid. A repeated label gets a number."""
    entrants: dict[str, Entrant] = {}
    for place, (label, agent) in enumerate(listed(agents), 1):
        if isinstance(agent, Grid):
            build = resolve_agent(agent.agent)[0]
            grid = str(Spec(label, agent.settings))
            made = [Entrant(str(Spec(label, s)), build, s, grid) for s in agent.combinations()]
        else:
            made = [Entrant(label, *resolve_agent(agent))]
        for entrant in made:
            while entrant.label in entrants:
                entrant.label += f" #{place}"
            entrants[entrant.label] = entrant
    return list(entrants.values())

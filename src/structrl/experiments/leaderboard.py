"""How many steps each agent needs until its policy is optimal."""

import functools
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, number, whole
from structrl.core.explanation import Table
from structrl.core.loop import Training
from structrl.core.run import Recorder
from structrl.experiments.runner import run_jobs
from structrl.experiments.statistics import mean_interval
from structrl.planning.judge import Judge
from structrl.planning.solve import solve
from structrl.registry.agents import make_agent, resolve_agent
from structrl.registry.domains import make_domain
from structrl.registry.families import AGENTS
from structrl.registry.specs import parse_spec

CHECK_EVERY = 1000  # steps, where an episode lasts longer


@dataclass(frozen=True)
class Row:
    """`mean_steps` and `interval` are None unless every seed was solved."""

    agent: str
    settings: dict[str, Any]
    preset: str | None
    steps: list[int | None]
    mean_steps: float | None
    interval: tuple[float, float] | None
    seconds_per_step: float
    told: str
    published: int | None


@dataclass(frozen=True)
class Leaderboard:
    domain: str
    criterion: str
    rows: list[Row]

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def table(self) -> Table:
        columns = ["agent", "steps", "95% interval", "published", "µs/step", "told", "settings"]
        return Table(f"{self.domain}: {self.criterion}", columns, list(map(_cells, self.rows)))


def _cells(row: Row) -> list[Any]:
    if row.mean_steps is None or row.interval is None:
        steps, interval = f"unsolved in {row.steps.count(None)} of {len(row.steps)} seeds", None
    else:
        steps, interval = f"{row.mean_steps:,.0f}", "{:,.0f} to {:,.0f}".format(*row.interval)
    settings = ", ".join(f"{key}={value}" for key, value in row.settings.items())
    return [
        row.agent,
        steps,
        interval,
        row.published and f"{row.published:,}",
        f"{row.seconds_per_step * 1e6:.2f}",
        row.told,
        f"{row.preset}: {settings}" if row.preset else settings,
    ]


def leaderboard(
    domain: Any = "taxi",
    agents: Sequence[Any] | None = None,
    *,
    seeds: int = 100,
    seed: int = 0,
    jobs: int | None = None,
    all_agents: bool = False,
    all_starts: bool = False,
    tolerance: float = 0.05,
    max_steps: int = 200_000,
) -> Leaderboard:
    """Judge each agent's policy after every episode, on the domain's probes or on all starts."""
    domain = make_domain(domain)
    seed_range = range(whole("seed", seed), seed + whole("seeds", seeds, 1))
    max_steps = whole("max_steps", max_steps, 1)
    judge, criterion = make_judge(domain, all_starts, tolerance)
    chosen = [agents] if isinstance(agents, str) else agents or _suited(domain, all_agents)
    entrants = [(agent, *_settings(agent, domain)) for agent in chosen]
    told = [getattr(make_agent(a, domain, seed=0, **s), "told", []) for a, s, _ in entrants]
    rows = []
    for (agent, settings, preset), knowledge in zip(entrants, told, strict=True):
        label = agent if isinstance(agent, str) else getattr(agent, "__name__", repr(agent))
        work = functools.partial(_one_seed, agent, settings, domain, judge, max_steps)
        steps, seconds = map(list, zip(*run_jobs(work, seed_range, jobs, label), strict=True))
        mean, interval = (None, None) if None in steps else mean_interval(steps)
        comparable = label in AGENTS and not all_starts
        published = AGENTS[label].published.get(domain.spec or "") if comparable else None
        per_step = float(np.median(seconds))
        rows.append(
            Row(
                label,
                settings,
                preset,
                steps,
                mean,
                interval,
                per_step,
                "; ".join(knowledge),
                published,
            )
        )
    return Leaderboard(domain.name, criterion, rows)


def make_judge(
    domain: Domain, all_starts: bool = False, tolerance: float = 0.05
) -> tuple[Judge, str]:
    """The judge of a domain's policies, and its criterion in words."""
    model, gamma = domain.require_model("The leaderboard"), domain.checked_gamma()
    tolerance = number("tolerance", tolerance, 0.0, 1.0)
    probes = np.array([model.states.index(probe) for probe in domain.probes], np.int32)
    on_probes = len(probes) > 0 and not all_starts
    starts = probes if on_probes else model.start_states
    if not len(starts):
        raise UnsuitableError(f"{domain.name} has no starts to judge a policy on.")
    tolerance = 0.0 if model.deterministic else tolerance
    quality = f"within {tolerance * 100:g}% of optimal" if tolerance else "optimal"
    where = f"{len(probes)} probes" if on_probes else "every start"
    optimal = solve(domain, gamma, tolerance=1e-9).values
    return Judge(model, gamma, optimal, starts, tolerance), f"steps until {quality} on {where}"


def steps_to_optimal(
    agent: Any, domain: Domain, judge: Judge, seed: int, max_steps: int
) -> tuple[int | None, float]:
    """The steps until the judge passes (None if it never does), and the seconds per step."""
    training = Training(agent, domain, seed)
    recorder, judged = Recorder(max_steps, keep_episodes=False, points=1), training.agent.judged()
    judge.reseed(seed)
    stretch, steps, seconds = domain.step_limit or CHECK_EVERY, 0, 0.0
    while steps < max_steps:
        start = time.perf_counter()
        training.advance(recorder, min(stretch, max_steps - steps), 1)
        seconds += time.perf_counter() - start
        steps = recorder.steps
        if judge.passes(judged):
            return steps, seconds / steps
    return None, seconds / steps


def _one_seed(
    agent: Any, settings: dict[str, Any], domain: Domain, judge: Judge, max_steps: int, seed: int
) -> tuple[int | None, float]:
    built = make_agent(agent, domain, seed=seed, **settings)
    return steps_to_optimal(built, domain, judge, seed, max_steps)


def _settings(agent: Any, domain: Domain) -> tuple[dict[str, Any], str | None]:
    """The agent's own settings over the preset for deterministic problems, and its name."""
    own = resolve_agent(agent)[1]
    if "seed" in own:
        raise StructRLError(f"{agent} fixes its seed; the leaderboard gives one to each run.")
    name = parse_spec(agent).name if isinstance(agent, str) else None
    # The presets are optimistic, which takes a bound on the values.
    bounded = domain.checked_gamma() < 1 or domain.best_return is not None
    if name not in AGENTS or not (bounded and domain.model and domain.model.deterministic):
        return own, None
    replaced = {"temperature": "epsilon", "initial_value": "optimistic"}
    dropped = {replaced.get(key) for key in own}
    preset = {key: value for key, value in AGENTS[name].deterministic.items() if key not in dropped}
    return preset | own, "deterministic" if preset else None


def _suited(domain: Domain, all_agents: bool) -> list[str]:
    suited = []
    for name, entry in AGENTS.items():
        if entry.leaderboard == "default" or (all_agents and entry.leaderboard == "all"):
            try:
                make_agent(name, domain, **_settings(name, domain)[0])
            except UnsuitableError:
                continue
            suited.append(name)
    return suited

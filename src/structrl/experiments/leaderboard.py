"""How many steps each agent needs until its policy is optimal."""

import functools
import math
import os
import time
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numba.core import event

from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, number, whole
from structrl.core.loop import Training
from structrl.core.run import Recorder
from structrl.experiments.entrants import Entrant, Grid, collected, entrants_of, listed
from structrl.experiments.standings import FILES, Leaderboard, Row
from structrl.experiments.statistics import mean_interval
from structrl.experiments.store import Result
from structrl.experiments.trials import Trials, rerun_command, seed_range
from structrl.planning.exact.problem import NotConvergedError, largest
from structrl.planning.judge import Judge
from structrl.planning.solve import solve
from structrl.registry.domains import make_domain
from structrl.registry.families import AGENTS
from structrl.registry.specs import parse_spec
from structrl.reports.terminal import progress

CHECK_EVERY = 1000  # steps, where an episode lasts longer


def leaderboard(
    domain: Any = "taxi",
    agents: Any = None,
    *,
    seeds: int = 100,
    seed: int = 0,
    all_agents: bool = False,
    all_starts: bool = False,
    tolerance: float = 0.05,
    max_steps: int = 200_000,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Leaderboard:
    """Judge each agent's policy after every episode, on the domain's probes or on all starts.

    The arguments from `out` on are those of `compare`.
    """
    with progress("Preparing the domain and the agents"):
        domain, reported = make_domain(domain), seed_range(seed, seeds)
        max_steps, agents = whole("max_steps", max_steps, 1), collected(agents)
        judge, criterion = make_judge(domain, all_starts, tolerance)
        protocol = {"criterion": criterion, "max_steps": max_steps}
        trial = functools.partial(_trial, judge, max_steps)
        trials = Trials(trial, domain, protocol, jobs, executor)
        left_out: dict[str, str] = {}
        trials.on_unsuitable = _refuse if agents else functools.partial(_leave_out, left_out)
        named = agents
        agents = agents or _suited(domain, all_agents)
        entrants, presets = _entrants(agents, domain)
        description = trials.describe(entrants, reported)
        for entrant in entrants:
            entrant.check(domain)
    options = {"seeds": seeds, "seed": seed, "all_starts": all_starts, "tolerance": tolerance}
    options |= {"max_steps": max_steps, "all_agents": all_agents and not named}
    description["command"] = rerun_command("leaderboard", domain, named, options)
    description["entrants"] = {entrant.label: entrant.to_data() for entrant in entrants}
    with trials.using(out, overwrite, scheduler):
        if trials.store is not None:
            trials.store.claim("leaderboard", description, FILES)
        results = trials.run(entrants, reported, explained=out is not None)
        entrants = [entrant for entrant in entrants if entrant.label not in left_out]
        results = {entrant.label: results[entrant.label] for entrant in entrants}
        spec = None if all_starts else domain.spec
        rows = [_row(e, presets[e.label], results[e.label], reported, spec) for e in entrants]
        explain = functools.partial(trials.explain, entrants, reported[0], results)
        board = Leaderboard(
            domain.name, criterion, rows, trials.failures, left_out, description, results, explain
        )
        if trials.store is not None:
            with progress("Writing the report"):
                board.save_to(trials.store)
    return board


def _refuse(label: str, error: UnsuitableError) -> None:
    raise error


def _leave_out(reasons: dict[str, str], label: str, error: UnsuitableError) -> None:
    """Some agents learn only while they run that a domain breaks their assumptions."""
    reasons.setdefault(label, str(error))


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
    most = largest(model.outcome_rewards(gamma)) * (
        model.n_states if gamma == 1 else 1 / (1 - gamma)
    )
    try:
        optimal = solve(domain, gamma, tolerance=1e-9).values
    except NotConvergedError:  # Large values have fewer digits after the point.
        optimal = solve(domain, gamma, tolerance=max(1e-9, 1e-13 * most)).values
    return Judge(model, gamma, optimal, starts, tolerance), f"steps until {quality} on {where}"


def steps_to_optimal(
    agent: Any, domain: Domain, judge: Judge, seed: int, max_steps: int
) -> tuple[int | None, float]:
    """The steps until the judge passes (None if it never does), and the seconds per step."""
    training = Training(agent, domain, seed)
    recorder, judged = Recorder(max_steps, keep_episodes=False, points=1), training.agent.judged()
    judge.reseed(seed)
    judge.chosen.fill(-1)  # An earlier run may have failed in the middle of a check.
    stretch, steps, seconds = domain.step_limit or CHECK_EVERY, 0, 0.0
    with event.install_listener("numba:compiler_lock", compiling := event.TimingListener()):
        while steps < max_steps:
            start = _clock(compiling)
            training.advance(recorder, min(stretch, max_steps - steps), 1)
            seconds += _clock(compiling) - start
            steps = recorder.steps
            if judge.passes(judged):
                return steps, seconds / steps
    return None, seconds / steps


def _clock(compiling: Any) -> float:
    """A clock that stands still while code is compiled or loaded."""
    return time.perf_counter() - (compiling.duration if compiling.done else 0.0)


def _trial(
    judge: Judge, max_steps: int, entrant: Entrant, domain: Domain, seed: int
) -> tuple[Any, Floats]:
    agent = entrant.make(domain, seed)
    return agent, np.array(steps_to_optimal(agent, domain, judge, seed, max_steps), float)


def _row(
    entrant: Entrant, preset: str | None, runs: dict[int, Result], seeds: range, spec: str | None
) -> Row:
    counts = (runs[seed].numbers[0] if seed in runs else math.nan for seed in seeds)
    steps = [None if math.isnan(count) else int(count) for count in counts]
    mean, interval = (None, None) if None in steps else mean_interval(np.array(steps))
    speed = float(np.median([run.numbers[1] for run in runs.values()] or [math.nan]))
    entry = AGENTS.get(entrant.label)
    published = entry.published.get(spec or "") if entry and entry.load() is entrant.build else None
    told = "; ".join(entrant.told)
    return Row(
        entrant.label, entrant.settings, preset, steps, mean, interval, speed, told, published
    )


def _entrants(agents: Any, domain: Domain) -> tuple[list[Entrant], dict[str, str | None]]:
    """Each agent with its own settings over the preset, and the preset's name by label."""
    given = [agent for _, agent in listed(agents)]
    if any(isinstance(agent, Grid) for agent in given):
        raise StructRLError("The leaderboard takes no Grid: tune with compare, then name the best.")
    entrants, presets = entrants_of(agents), {}
    for agent, entrant in zip(given, entrants, strict=True):
        preset = _preset(agent, entrant.settings, domain)
        entrant.settings = preset | entrant.settings
        presets[entrant.label] = "deterministic" if preset else None
    return entrants, presets


def _preset(agent: Any, own: dict[str, Any], domain: Domain) -> dict[str, Any]:
    """A built-in agent's settings for deterministic problems, less those that its `own` replace."""
    name = parse_spec(agent).name if isinstance(agent, str) else ""
    # The presets are optimistic, which takes a bound on the values.
    bounded = domain.checked_gamma() < 1 or domain.best_return is not None
    if name not in AGENTS or not (bounded and domain.model and domain.model.deterministic):
        return {}
    if AGENTS[name].preset_needs_costs and domain.model.rewards.max() > 0:
        return {}
    replaced = {"temperature": "epsilon", "initial_value": "optimistic"}
    dropped = {replaced.get(key) for key in own}
    return {key: value for key, value in AGENTS[name].deterministic.items() if key not in dropped}


def _suited(domain: Domain, all_agents: bool) -> list[str]:
    suited = []
    for name, entry in AGENTS.items():
        if entry.leaderboard == "default" or (all_agents and entry.leaderboard == "all"):
            try:
                entry.load()(domain, **_preset(name, {}, domain))
            except UnsuitableError:
                continue
            suited.append(name)
    if not suited:
        raise UnsuitableError(f"No agent of the leaderboard suits {domain.name}; name one.")
    return suited

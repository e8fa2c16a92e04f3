"""Learning curves of several agents over many seeds."""

import contextlib
import functools
import itertools
import os
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, one_of, whole
from structrl.core.loop import train
from structrl.experiments import lifelong, study_report
from structrl.experiments.entrants import Entrant, collected, entrants_of
from structrl.experiments.scores import COLUMNS, MEASURES, SCORES
from structrl.experiments.study import Study
from structrl.experiments.study_file import is_study_file, read_study
from structrl.experiments.trials import Results, Trials, rerun_command, seed_range, shell_command
from structrl.experiments.tuning import choose, tuning_range
from structrl.registry.domains import make_domain
from structrl.reports.terminal import progress

DEFAULTS = {"steps": 50_000, "seeds": 100, "seed": 0, "tuning_seeds": 10}
DEFAULT_TASKS = 5
MOST_TASKS = 10_000  # in one run
MOST_SOLVED_TASKS = 200  # different ones, for the optimum


def compare(
    domain: Any,
    agents: Any = None,
    *,
    steps: int | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    tuning_seeds: int | None = None,
    change_every: int | None = None,
    measure: str | None = None,
    score: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Study:
    """Train each agent for `steps` (50,000) steps on each of `seeds` (100) seeds from `seed` (0).

    `agents` lists specs, classes and `Grid`s, or maps labels to them. Each grid's best setting on
    `tuning_seeds` (10) other seeds is reported or, with 0, every setting. `domain` may also be a
    TOML file that holds these arguments. A distribution of tasks changes task every `change_every`
    steps (a fifth of the run).

    `measure` is "return" (per episode) or "reward" (per step). `score`, which tunes and ranks, is
    its mean over the last tenth of a run ("final") or over all of it ("overall").

    With `out` each run is stored as it ends, stored runs are not repeated, and the report is
    written. Runs go to `jobs` local processes, to an `executor` that runs about `jobs` at once, or
    to the Dask `scheduler` at that address. The results are the same.
    """
    given = {"steps": steps, "seeds": seeds, "seed": seed, "tuning_seeds": tuning_seeds}
    given |= {"change_every": change_every}
    options = {
        k: v for k, v in (given | {"measure": measure, "score": score}).items() if v is not None
    }
    with contextlib.ExitStack() as stack:
        command, agents = None, collected(agents)
        if is_study_file(domain):
            command = shell_command(["compare", os.fspath(domain)], options)
            if agents:
                raise StructRLError(f"{os.fspath(domain)} names the agents; give no others.")
            options, out = read_study(domain) | options, out and Path(out).absolute()
            stack.enter_context(contextlib.chdir(Path(domain).parent))  # Its paths start there.
            domain, agents = options.pop("domain"), options.pop("agents")
        with progress("Preparing the domain and the agents"):
            entrants = entrants_of([] if agents is None else agents)
            trials, description = _prepare(make_domain(domain), entrants, DEFAULTS | options)
        description["command"] = command or rerun_command(
            "compare", trials.domain, agents, description["options"]
        )
        trials.jobs, trials.executor = jobs, executor
        stack.enter_context(trials.using(out, overwrite, scheduler))
        return _conduct(trials, entrants, description)


def _prepare(
    domain: Domain, entrants: list[Entrant], options: dict[str, Any]
) -> tuple[Trials, dict[str, Any]]:
    """Check everything, and describe the study."""
    seeds, steps = (
        seed_range(options["seed"], options["seeds"]),
        whole("steps", options["steps"], 1),
    )
    tuning = tuning_range(options["tuning_seeds"], seeds)
    every = _change_every(domain, steps, options.get("change_every"))
    measure = options.get("measure", getattr(domain, "measure", None))
    if measure is not None and ("measure" in options or str(measure) in MEASURES):
        measure = one_of("measure", measure, MEASURES)
    else:
        measure = None
    score = one_of("score", options.get("score", "overall" if every else "final"), SCORES)
    protocol = {"steps": steps, "change_every": every}
    trials = Trials(functools.partial(_trial, steps, every), domain, protocol)
    description = trials.describe(entrants, seeds)
    tasks = steps // every if every else 1
    first = lifelong.first_task(domain, seeds[0], tasks) if every else domain
    for entrant in entrants:
        entrant.check(domain if _meta_learns(entrant) else first)
    tuned = bool(tuning) and any(entrant.grid for entrant in entrants)
    if tuned:
        description["protocol"]["tuning_seeds"] = [tuning.start, tuning.stop]
    description["protocol"] |= {"score": score, "measure": measure}
    shown = {"steps": steps, "seeds": len(seeds), "seed": seeds[0], "change_every": every}
    shown |= {"tuning_seeds": len(tuning) if any(each.grid for each in entrants) else None}
    return trials, description | {
        "measure": measure,
        "score": score,
        "options": shown | {name: options.get(name) for name in ("measure", "score")},
        "entrants": {
            each.label: each.to_data() | {"tasks": 1 if _meta_learns(each) else tasks}
            for each in entrants
        },
        "reported": [each.label for each in entrants if not (tuned and each.grid)],
        "tuning": [],
    }


def _change_every(domain: Domain, steps: int, every: int | None) -> int | None:
    if not lifelong.is_distribution(domain):
        if every is not None:
            raise StructRLError(
                f"change_every needs a distribution of tasks, and {domain.name} is one task. "
                "Try four-rooms-goals, or tasks(of=[...])."
            )
        return None
    every = max(1, steps // DEFAULT_TASKS) if every is None else whole("change_every", every, 1)
    if steps % every:
        raise StructRLError(f"steps ({steps:,}) must be a multiple of change_every ({every:,}).")
    whole("The number of tasks, steps / change_every,", steps // every, 1, MOST_TASKS)
    return every


def _conduct(trials: Trials, entrants: list[Entrant], description: dict[str, Any]) -> Study:
    store, seeds = trials.store, range(*description["seeds"])
    if store is not None:
        store.claim("compare", description, study_report.FILES)
    tuning_results: Results = {}
    if candidates := [each for each in entrants if each.label not in description["reported"]]:
        tuning = range(*description["protocol"]["tuning_seeds"])
        tuning_results = trials.run(candidates, tuning)
        rows, description["tuning_measure"] = choose(
            candidates, tuning_results, tuning, description
        )
        dropped = {row["agent"] for row in rows if not row["chosen"]}
        entrants = [each for each in entrants if each.label not in dropped]
        description |= {"tuning": rows, "reported": [each.label for each in entrants]}
        if store is not None:
            store.claim("compare", description, ())
    results = trials.run(entrants, seeds, explained=store is not None)
    study = Study(
        description,
        results,
        tuning_results,
        trials.failures,
        functools.partial(_optimum, trials.domain, description["protocol"], seeds),
        functools.partial(trials.explain, entrants, seeds[0], results),
    )
    if store is not None:
        with progress("Writing the report"):
            study.save_to(store)
    return study


def _meta_learns(entrant: Entrant) -> bool:
    return bool(getattr(getattr(entrant.build, "func", entrant.build), "meta_learns", False))


def _trial(
    steps: int, every: int | None, entrant: Entrant, domain: Domain, seed: int
) -> tuple[Any, Floats]:
    if every is None or _meta_learns(entrant):
        agent = entrant.make(domain, seed)
        curve = train(agent, domain, steps, seed, keep_episodes=False).curve
    else:
        build = functools.partial(entrant.make, seed=seed)
        agent, curve = lifelong.live(build, domain, steps, every, seed)
    return agent, np.concatenate([getattr(curve, name) for name in COLUMNS], dtype=float)


def _optimum(domain: Domain, protocol: dict[str, Any], seeds: range, measure: str) -> Any:
    """The best score or, for each task in turn, its mean over the seeds."""
    from structrl.planning.ceiling import best_episode_return, best_reward_per_step

    best = best_episode_return if measure == "return" else best_reward_per_step
    if protocol["change_every"] is None:
        return best(domain)
    solved: dict[str, float] = {}
    totals = np.zeros(protocol["steps"] // protocol["change_every"])
    for seed in seeds:
        tasks = itertools.islice(lifelong.task_sequence(domain, seed), len(totals))
        for number, task in enumerate(tasks):
            if task.model is None or len(solved) > MOST_SOLVED_TASKS:
                return None
            if task.fingerprint not in solved:
                if (value := best(task)) is None:
                    return None
                solved[task.fingerprint] = value
            totals[number] += solved[task.fingerprint]
    return (totals / len(seeds)).tolist()

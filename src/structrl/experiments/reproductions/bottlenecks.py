"""Doorways found as bottlenecks, and used on new tasks (Stolle and Precup, 2002)."""

import functools
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Table
from structrl.core.loop import train
from structrl.core.rng import derive_seed
from structrl.domains.four_rooms import HALLWAYS, FourRooms
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.equal_tuning import Settings, exceeds, tuned
from structrl.experiments.statistics import mean_band
from structrl.planning.discovery.found import Discovery
from structrl.registry.agents import make_agent
from structrl.registry.discovery import discover_options
from structrl.reports.figures import draw_bands, new_figure
from structrl.reports.option_maps import draw_option_map

FLAT, INTRA, SMDP = "q-learning", "intra-option-q", "smdp-q"
INTERRUPTED = "smdp-q(interrupt=True)"
GRID = [{"alpha": a, "epsilon": e} for a in (0.125, 0.25, 0.5) for e in (0.05, 0.1, 0.2)]
TASKS, EPISODES, EARLY = 4, 100, 10  # per seed, per task, and those that count as early
TAXI_SUBGOALS = 12


def bottlenecks(setup: Setup) -> Reproduction:
    grids = dict.fromkeys((FLAT, INTERRUPTED, INTRA, SMDP), GRID)
    chosen, tuning = tuned(grids, lambda *run: float(_lengths(*run).mean()), setup, 20)

    def one_seed(seed: int) -> tuple[list[bool], dict[str, Floats]]:
        both = _explored(seed), discover_options(_empty(), seed=seed)
        return list(map(_has_doorways, both)), {n: _lengths(n, s, seed) for n, s in chosen.items()}

    runs = setup.over_seeds(one_seed, 100, "Discovery and new tasks")
    hits = np.array([run[0] for run in runs])
    lengths = {name: np.array([run[1][name] for run in runs]) for name in chosen}
    example = _explored(setup.seed)
    claims = [
        Claim(
            f"All four doorways are found, within one cell, in 95% of seeds: from {source}",
            "the doorways",
            f"{found.sum()} of {len(found)}",
            found.mean() >= 0.95,
        )
        for source, found in zip((example.source, "the table"), hits.T, strict=True)
    ]
    for name in (INTERRUPTED, INTRA, SMDP):
        claim = f"New tasks take more steps per episode with actions alone than with {name}"
        gap = exceeds(lengths[FLAT].mean(axis=1), lengths[name].mean(axis=1))
        claims.append(Claim(claim, "more", *gap, required=name != SMDP))
    sections = [_costs(lengths, example), tuning, _on_taxi(setup.seed)]
    return Reproduction(claims, _figure(example, lengths), sections)


@functools.cache
def _empty() -> FourRooms:
    return FourRooms(goal=(), start=())


@functools.lru_cache(maxsize=1)
def _explored(seed: int) -> Discovery:
    return discover_options(_empty(), steps=4000, seed=seed)


@functools.lru_cache(maxsize=1)
def _new_tasks(seed: int) -> list[FourRooms]:
    generator, cells = np.random.default_rng(derive_seed(seed, "new tasks")), _empty().cells
    pairs = (generator.choice(len(cells), 2, replace=False) for _ in range(TASKS))
    return [FourRooms(start=cells[start], goal=cells[goal]) for start, goal in pairs]


def _has_doorways(found: Discovery) -> bool:
    gaps = np.abs(np.array(HALLWAYS)[:, None] - np.array(found.subgoals)).sum(axis=2)
    return bool((gaps.min(axis=1) <= 1).all())


def _lengths(name: str, settings: Settings, seed: int) -> Floats:
    """The steps of each episode, averaged over the seed's tasks."""
    given = settings if name == FLAT else settings | {"options": _explored(seed)}
    runs = [
        train(make_agent(name, task, seed=TASKS * seed + number, **given), task, episodes=EPISODES)
        for number, task in enumerate(_new_tasks(seed))
    ]
    mean: Floats = np.mean([run.lengths for run in runs], axis=0)
    return mean


def _costs(lengths: dict[str, Floats], example: Discovery) -> Table:
    rows = []
    for name, each in lengths.items():
        total, saved = each.mean() * EPISODES, (lengths[FLAT] - each).mean() * EPISODES
        spans = (
            round(float(span.mean()), 1) for span in (each[:, 0], each[:, :EARLY], each[:, -20:])
        )
        spent = 0 if name == FLAT else example.steps or 0
        rows.append(
            [name, *spans, round(total), spent, round(spent / saved, 1) if saved > 0 else None]
        )
    columns = ["learner", "episode 1", f"1–{EARLY}", "last 20", "steps per task", "discovery"]
    return Table("Steps on a new task", [*columns, "tasks to repay it"], rows)


def _on_taxi(seed: int) -> Table:
    found = discover_options("taxi", n_options=TAXI_SUBGOALS, seed=seed)
    rows = [
        [*subgoal, int(option.initiation.sum())]
        for subgoal, option in zip(found.subgoals, found, strict=True)
    ]
    columns = ["x", "y", "passenger", "destination", "states where it starts"]
    return Table("The subgoals found on Taxi, in order", columns, rows)


def _figure(example: Discovery, lengths: dict[str, Floats]) -> Any:
    figure, panels = new_figure(3, 2, size=(4.2, 3.6))
    for axes, grid in zip(panels, example.maps(example.layout), strict=False):
        draw_option_map(axes, grid)
    episodes = np.arange(1, EPISODES + 1)
    draw_bands(panels[-1], {name: (episodes, *mean_band(each)) for name, each in lengths.items()})
    panels[-1].set(xscale="log", yscale="log", xlabel="episode", ylabel="steps per episode")
    panels[-1].set_title("New tasks, with and without the options", fontsize=10)
    return figure

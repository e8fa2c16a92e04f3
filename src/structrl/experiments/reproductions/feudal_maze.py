"""Feudal against flat Q-learning in the U maze (Dayan and Hinton, 1993)."""

from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Map, Table
from structrl.core.schedules import by_visits
from structrl.domains.u_maze import UMaze
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.equal_tuning import tuned
from structrl.experiments.statistics import mean_band
from structrl.planning.solve import solve
from structrl.registry.agents import make_agent
from structrl.registry.training import train
from structrl.reports.figures import draw_bands, draw_map, new_figure

FEUDAL, FLAT = "feudal-q", "q-learning"
_SHARED = [
    {"alpha": alpha, "epsilon": epsilon}
    for alpha in (1.0, 0.5, by_visits(1.0, 0.0, 10))
    for epsilon in (0.0, by_visits(0.1, 0.0, 5), 0.05)
]
GRIDS: dict[str, list[dict[str, Any]]] = {
    FEUDAL: [*_SHARED, *({"patience": patience} for patience in (0.5, 2.0, 4.0))],
    FLAT: [*_SHARED, *({"alpha": 1.0, "temperature": heat} for heat in (0.1, 0.3, 1.0))],
}
EPISODES, BLOCK, TUNING_SEEDS = 2000, 10, 4
MOST_STEPS = 2_000_000  # a run that needs more has stalled
SPANS = ((0, 10), (50, 100), (100, 300), (900, 1000), (1900, 2000))
USUAL, MOVED, SPLIT = (
    "goal in the U's mouth",
    "after the goal moves",
    "a wall splits the goal's quarter",
)


def feudal_maze(setup: Setup) -> Reproduction:
    mazes = {USUAL: UMaze(), MOVED: UMaze(goal=(8, 23)), SPLIT: UMaze(goal=(23, 8))}
    optimum = {case: -(solve(maze).start_value or 0.0) for case, maze in mazes.items()}

    def all_steps(name: str, settings: dict[str, Any], seed: int) -> float:
        agent = make_agent(name, mazes[USUAL], seed=seed, **settings)
        return train(agent, mazes[USUAL], MOST_STEPS, episodes=EPISODES).steps

    chosen, settings = tuned(GRIDS, all_steps, setup, TUNING_SEEDS)
    runs = setup.over_seeds(lambda seed: _one_seed(chosen, mazes, seed), 50, "Mazes")
    lengths = {key: np.array([run[key] for run in runs]) for key in runs[0]}
    stalled = int(np.isnan(lengths[FEUDAL, SPLIT][:, -1]).sum())

    def faster(claim: str, name: str, case: str, first: int, end: int, required: bool) -> Claim:
        other = FLAT if name == FEUDAL else FEUDAL
        own, others = (np.nanmean(lengths[each, case][:, first:end]) for each in (name, other))
        measured = f"{own:,.1f} against {others:,.1f} steps in episodes {first + 1} to {end}"
        published = None if end > 500 else "fewer steps"
        return Claim(claim, published, measured, own < others, required)

    claims = [
        faster("Flat learning is ahead at first", FLAT, USUAL, 0, 10, False),
        faster("Feudal learning overtakes it", FEUDAL, USUAL, 50, 300, True),
        faster("Feudal learning is ahead after the goal moves", FEUDAL, MOVED, 50, 300, False),
        faster(
            "Flat learning wins in the end: its paths are shorter", FLAT, USUAL, 1900, 2000, False
        ),
        Claim(
            "No run stalls where a wall splits a region",
            None,
            f"{stalled} of {len(runs)}",
            not stalled,
        ),
    ]
    rows = [
        [case, name, *_summary(lengths[name, case]), round(optimum[case], 1)]
        for case in mazes
        for name in GRIDS
    ]
    columns = ["maze", "agent", *(f"{a + 1}–{b}" for a, b in SPANS), "all steps", "optimum"]
    figure = _figure(mazes[USUAL], lengths, optimum, chosen[FEUDAL], setup.seed)
    return Reproduction(claims, figure, [Table("Steps per episode", columns, rows), settings])


def _summary(lengths: Floats) -> list[Any]:
    spans = [np.nanmean(lengths[:, first:end]).round(1) for first, end in SPANS]
    return [*spans, np.nansum(lengths, axis=1).mean().round()]


def _lengths(agent: Any, maze: UMaze) -> Floats:
    """NaN for the episodes that a stalled run never ended."""
    ended = train(agent, maze, MOST_STEPS, episodes=EPISODES).lengths
    return np.pad(ended.astype(float), (0, EPISODES - len(ended)), constant_values=np.nan)


def _one_seed(chosen: dict[str, Any], mazes: dict[str, UMaze], seed: int) -> dict[Any, Floats]:
    lengths = {}
    for name, settings in chosen.items():
        agent, fresh = (make_agent(name, mazes[c], seed=seed, **settings) for c in (USUAL, SPLIT))
        for case, learner in ((USUAL, agent), (MOVED, agent), (SPLIT, fresh)):
            lengths[name, case] = _lengths(learner, mazes[case])
    return lengths


def _figure(maze: UMaze, lengths: Any, optimum: Any, settings: dict[str, Any], seed: int) -> Any:
    figure, panels = new_figure(3, 2, size=(4.4, 4.0))
    episodes = np.arange(BLOCK, EPISODES + 1, BLOCK)
    for axes, case in zip(panels, optimum, strict=False):
        blocks = {n: lengths[n, case].reshape(-1, len(episodes), BLOCK).mean(axis=2) for n in GRIDS}
        draw_bands(axes, {n: (episodes, *mean_band(b)) for n, b in blocks.items()}, optimum[case])
        axes.set(xscale="log", yscale="log", xlabel="episode", ylabel="steps per episode")
        axes.set_title(case, fontsize=10)
    agent = make_agent(FEUDAL, maze, seed=seed, **settings)
    train(agent, maze, MOST_STEPS, episodes=EPISODES)
    maps = [part for part in agent.sections() if isinstance(part, Map)]
    low, high = maze.low - 0.5, maze.high - 0.5
    for axes, orders in zip(panels[3:], maps, strict=False):
        draw_map(axes, orders, 0.0, 1.0)
        axes.plot([low, low, high, high], [low, high, high, low], color="black", linewidth=2)
    return figure

"""The value-based option architecture: its optimal values, and what its options carry over."""

import functools
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Table
from structrl.domains.four_rooms_goals import FourRoomsGoals
from structrl.experiments.lifelong import live
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.equal_tuning import Settings, exceeds, tuned
from structrl.experiments.statistics import mean_band
from structrl.planning.solve import solve
from structrl.registry.agents import make_agent
from structrl.registry.augmenting import augmented
from structrl.registry.domains import make_domain
from structrl.reports.figures import draw_bands, new_figure
from structrl.reports.option_maps import draw_option_map

DOMAINS = ("four-rooms", "taxi", "FrozenLake-v1")
COUNTS, TERMINATIONS = (1, 2, 4, 8), (0.0, 0.1, 0.5, 0.9, 1.0)
TOLERANCE = 1e-8
TASKS, STEPS = 6, 10_000  # per run, and per task
KEPT, FORGOTTEN = "value-options", "value-options(keep=False)"
FULL = "value-options(local=False)"  # Q-learning that starts afresh on each task

_LOCAL = [
    {"alpha": alpha, "epsilon": epsilon, "termination": termination}
    for alpha in (0.25, 0.5)
    for epsilon in (0.1, 0.2)
    for termination in (0.25, 0.5, 0.75)
]
GRIDS: dict[str, list[Settings]] = {
    KEPT: _LOCAL,
    FORGOTTEN: _LOCAL,
    FULL: [{"alpha": a, "epsilon": e} for a in (0.1, 0.25, 0.5, 0.75) for e in (0.1, 0.2, 0.3)],
}


def value_options(setup: Setup) -> Reproduction:
    gaps = {spec: _largest_gap(spec) for spec in DOMAINS}
    chosen, tuning = tuned(GRIDS, lambda *run: -_lifetime(*run)[1][1:].sum(), setup, 20)

    def one_seed(seed: int) -> dict[str, Floats]:
        return {name: _lifetime(name, settings, seed)[1] for name, settings in chosen.items()}

    runs = setup.over_seeds(one_seed, 100, "New tasks")
    goals = {name: np.array([run[name] for run in runs]) for name in GRIDS}
    later = {name: each[:, 1:].sum(axis=2).mean(axis=1) for name, each in goals.items()}
    claims = [
        Claim(
            "Augmented optimal values equal the flat ones, for every β and number of options",
            None,
            f"largest gap {max(gaps.values()):.1e}",
            max(gaps.values()) <= 2 * TOLERANCE,
        ),
        Claim(
            "Local options carry over: kept, they reach more goals on a new task than forgotten",
            None,
            *exceeds(later[KEPT], later[FORGOTTEN]),
            required=False,
        ),
        Claim(
            "Local options, learned afresh, reach more goals than the full state alone",
            None,
            *exceeds(later[FORGOTTEN], later[FULL]),
            required=False,
        ),
    ]
    title = f"Optimal values, with β in {TERMINATIONS} and {COUNTS} options"
    exact = Table(title, ["domain", "largest gap"], [list(row) for row in gaps.items()])
    rows = [[name, *_totals(each)] for name, each in goals.items()]
    columns = ["learner", "first task", "later tasks", "their first half"]
    reached = Table(f"Goals in {STEPS:,} steps", columns, rows)
    agent = _lifetime(KEPT, chosen[KEPT], setup.seed)[0]
    return Reproduction(claims, _figure(goals, agent), [exact, reached, tuning])


def _totals(goals: Floats) -> list[float]:
    spans = goals[:, 0], goals[:, 1:], goals[:, 1:, : goals.shape[2] // 2]
    return [round(float(span.sum(axis=-1).mean()), 1) for span in spans]


def _largest_gap(spec: str) -> float:
    flat = make_domain(spec)
    values = solve(flat, tolerance=TOLERANCE).values
    tables = (
        solve(augmented(flat, count, termination), tolerance=TOLERANCE).values.reshape(
            -1, count + 1
        )
        for count in COUNTS
        for termination in TERMINATIONS
    )
    return max(float(np.abs(table - values[:, None]).max()) for table in tables)


@functools.cache
def _rooms() -> FourRoomsGoals:
    return FourRoomsGoals()


def _lifetime(name: str, settings: Settings, seed: int) -> tuple[Any, Floats]:
    """The agent, and as (tasks, points) the goals that it reached."""
    build = functools.partial(make_agent, name, seed=seed, **settings)
    agent, curve = live(build, _rooms(), TASKS * STEPS, STEPS, seed)
    return agent, curve.rewards.reshape(TASKS, -1)


def _figure(goals: dict[str, Floats], agent: Any) -> Any:
    figure, (curves, *maps) = new_figure(3, size=(4.6, 3.8))
    points = goals[KEPT].shape[2]
    steps = STEPS * np.arange(1, points + 1) / points
    rates = {name: each[:, 1:].mean(axis=1) * points / STEPS for name, each in goals.items()}
    draw_bands(curves, {name: (steps, *mean_band(each)) for name, each in rates.items()})
    curves.set(xlabel="steps since the goal moved", ylabel="goals per step")
    curves.set_title(f"Tasks 2 to {TASKS}", fontsize=10)
    for axes, grid in zip(maps, agent.sections()[-4:], strict=False):
        draw_option_map(axes, grid)
    return figure

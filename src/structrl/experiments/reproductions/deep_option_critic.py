"""Option-critic with a deliberation cost (Harb, Bacon, Klissarov and Precup, 2018)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.core.explanation import Table
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.deep_runs import FRESH_SEED, over_agents
from structrl.experiments.statistics import mean_band
from structrl.planning.solve import solve
from structrl.registry.domains import make_domain
from structrl.reports.figures import draw_bands, new_figure

SEEDS, POINTS, ROUND = 5, 20, 1024
ROOMS_STEPS, POLE_STEPS = 200 * ROUND, 100 * ROUND
COSTS = (0.0, 0.003, 0.01, 0.03)
DEFAULT_COST = 0.01
NEAR_OPTIMAL = 1.25  # times the least expected steps to the goal
POLE_SOLVED, POLE_EPISODES = 475.0, 20


def _in_rooms(rooms: Domain, agents: Sequence[Any]) -> list[Floats]:
    """At each point, the steps per episode and per option, exploration included."""
    points = []
    for _ in range(POINTS):
        stretch = ROOMS_STEPS // POINTS
        runs = DeepAgent.train_together(agents, rooms, stretch)
        pairs = zip(runs, agents, strict=True)
        points.append([[run.lengths.mean(), a.reports["steps per option"]] for run, a in pairs])
    return list(np.swapaxes(points, 0, 1))


def _on_pole(pole: Domain, agents: Sequence[Any]) -> list[float]:
    DeepAgent.train_together(agents, pole, POLE_STEPS)
    return [agent.evaluate(pole, POLE_EPISODES, FRESH_SEED).mean_return for agent in agents]


def _least_steps(rooms: Domain) -> float:
    gamma = 1 - 1e-6  # The goal's reward, discounted, is 1 − (steps − 1)·(1 − γ) to first order.
    return 1 + (1 - float(solve(rooms, gamma=gamma, tolerance=1e-9).start_value or 0)) / (1 - gamma)


def deep_option_critic(setup: Setup) -> Reproduction:
    rooms, pole = make_domain("four-rooms(rules='option-critic')"), make_domain("CartPole-v1")
    specs = {c: f"deep-option-critic(deliberation_cost={c}, evaluate_every=0)" for c in COSTS}
    in_rooms = over_agents(setup, specs, rooms, partial(_in_rooms, rooms), SEEDS)
    curves = {cost: np.array(runs) for cost, runs in in_rooms.items()}
    default = {"default": "deep-option-critic"}
    (returns,) = over_agents(setup, default, pole, partial(_on_pole, pole), SEEDS).values()
    least, worst = _least_steps(rooms), curves[DEFAULT_COST][:, -1, 0].max()
    final = np.array([curve[:, -1].mean(0) for curve in curves.values()])
    claims = [
        Claim(
            f"Every seed learns four rooms, to within {NEAR_OPTIMAL - 1:.0%} of {least:.1f} steps",
            None,
            f"{worst:.1f} in the worst seed",
            worst <= NEAR_OPTIMAL * least,
        ),
        Claim(
            f"Every seed learns CartPole-v1, to {POLE_SOLVED:g} or more",
            None,
            f"{min(returns):.0f} in the worst seed",
            min(returns) >= POLE_SOLVED,
        ),
        Claim(
            "Options last longer as the deliberation cost rises",
            "yes, on Atari",
            ", ".join(f"{length:.1f}" for length in final[:, 1]) + " steps",
            bool((np.diff(final[:, 1]) > 0).all()),
        ),
    ]
    figure, panels = new_figure(2, size=(5.0, 4.0))
    steps, measures = np.linspace(0, ROOMS_STEPS, POINTS + 1)[1:] / 1000, ("episode", "option")
    for column, (axes, measure) in enumerate(zip(panels, measures, strict=True)):
        bands = {f"cost {c:g}": (steps, *mean_band(v[..., column])) for c, v in curves.items()}
        draw_bands(axes, bands, least if measure == "episode" else None)
        axes.set(title="Four rooms", xlabel="thousands of steps", ylabel=f"steps per {measure}")
        axes.set_ylim(0, 4 * least)
    rows = [[cost, *row] for cost, row in zip(COSTS, final.round(1).tolist(), strict=True)]
    columns = ["deliberation cost", "steps per episode", "steps per option"]
    return Reproduction(claims, figure, [Table("Four rooms, at the end", columns, rows)])

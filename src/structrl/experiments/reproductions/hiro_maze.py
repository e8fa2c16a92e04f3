"""HIRO in Point Maze, beside flat TD3 (Nachum, Gu, Lee and Levine, 2018)."""

from functools import partial

from structrl.domains.point_maze import PointMaze
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.deep_runs import (
    count_solved,
    draw_solved,
    median_steps,
    over_agents,
    solved_table,
    summary,
    thousands,
    until_solved,
)
from structrl.reports.figures import new_figure

SEEDS, BUDGET, MEDIAN_LIMIT, SUCCESS = 5, 300_000, 200_000, 0.8
# The best of twelve settings for the 10-step TD3, on seeds from 100. Plain TD3 solved under none.
_FLAT = (
    "gamma=0.998, width=128, batch=64, updates_per_step=0.3, critic_alpha=0.003, tau=0.2, "
    "noise=0.5, warm_up=4000, envs=10, evaluation_episodes=20"
)
AGENTS = {
    "HIRO": "hiro(evaluation_episodes=20)",
    "HIRO, no relabelling": "hiro(evaluation_episodes=20, relabel=False)",
    "TD3": f"td3({_FLAT})",
    "TD3, 10-step returns, held noise": f"td3({_FLAT}, n_steps=10, hold_noise=10)",
}


def hiro_maze(setup: Setup) -> Reproduction:
    maze = PointMaze()
    trial = partial(until_solved, maze, BUDGET, SUCCESS, [maze])
    results = over_agents(setup, AGENTS, maze, trial, SEEDS)
    hiro, unrelabelled, flat, n_step = results.values()
    median = median_steps(hiro)
    claims = [
        Claim(
            f"Every seed of HIRO solves Point Maze within {thousands(BUDGET)} steps",
            None,
            f"{count_solved(hiro)} of {len(hiro)}",
            count_solved(hiro) == len(hiro),
        ),
        Claim(
            f"Its median is at most {thousands(MEDIAN_LIMIT)}",
            None,
            thousands(median),
            median <= MEDIAN_LIMIT,
        ),
    ]
    for rival, published, theirs in (
        ("plain TD3", "yes, with an ant", flat),
        ("TD3 with 10-step returns and held noise", None, n_step),
        ("HIRO without relabelling", "mainly on Ant Push and Ant Fall", unrelabelled),
    ):
        sooner = median < median_steps(theirs)
        claims.append(
            Claim(f"It is sooner than {rival}", published, summary(theirs), sooner, False)
        )
    figure, (axes,) = new_figure()
    draw_solved(axes, results, BUDGET)
    axes.set_title("Point Maze")
    title = f"Steps until the third evaluation in a row with {SUCCESS:.0%} success at the last step"
    return Reproduction(claims, figure, [solved_table(title, results)])

"""Traces, replay and models spread a reward faster than one-step Q-learning; traces can mislead.

In the Dyna maze every agent's first episode is a random walk. Speed is the steps of the next 29
episodes, with each agent's best α on other seeds. The bad case looks at the greedy policy straight
after that walk, which is full of loops.
"""

from functools import partial
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Map, Table
from structrl.core.loop import train
from structrl.domains.classics import DynaMaze
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.statistics import mean_band, mean_interval
from structrl.registry.agents import make_agent
from structrl.reports.figures import draw_bands, draw_map, new_figure

ONE_STEP, BACKWARD, FORWARD = "q-learning", "replay", "replay(order='forward')"
REPLACING = "sarsa-lambda(lambda_=0.9)"
ACCUMULATING = "sarsa-lambda(lambda_=0.9, traces='accumulating')"
FASTER = [
    ("Traces beat one-step Q-learning", REPLACING, ONE_STEP),
    ("Backward replay beats one-step Q-learning", BACKWARD, ONE_STEP),
    ("Backward replay beats forward replay", BACKWARD, FORWARD),
    ("Dyna-Q beats one-step Q-learning", "dyna-q", ONE_STEP),
    ("Prioritized sweeping beats Dyna-Q", "prioritized-sweeping", "dyna-q"),
]
EPISODES, ALPHAS, TUNING_SEEDS = 30, (0.1, 0.5, 1.0), range(10**9, 10**9 + 30)


def lengths(maze: DynaMaze, agent: str, alpha: float, seed: int) -> Floats:
    learner = make_agent(agent, maze, seed=seed, alpha=alpha, epsilon=0.1)
    return train(learner, maze, episodes=EPISODES).lengths[1:].astype(float)


def best_alpha(maze: DynaMaze, agent: str) -> float:
    return min(ALPHAS, key=lambda a: sum(lengths(maze, agent, a, s).sum() for s in TUNING_SEEDS))


def after_the_walk(maze: DynaMaze, agent: str, seed: int) -> tuple[float, Map]:
    """The share of the credited cells from which the greedy policy circles for ever, and a map."""
    learner = make_agent(agent, maze, seed=seed, alpha=0.1, epsilon=0.1)
    train(learner, maze, episodes=1)
    policy = learner.policy()
    credited = [cell for cell in maze.states() if learner.q_values(cell).max() > 0]
    circling = []
    for first in credited:
        cell, path = first, set()
        while cell in credited and cell not in path:
            path.add(cell)
            cell = maze.outcomes(cell, policy(cell))[0].next_state
        circling += [first] if cell in path else []
    arrows = maze.layout().policy_map(policy.table()).symbols
    symbols = [arrows[r][c] if (r, c) in credited + maze.goals else "" for r, c in maze.states()]
    shades = [1.0 if cell in circling else np.nan for cell in maze.states()]
    return len(circling) / len(credited), maze.to_map(agent, symbols, shades)


def run(setup: Setup) -> Reproduction:
    maze = DynaMaze()
    agents = dict.fromkeys([ONE_STEP, *(agent for _, *pair in FASTER for agent in pair)])
    alphas = {agent: best_alpha(maze, agent) for agent in agents}
    curves = {
        agent: np.array(setup.over_seeds(partial(lengths, maze, agent, alpha), 100, agent))
        for agent, alpha in alphas.items()
    }
    claims = []
    for claim, fast, slow in FASTER:
        saved, (low, high) = mean_interval((curves[slow] - curves[fast]).sum(axis=1))
        measured = f"{saved:,.0f} fewer steps ({low:,.0f} to {high:,.0f})"
        claims.append(Claim(claim, "faster", measured, low > 0, required=slow != "dyna-q"))

    walks = {
        agent: setup.over_seeds(partial(after_the_walk, maze, agent), 100, agent)
        for agent in (ACCUMULATING, REPLACING, BACKWARD)
    }
    shares = {agent: np.array([share for share, _ in each]) for agent, each in walks.items()}
    for claim, agent, published in (
        ("After a walk with loops, accumulating traces credit them", ACCUMULATING, "a bad case"),
        ("Replacing traces leave no circle", REPLACING, None),
        ("Backward replay leaves no circle", BACKWARD, None),
    ):
        share, (low, high) = mean_interval(shares[agent])
        measured = f"circles from {share:.0%} of credited cells ({low:.0%} to {high:.0%})"
        claims.append(Claim(claim, published, measured, low > 0 if published else share == 0))

    figure, (speed, *maps) = new_figure(3, size=(5.0, 4.2))
    figure.set_layout_engine("constrained", wspace=0.08)
    episodes = np.arange(2, EPISODES + 1)
    draw_bands(speed, {agent: (episodes, *mean_band(each)) for agent, each in curves.items()})
    speed.set(title="Dyna maze", xlabel="episode", ylabel="steps", yscale="log")
    worst = int(shares[ACCUMULATING].argmax())
    titles = {
        ACCUMULATING: "Accumulating traces after one episode\n(worst seed; shaded cells circle)",
        BACKWARD: "Backward replay after one episode\n(the same seed)",
    }
    for axes, (agent, title) in zip(maps, titles.items(), strict=True):
        draw_map(axes, walks[agent][worst][1], 0.0, 3.0)
        axes.set_title(title, fontsize=10)
    rows: list[list[Any]] = [[a, alphas[a], round(curves[a].sum(axis=1).mean())] for a in curves]
    table = Table(f"Episodes 2 to {EPISODES}", ["agent", "best alpha", "steps"], rows)
    return Reproduction(claims, figure, [table])

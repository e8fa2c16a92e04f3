"""Pac-Man from objects: rules for the ghosts too, and search in place of a table."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.objects.doormax_rules import BrokenAssumptionError
from structrl.core.explanation import Lines
from structrl.core.loop import train
from structrl.domains.pacman import WIN, PacMan
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.statistics import mean_band
from structrl.registry.agents import make_agent
from structrl.reports.figures import draw_bands, new_figure

CHECKPOINTS = (0, 250, 500, 1000)
GAMES = 10
LOOKAHEAD = 300
LARGER = """
#########
#P. . .G#
# ## ## #
#o . . .#
# ## ## #
#. . . G#
#########"""


def share_won(policy: Any, domain: PacMan, games: int, seed: int) -> float:
    generator, won = np.random.default_rng(seed), 0
    for _ in range(games):
        state = domain.sample_start(generator)
        for _ in range(domain.step_limit):
            outcome = domain.sample(state, policy(state), generator)
            state = outcome.next_state
            if outcome.terminated:
                won += outcome.reward == WIN
                break
    return won / games


class Trial(NamedTuple):
    shares: list[float]  # of games won at each checkpoint, avoiding the unknown
    optimistic: float  # at the end, still seeking it
    carried: float
    rules: list[str]


def _one_seed(maze: PacMan, larger: PacMan, seed: int) -> Trial:
    agent = make_agent("occam-r-max", maze, seed=seed, lookahead=LOOKAHEAD, optimistic_policy=False)
    shares = []
    for steps in np.diff(CHECKPOINTS, prepend=0).tolist():
        if steps:
            train(agent, maze, steps)
        shares.append(share_won(agent.policy(), maze, GAMES, seed))
    return Trial(
        shares,
        share_won(agent.carried_to(maze, optimistic_policy=True).policy(), maze, GAMES, seed),
        share_won(agent.carried_to(larger).policy(), larger, GAMES // 2, seed),
        agent.rules.lines(),
    )


def _complaint_of_doormax(maze: PacMan, seed: int) -> str:
    try:
        train(make_agent("doormax", maze, seed=seed), maze, CHECKPOINTS[-1])
    except BrokenAssumptionError as error:
        return str(error)
    return ""


def pacman(setup: Setup) -> Reproduction:
    maze = PacMan()
    runs = setup.over_seeds(partial(_one_seed, maze, PacMan(LARGER)), 3, "occam-r-max")
    shares = np.array([run.shares for run in runs])
    first, last = shares[:, 0].mean(), shares[:, -1].mean()
    carried = float(np.mean([run.carried for run in runs]))
    optimistic = float(np.mean([run.optimistic for run in runs]))
    ghosts = sum(any("ghost.x" in line and "probability" in line for line in r.rules) for r in runs)
    complaint = _complaint_of_doormax(maze, setup.seed)
    claims = [
        Claim(
            f"After {CHECKPOINTS[-1]:,} steps Occam R-max wins 80%, avoiding the unknown",
            None,
            f"{last:.0%}, from {first:.0%}",
            last >= 0.8,
        ),
        Claim(
            "So does its policy that still seeks the unknown",
            None,
            f"{optimistic:.0%}",
            optimistic >= 0.8,
            required=False,
        ),
        Claim(
            "It has rules with chances for the ghosts",
            None,
            f"{ghosts} of {len(runs)} seeds",
            ghosts == len(runs),
        ),
        Claim(
            "Carried to a larger maze with two ghosts, it wins half with no more learning",
            None,
            f"{carried:.0%}",
            carried >= 0.5,
            required=False,
        ),
        Claim(
            "DOORmax reports that it cannot learn this",
            None,
            "it does" if complaint else "it does not",
            bool(complaint),
        ),
    ]
    figure, (axes,) = new_figure()
    draw_bands(axes, {"occam-r-max": (CHECKPOINTS, *mean_band(shares))})
    axes.set(
        xlabel="steps of learning", ylabel="share of games won", title="Pac-Man", ylim=(0, 1.05)
    )
    north = [line for line in runs[0].rules if line.startswith("north")]
    return Reproduction(
        claims, figure, [Lines("Rules for north", north), Lines("DOORmax", [complaint])]
    )

"""FuN's manager as the only carrier of a cue (Vezhnevets et al., 2017)."""

import math
from functools import partial

from structrl.domains.t_maze import CUE, TMaze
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

SEEDS, BUDGET, CORRIDOR, SUCCESS, SHARE = 5, 500_000, 40, 0.95, 0.8
_EVALUATION = "evaluate_every=8000, evaluation_episodes=32"
_FUN = f"hide_from_worker=[{CUE}], {_EVALUATION}"
_LSTM = "lstm=True, rollout=100, epochs=2, minibatches=1, trace=0.8, entropy=0.02"
AGENTS = {
    "FuN": f"fun({_FUN})",
    "FuN, no intrinsic reward": f"fun({_FUN}, intrinsic_weight=0)",
    "FuN, goals zeroed": f"fun({_FUN}, use_goals=False)",
    "LSTM": f"ppo({_LSTM}, {_EVALUATION})",
}


def fun_memory(setup: Setup) -> Reproduction:
    maze = TMaze(CORRIDOR)
    # The worker never sees the cue, so a misleading maze flips the manager's alone.
    trial = partial(until_solved, maze, BUDGET, SUCCESS, [maze, TMaze(CORRIDOR, misleading=True)])
    results = over_agents(setup, AGENTS, maze, trial, SEEDS)
    fun, unpaid, zeroed, lstm = results.values()
    flipped = [each.successes[1] for each in fun if each.steps < math.inf]
    claims = [
        Claim(
            f"With the cue hidden from the worker, 4 in 5 seeds solve corridor {CORRIDOR} within "
            f"{thousands(BUDGET)} steps",
            None,
            summary(fun),
            count_solved(fun) >= SHARE * len(fun),
        ),
        Claim(
            "Flipping the manager's cue flips the choice",
            None,
            f"{1 - max(flipped):.0%} of episodes in the worst seed" if flipped else "none solved",
            bool(flipped) and 1 - max(flipped) >= SUCCESS,
        ),
        Claim(
            "With its goals zeroed it fails", None, summary(zeroed), not count_solved(zeroed), False
        ),
    ]
    for rival, published, theirs in (
        ("an LSTM", "yes, in 3-D mazes", lstm),
        ("FuN without the intrinsic reward", None, unpaid),
    ):
        sooner = median_steps(fun) < median_steps(theirs)
        claims.append(
            Claim(f"It is sooner than {rival}", published, summary(theirs), sooner, False)
        )
    figure, (axes,) = new_figure()
    draw_solved(axes, results, BUDGET)
    axes.set_title(f"T-maze with a corridor of {CORRIDOR}")
    title = f"Steps until the third evaluation in a row with {SUCCESS:.0%} success"
    return Reproduction(claims, figure, [solved_table(title, results)])

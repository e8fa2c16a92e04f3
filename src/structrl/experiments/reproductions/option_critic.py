"""Option-Critic when the goal moves (Bacon, Harb and Precup, 2017)."""

import functools
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Table
from structrl.core.loop import train
from structrl.core.rng import derive_seed
from structrl.domains.four_rooms import HALLWAYS
from structrl.domains.four_rooms_goals import FourRoomsGoals
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.equal_tuning import Settings, exceeds, tuned
from structrl.experiments.statistics import mean_band
from structrl.registry.agents import make_agent
from structrl.reports.figures import draw_bands, new_figure
from structrl.reports.option_maps import draw_option_map

FIRST_GOAL = (7, 9)
LATER_GOALS = [(row, column) for row in range(8, 12) for column in range(7, 12)]
EPISODES, RECOVERY, BLOCK = 1000, 100, 10
EIGHT, FOUR = "option-critic(options=8)", "option-critic(options=4)"
SARSA, ACTOR_CRITIC = "sarsa-lambda(lambda_=0)", "actor-critic"

_EXPLORING = [{"epsilon": e} for e in (0.1, 0.2, 0.3, 0.45)] + [
    {"temperature": t} for t in (0.03, 0.1)
]
_WITH_OPTIONS = [
    {"alpha": a, "policy_alpha": p, "termination_alpha": t, "deliberation_cost": c, "epsilon": 0.01}
    for a in (0.8, 1.0)
    for p in (None, 2.0, 4.0)
    for t, c in ((0.25, 0.0), (2.0, 0.01), (25.0, 0.03))
]
GRIDS: dict[str, list[Settings]] = {
    EIGHT: _WITH_OPTIONS,
    FOUR: _WITH_OPTIONS,
    ACTOR_CRITIC: [
        {"critic_alpha": c, "alpha": a} for c in (0.5, 0.65, 0.8) for a in (None, 0.5, 1, 1.5, 2, 4)
    ],
    SARSA: [{"alpha": a, **exploring} for a in (0.25, 0.4, 0.6) for exploring in _EXPLORING],
}
COSTS = (0.0, 0.01, 0.03, 0.1)
_COLLAPSING = {"alpha": 0.8, "policy_alpha": 4.0, "termination_alpha": 25.0, "epsilon": 0.01}


def option_critic(setup: Setup) -> Reproduction:
    chosen, tuning = tuned(GRIDS, _recovery, setup, 40)
    runs = setup.over_seeds(lambda seed: _one_seed(chosen, seed), 200, "Moving the goal")
    measured = {key: np.array([run[key] for run in runs]) for key in runs[0]}
    after = {name: measured[name][:, EPISODES:] for name in GRIDS}
    claims = [
        Claim(
            f"In the {RECOVERY} episodes after the move, {rival} takes longer than {name}",
            "longer",
            *exceeds(*(after[each][:, :RECOVERY].mean(axis=1) for each in (rival, name))),
            required=False,
        )
        for name in (EIGHT, FOUR)
        for rival in (SARSA, ACTOR_CRITIC)
    ]
    cells = np.array(list(_rooms().cells))
    beside = np.abs(cells[:, None] - np.array(HALLWAYS)).sum(axis=2) <= 1
    # Options end near the goal wherever that is, so its doorway would prove nothing.
    near = beside[:, [hallway != FIRST_GOAL for hallway in HALLWAYS]].any(axis=1)
    elsewhere = ~beside.any(axis=1)
    stops, lasting = measured["stops"], measured["lasting"]
    claims += [
        Claim(
            "Options are likelier to end beside a doorway, the goal's left aside, than elsewhere",
            "likelier",
            *exceeds(stops[:, near].mean(axis=1), stops[:, elsewhere].mean(axis=1), 3),
            required=False,
        ),
        Claim(
            "Options last more steps with a deliberation cost of 0.03 than with none",
            "more",
            *exceeds(lasting[:, COSTS.index(0.03)], lasting[:, 0], 2),
        ),
    ]
    spans = {"1–100": (0, 100), "901–1000": (900, 1000), "1001–1100": (1000, 1100)}
    spans |= {"1901–2000": (1900, 2000), "1001–2000": (1000, 2000)}
    rows = [[n, *(measured[n][:, a:b].mean().round(1) for a, b in spans.values())] for n in GRIDS]
    steps = Table("Steps per episode; the goal moves after 1,000", ["learner", *spans], rows)
    columns = COSTS, lasting.mean(axis=0).round(2), measured["largest share"].mean(axis=0).round(2)
    usage = Table(
        "Eight options after 1,000 episodes, with termination_alpha=25",
        ["deliberation cost", "mean steps", "largest share of steps"],
        np.transpose(columns).tolist(),
    )
    figure = _figure(measured, _first_goal(FOUR, chosen[FOUR], setup.seed)[0])
    return Reproduction(claims, figure, [steps, usage, tuning])


@functools.cache
def _rooms() -> FourRoomsGoals:
    return FourRoomsGoals(goals=[FIRST_GOAL, *LATER_GOALS])


def _first_goal(name: str, settings: Settings, seed: int) -> tuple[Any, Any]:
    agent = make_agent(name, _rooms(), seed=seed, **settings)
    return agent, train(agent, _rooms().task(FIRST_GOAL), episodes=EPISODES).lengths


def _moved_goal(agent: Any, episodes: int) -> Any:
    world = derive_seed(agent.seed, "moved goal")
    task = _rooms().task(LATER_GOALS[world % len(LATER_GOALS)])
    return train(agent, task, seed=world, episodes=episodes).lengths


def _recovery(name: str, settings: Settings, seed: int) -> float:
    return float(_moved_goal(_first_goal(name, settings, seed)[0], RECOVERY).mean())


def _one_seed(chosen: dict[str, Settings], seed: int) -> dict[str, Any]:
    measured = {}
    for name, settings in chosen.items():
        agent, before = _first_goal(name, settings, seed)
        if name == FOUR:
            measured["stops"] = agent.terminations().mean(axis=1)
        measured[name] = np.append(before, _moved_goal(agent, EPISODES))
    costly = (_COLLAPSING | {"deliberation_cost": cost} for cost in COSTS)
    usages = [_first_goal(EIGHT, settings, seed)[0].usage() for settings in costly]
    measured["lasting"] = [usage.mean_length for usage in usages]
    measured["largest share"] = [usage.shares.max() for usage in usages]
    return measured


def _figure(measured: dict[str, Floats], agent: Any) -> Any:
    figure, (unused,) = new_figure(size=(13.0, 7.0))
    unused.remove()
    top, bottom = figure.subfigures(2, 1, height_ratios=(4, 2.8), squeeze=False).flat
    curves, mean = top.subplots(1, 2, width_ratios=(2.4, 1))
    episodes = np.arange(BLOCK, 2 * EPISODES + 1, BLOCK)
    blocks = {n: measured[n].reshape(-1, len(episodes), BLOCK).mean(axis=2) for n in GRIDS}
    draw_bands(curves, {name: (episodes, *mean_band(each)) for name, each in blocks.items()})
    curves.set(yscale="log", xlabel="episode", ylabel="steps per episode")
    curves.set_title("The goal moves after 1,000 episodes", fontsize=10)
    stops = measured["stops"].mean(axis=0)
    draw_option_map(
        mean, _rooms().to_map("Over all options and seeds", None, stops, "mean termination")
    )
    for axes, grid in zip(bottom.subplots(1, 4), agent.sections()[-4:], strict=True):
        draw_option_map(axes, grid)
    return figure

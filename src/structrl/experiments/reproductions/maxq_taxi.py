"""MAXQ with and without state abstraction, on the fickle Taxi (Dietterich, 2000)."""

import itertools
from typing import Any

import numpy as np

from structrl.agents.hierarchical.maxq import MAXQ
from structrl.core.arrays import Floats
from structrl.core.explanation import Table
from structrl.core.schedules import by_visits
from structrl.domains.taxi import Taxi
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.equal_tuning import tuned
from structrl.experiments.statistics import mean_band
from structrl.planning.solve import solve
from structrl.registry.agents import make_agent
from structrl.registry.training import train
from structrl.reports.figures import draw_bands, draw_graph, new_figure

FLAT, PLAIN, ABSTRACT, POLLING = AGENTS = {
    "flat Q": "q-learning",
    "MAXQ, no abstraction": "maxq(all_goals=False, execution='hierarchical', abstract=False)",
    "MAXQ, abstraction": "maxq(all_goals=False, execution='hierarchical')",
    "MAXQ, abstraction, polling": "maxq(all_goals=False, execution='polling')",
}
STEPS, POINTS, TUNING_SEEDS = 200_000, 100, 2
GRID = [
    {"alpha": alpha, "epsilon": epsilon}
    for alpha, epsilon in itertools.product(
        (0.25, 0.5, by_visits(1.0, 0.0, 1), by_visits(1.0, 0.0, 10)), (0.0, by_visits(0.1, 0.0, 5))
    )
]
NEAR = 3.0  # of the optimal return


def maxq_taxi(setup: Setup) -> Reproduction:
    taxi = Taxi(rainy=True, fickle=True, delivery_reward=20.0)
    optimum = solve(taxi).start_value or 0.0
    steps = np.arange(1, POINTS + 1) * STEPS // POINTS

    def cost(name: str, settings: dict[str, Any], seed: int) -> float:
        return -float(_returns(taxi, AGENTS[name], settings, seed).mean())

    chosen, _ = tuned(dict.fromkeys(AGENTS, GRID), cost, setup, TUNING_SEEDS)
    curves = {name: _curves(taxi, AGENTS[name], chosen[name], setup) for name in AGENTS}
    near = {
        name: _first(each.mean(axis=0) > optimum - NEAR, steps) for name, each in curves.items()
    }
    final = {name: float(each[:, -20:].mean()) for name, each in curves.items()}
    agent, whole = MAXQ(taxi), MAXQ(Taxi(), abstract=False)

    def against(name: str, other: str) -> str:
        return f"{near[name]:,.0f} steps against {near[other]:,.0f}"

    claims = [
        Claim(
            "Values stored with abstraction", 632, agent.stored_values, agent.stored_values == 632
        ),
        Claim(
            "Values stored without abstraction, on the 500 states that leave out fickleness",
            14_000,
            whole.stored_values,
            whole.stored_values == 14_000,
        ),
        Claim(
            f"With abstraction MAXQ comes within {NEAR:g} of the optimal return before flat Q",
            None,
            against(ABSTRACT, FLAT),
            near[ABSTRACT] < near[FLAT],
        ),
        Claim(
            "Abstraction speeds MAXQ up",
            None,
            against(ABSTRACT, PLAIN),
            near[ABSTRACT] < near[PLAIN],
        ),
        Claim(
            "Without abstraction MAXQ takes longer than flat Q",
            None,
            against(PLAIN, FLAT),
            near[PLAIN] > near[FLAT],
            required=False,
        ),
        Claim(
            "Flat Q ends better than MAXQ that finishes each subtask",
            None,
            f"{final[FLAT]:.2f} against {final[ABSTRACT]:.2f}",
            final[FLAT] > final[ABSTRACT],
            required=False,
        ),
        Claim(
            "Polling ends better than finishing each subtask, since the destination can change",
            None,
            f"{final[POLLING]:.2f} against {final[ABSTRACT]:.2f}; the optimum is {optimum:.2f}",
            final[POLLING] > final[ABSTRACT],
            required=False,
        ),
    ]
    figure, (whole_run, close_up, graph) = new_figure(3, size=(4.8, 4.0))
    bands = {name: (steps / 1000, *mean_band(each)) for name, each in curves.items()}
    for axes, lowest in ((whole_run, None), (close_up, optimum - 10)):
        draw_bands(axes, bands, optimum, {"loc": "lower right"})
        axes.set(
            xlabel="thousands of steps",
            ylabel="return per episode",
            ylim=(lowest, optimum + (2 if lowest else 20)),
        )
    whole_run.set_title("Fickle Taxi", fontsize=10)
    close_up.set_title("Close to the optimum", fontsize=10)
    sections: list[Any] = agent.sections()
    draw_graph(graph, sections[0])
    rows = [
        [name, f"{near[name]:,.0f}", round(final[name], 2), *map(str, chosen[name].values())]
        for name in AGENTS
    ]
    columns = ["agent", f"steps to within {NEAR:g}", "final return", "alpha", "epsilon"]
    title = f"Each agent with the best of the same {len(GRID)} settings, chosen on other seeds"
    return Reproduction(claims, figure, [Table(title, columns, rows), sections[1]])


def _returns(taxi: Taxi, spec: str, settings: dict[str, Any], seed: int) -> Floats:
    agent = make_agent(spec, taxi, seed=seed, initial_value=0.123, **settings)
    curve = train(agent, taxi, STEPS, keep_episodes=False, points=POINTS).curve
    return curve.returns / curve.episodes


def _curves(taxi: Taxi, spec: str, settings: dict[str, Any], setup: Setup) -> Floats:
    return np.array(setup.over_seeds(lambda seed: _returns(taxi, spec, settings, seed), 50, spec))


def _first(reached: Any, steps: Any) -> float:
    return float(steps[reached.argmax()]) if reached.any() else np.inf

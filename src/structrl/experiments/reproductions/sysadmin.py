"""Structure learning on SysAdmin (Diuk, Li and Leffler, 2009, section 3.3.2)."""

import functools
from typing import Any

import numpy as np

from structrl.core.explanation import Graph
from structrl.core.loop import train
from structrl.domains.sysadmin import WAIT, SysAdmin
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.statistics import mean_band
from structrl.registry.agents import make_agent
from structrl.reports.figures import draw_bands, draw_graph, new_figure

STEPS, POINTS, LAST_POINTS = 140_000, 35, 10
FACTORED, MET, FLAT = "factored-r-max", "met-r-max", "r-max"
# Of a few settings each, these earned most on other seeds.
TUNED_MET, TUNED_FLAT = "met-r-max(known_after=3, accuracy=0.6)", "r-max(known_after=1)"
AGENTS = (FACTORED, MET, FLAT, TUNED_MET, TUNED_FLAT)


def reproduce_sysadmin(setup: Setup) -> Reproduction:
    """The bidirectional ring of 8. Met-Rmax is told in-degree 3. All learn the reward."""
    ring = SysAdmin()
    runs = setup.over_seeds(functools.partial(_one_seed, ring), 4, "sysadmin")
    rewards = {spec: np.array([run[0][spec] for run in runs]) for spec in AGENTS}
    total = {spec: each.sum(axis=1).mean() for spec, each in rewards.items()}
    rate = {spec: each * POINTS / STEPS for spec, each in rewards.items()}
    late = {spec: each[:, -LAST_POINTS:].mean() for spec, each in rate.items()}
    truth = make_agent(FACTORED, ring)
    right = np.array(
        [
            [
                learned[action][machine] == parents
                for action in ring.actions
                for machine, parents in truth.parents(action).items()
            ]
            for _, learned in runs
        ]
    )
    claims = [
        Claim(
            "Met-Rmax recovers the true parents of every machine under every action",
            None,
            f"{right.sum()} of {right.size} parent sets",
            bool(right.all()),
        ),
        Claim(
            "Its reward per step ends within 5% of Factored R-max's",
            "approaches it",
            f"{late[MET]:.2f} against {late[FACTORED]:.2f}",
            late[MET] >= 0.95 * late[FACTORED],
        ),
        Claim(
            "Its total reward is at least 25% above flat R-max's",
            "well ahead",
            f"{total[MET]:,.0f} against {total[FLAT]:,.0f}",
            total[MET] >= 1.25 * total[FLAT],
        ),
        Claim(
            "Its reward per step ends at least 10% above tuned flat R-max's",
            None,
            f"{late[MET]:.2f} against {late[TUNED_FLAT]:.2f}",
            late[MET] >= 1.1 * late[TUNED_FLAT],
            required=False,
        ),
        Claim(
            "Its total reward is at least 10% above tuned flat R-max's",
            None,
            f"{total[MET]:,.0f} against {total[TUNED_FLAT]:,.0f}",
            total[MET] >= 1.1 * total[TUNED_FLAT],
            required=False,
        ),
        Claim(
            "With both tuned, its total reward is at least 10% above flat R-max's",
            None,
            f"{total[TUNED_MET]:,.0f} against {total[TUNED_FLAT]:,.0f}",
            total[TUNED_MET] >= 1.1 * total[TUNED_FLAT],
            required=False,
        ),
        Claim(
            "Factored R-max, which is told the parents, earns more than Met-Rmax",
            "yes",
            f"{total[FACTORED]:,.0f} against {total[MET]:,.0f}",
            total[FACTORED] > total[MET],
            required=False,
        ),
    ]
    figure, (curves, network) = new_figure(2, size=(6.0, 4.5))
    steps = np.arange(1, POINTS + 1) * STEPS // POINTS
    labels = {TUNED_MET: f"{MET}, tuned", TUNED_FLAT: f"{FLAT}, tuned"}
    draw_bands(curves, {labels.get(s, s): (steps, *mean_band(each)) for s, each in rate.items()})
    curves.set_ylim(bottom=0)
    curves.set(xlabel="steps", ylabel="reward per step", title=f"Ring of 8, {len(runs)} seeds")
    edges = [[parent, f"{name}′"] for name, each in runs[0][1][WAIT].items() for parent in each]
    draw_graph(network, Graph(f"What Met-Rmax learned of the action {WAIT}", sorted(edges)))
    return Reproduction(claims, figure)


def _one_seed(ring: SysAdmin, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each agent's rewards by stretch, and the parents that Met-Rmax learned."""
    agents = {spec: make_agent(spec, ring, seed=seed) for spec in AGENTS}
    rewards = {
        spec: train(agent, ring, STEPS, points=POINTS).curve.rewards
        for spec, agent in agents.items()
    }
    return rewards, {action: agents[MET].parents(action) for action in ring.actions}

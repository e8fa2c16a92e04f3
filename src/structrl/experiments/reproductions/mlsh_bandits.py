"""MLSH on MovementBandits (Frans, Ho, Chen, Abbeel and Schulman, 2018)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.core.explanation import Table
from structrl.domains.movement_bandits import MovementBandits
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.reproductions.deep_runs import FRESH_SEED, over_agents
from structrl.experiments.statistics import mean_band
from structrl.reports.figures import draw_bands, new_figure

SEEDS, SHARED_SEEDS, SHARE = 20, 5, 0.8
STEPS, ROUND, NEW_TASK_ROUNDS, EPISODES = 1_920_000, 8000, 9, 2000
OWN_TARGET, OTHER_TARGET, GOOD, OPTIMUM = 35.0, 10.0, 42.0, 43.8
MLSH = "mlsh(evaluate_every=0)"
BLIND = "mlsh(blind_master=True, evaluate_every=0)"
# The best of nine settings on seeds from 100. With less entropy it commits to one target for good.
SHARED = (
    "ppo(envs=160, rollout=50, width=32, minibatches=8, alpha=0.01, entropy=0.3, evaluate_every=0)"
)

BANDITS, TASKS = MovementBandits(), [MovementBandits(0), MovementBandits(1)]


class _Result(NamedTuple):
    scores: Any  # by sub-policy and target
    new_task: list[float]  # before each round in it, and after the last

    @property
    def specialised(self) -> bool:
        ordered = self.scores if self.scores[0, 0] > self.scores[0, 1] else self.scores[::-1]
        own, other = ordered.diagonal(), ordered[::-1].diagonal()
        return bool(own.min() >= OWN_TARGET and other.max() <= OTHER_TARGET)


def _score(agent: Any, task: MovementBandits, policy: Any = None) -> float:
    return float(agent.evaluate(task, EPISODES, FRESH_SEED, policy).mean_return)


def _trial(agents: Sequence[Any]) -> list[_Result]:
    DeepAgent.train_together(agents, BANDITS, STEPS, keep_episodes=False)
    results = []
    for agent in agents:
        parts = [agent.subpolicy(index) for index in range(2)] if agent.meta_learns else []
        scores = np.array([[_score(agent, task, part) for task in TASKS] for part in parts])
        task, curve = TASKS[agent.seed % 2], []
        for steps in [0] + [ROUND] * NEW_TASK_ROUNDS:  # MLSH's warm-up: only the master learns.
            agent.train_on(task, steps, keep_episodes=False)
            curve.append(_score(agent, task))
        results.append(_Result(scores, curve))
    return results


def mlsh_bandits(setup: Setup) -> Reproduction:
    masters = {"seeing": MLSH, "blind": BLIND}
    mlsh, blind = over_agents(setup, masters, BANDITS, _trial, SEEDS).values()
    (shared,) = over_agents(setup, {"shared": SHARED}, BANDITS, _trial, SHARED_SEEDS).values()
    curves = {
        name: np.array([each.new_task for each in results])
        for name, results in (("MLSH", mlsh), ("one shared policy", shared))
    }
    ours, theirs = curves.values()
    good, good_blind = (
        sum(each.specialised and each.new_task[-1] >= GOOD for each in results)
        for results in (mlsh, blind)
    )
    claims = [
        Claim(
            f"{SHARE:.0%} of seeds specialise within 2M steps, and then score {GOOD:g} or more of "
            f"{OPTIMUM} on a new task",
            None,
            f"{good} of {len(mlsh)}",
            good >= SHARE * len(mlsh),
        ),
        Claim(
            "They also do with a master that sees nothing",
            None,
            f"{good_blind} of {len(blind)}",
            good_blind >= SHARE * len(blind),
            required=False,
        ),
        Claim(
            "After one round in the new task it is ahead of one shared policy",
            "yes",
            f"{ours[:, 1].mean():.1f} against {theirs[:, 1].mean():.1f}",
            ours[:, 1].mean() > theirs[:, 1].mean(),
            required=False,
        ),
    ]
    steps = ROUND * np.arange(NEW_TASK_ROUNDS + 1)
    shown = [0, 1, 3, NEW_TASK_ROUNDS]
    rows = [[name, *curve.mean(0)[shown].round(1).tolist()] for name, curve in curves.items()]
    columns = ["agent", *(f"after {each:,} steps" for each in steps[shown])]

    figure, (left, right) = new_figure(2, size=(5.0, 4.0))
    left.scatter(*np.concatenate([each.scores for each in mlsh]).T, alpha=0.5)
    left.set(title="Each sub-policy alone", xlabel="return if target 0 pays")
    left.set(ylabel="return if target 1 pays", xlim=(0, 50), ylim=(0, 50))
    draw_bands(right, {name: (steps, *mean_band(each)) for name, each in curves.items()}, OPTIMUM)
    right.set(title="A new task", xlabel="steps", ylabel="return")
    return Reproduction(claims, figure, [Table("Mean return on a new task", columns, rows)])

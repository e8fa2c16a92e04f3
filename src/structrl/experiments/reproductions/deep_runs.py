"""What the reproductions with deep agents share."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from structrl.agents.deep.agent import DeepAgent
from structrl.core.domain import Domain
from structrl.core.explanation import Table
from structrl.experiments.reproduce import Setup
from structrl.experiments.runner import run_jobs
from structrl.registry.agents import make_agent

Key = TypeVar("Key")
Result = TypeVar("Result")
Trial = Callable[[Sequence[Any]], list[Result]]  # from agents to one result for each

IN_A_ROW = 3
FRESH_EPISODES, FRESH_SEED = 200, 1


def over_agents(
    setup: Setup, specs: Mapping[Key, str], domain: Domain, trial: Trial[Result], seeds: int
) -> dict[Key, list[Result]]:
    """`trial` on one seed to a core or, with an accelerator, on all seeds of an agent at once."""
    chosen = setup.chosen_seeds(seeds)
    if DeepAgent.has_accelerator():
        return {
            key: trial([make_agent(spec, domain, seed=seed) for seed in chosen])
            for key, spec in specs.items()
        }
    # One batch, so that no core waits for an agent's last seed.
    batch = list(itertools.product(specs.values(), chosen))
    results = iter(run_jobs(partial(_alone, domain, trial), batch, setup.jobs, "Training"))
    return {key: [next(results) for _ in chosen] for key in specs}


def _alone(domain: Domain, trial: Trial[Result], job: tuple[str, int]) -> Result:
    return trial([make_agent(job[0], domain, seed=job[1])])[0]


class Solved(NamedTuple):
    steps: float  # infinite if it never was
    successes: list[float]  # of the kept policy on fresh episodes, in each test


def solved_at(evaluations: Sequence[Any], success: float) -> float:
    """The steps at the last of the first three evaluations in a row with this much success."""
    streak = 0
    for evaluation in evaluations:
        streak = streak + 1 if evaluation.success >= success else 0
        if streak == IN_A_ROW:
            return float(evaluation.steps)
    return math.inf


def until_solved(
    domain: Domain, budget: int, success: float, tests: Sequence[Domain], agents: Sequence[Any]
) -> list[Solved]:
    stretch = agents[0].evaluate_every
    for _ in range(budget // stretch):
        DeepAgent.train_together(agents, domain, stretch, keep_episodes=False)
        if all(solved_at(agent.evaluations, success) < math.inf for agent in agents):
            break
    return [
        Solved(
            solved_at(agent.evaluations, success),
            [agent.evaluate(test, FRESH_EPISODES, FRESH_SEED).success for test in tests],
        )
        for agent in agents
    ]


def count_solved(results: Sequence[Solved]) -> int:
    return sum(each.steps < math.inf for each in results)


def median_steps(results: Sequence[Solved]) -> float:
    return float(np.median([each.steps for each in results]))


def thousands(steps: float) -> str:
    return f"{steps / 1000:.0f}k" if steps < math.inf else "unsolved"


def summary(results: Sequence[Solved]) -> str:
    return f"{count_solved(results)} of {len(results)}, median {thousands(median_steps(results))}"


def solved_table(title: str, results: Mapping[str, Sequence[Solved]]) -> Table:
    rows = [
        [
            label,
            summary(seeds),
            " ".join(thousands(each.steps) for each in seeds),
            f"{np.mean([each.successes[0] for each in seeds]):.0%}",
        ]
        for label, seeds in results.items()
    ]
    return Table(title, ["agent", "solved", "by seed", "kept policy's success"], rows)


def draw_solved(axes: Any, results: Mapping[str, Sequence[Solved]], budget: int) -> None:
    for label, seeds in results.items():
        steps = sorted(each.steps for each in seeds if each.steps < math.inf)
        counts = [*range(len(steps) + 1), len(steps)]
        axes.step(np.array([0, *steps, budget]) / 1000, counts, where="post", label=label)
    axes.yaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="thousands of steps", ylabel="seeds solved")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)

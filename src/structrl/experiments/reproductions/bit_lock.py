"""The bit lock: DOORmax tries every setting, and Occam R-max finds the few bits that matter."""

from functools import partial

import numpy as np

from structrl.core.explanation import Table
from structrl.domains.bit_lock import BitLock
from structrl.experiments.leaderboard import make_judge, steps_to_optimal
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.planning.judge import Judge
from structrl.registry.agents import make_agent
from structrl.reports.figures import new_figure

SIZES = (4, 6, 8, 10)
RELEVANT = 3
AGENTS = {"doormax": "doormax", "occam-r-max": "occam-r-max(deterministic=True)"}


def _steps(spec: str, lock: BitLock, judge: Judge, seed: int) -> float:
    agent = make_agent(spec, lock, seed=seed)
    return steps_to_optimal(agent, lock, judge, seed, 200_000)[0] or np.inf


def bit_lock(setup: Setup) -> Reproduction:
    steps: dict[str, list[float]] = {name: [] for name in AGENTS}
    for bits in SIZES:
        lock = BitLock(bits, RELEVANT, secret=bits)
        judge = make_judge(lock, all_starts=True)[0]
        for name, spec in AGENTS.items():
            runs = setup.over_seeds(partial(_steps, spec, lock, judge), 5, f"{name}, {bits} bits")
            steps[name].append(float(np.mean(runs)))
    doormax, occam = steps.values()
    growth = float(np.exp(np.polyfit(SIZES[-3:], np.log(doormax[-3:]), 1)[0]))
    degree = float(np.polyfit(np.log(SIZES[-3:]), np.log(occam[-3:]), 1)[0])
    claims = [
        Claim(
            "DOORmax: each further bit multiplies the steps by 1.8 or more",
            2,
            growth,
            growth >= 1.8,
        ),
        Claim(
            f"Occam R-max: steps grow as a power of the bits, of at most {RELEVANT}",
            None,
            degree,
            degree <= RELEVANT,
        ),
        Claim(
            f"At {SIZES[-1]} bits Occam R-max needs at most a tenth of DOORmax's steps",
            None,
            f"{occam[-1]:,.0f} against {doormax[-1]:,.0f}",
            occam[-1] <= doormax[-1] / 10,
        ),
    ]
    title = f"Steps until every start is optimal, where {RELEVANT} bits matter"
    figure, (axes,) = new_figure()
    for name, means in steps.items():
        axes.semilogy(SIZES, means, marker="o", label=name)
    axes.set(xlabel="bits", ylabel="steps", title=title, xticks=SIZES)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    rows = [list(row) for row in zip(SIZES, doormax, occam, strict=True)]
    return Reproduction(claims, figure, [Table(title, ["bits", *AGENTS], rows)])

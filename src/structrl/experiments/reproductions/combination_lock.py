"""ε-greedy needs exponentially many steps to open a lock, and R-max polynomially many.

The measure is the steps until the lock first opens. Until then no reward is seen, so ε-greedy is a
random walk whatever its settings. Growth is fitted within each seed.
"""

from functools import partial

import numpy as np

from structrl.core.loop import train
from structrl.domains.lock import ChainLock
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.statistics import mean_band, mean_interval
from structrl.registry.agents import make_agent
from structrl.reports.figures import draw_bands, new_figure

GREEDY, R_MAX = "q-learning(epsilon=0.1)", "r-max(known_after=1)"
LENGTHS = {GREEDY: [4, 6, 8, 10, 12, 14, 16], R_MAX: [4, 6, 8, 10, 12, 14, 16, 24, 32, 48, 64]}
COMPARED = 16


def steps_to_open(agent: str, locks: list[ChainLock], seed: int) -> list[int]:
    return [train(make_agent(agent, lock, seed=seed), lock, episodes=1).steps for lock in locks]


def run(setup: Setup) -> Reproduction:
    steps = {}
    for agent, lengths in LENGTHS.items():
        work = partial(steps_to_open, agent, [ChainLock(length) for length in lengths])
        steps[agent] = np.array(setup.over_seeds(work, 100, agent), float)

    slopes = np.polyfit(LENGTHS[GREEDY], np.log(steps[GREEDY].T), 1)[0]
    factor, factors = mean_interval(np.exp(slopes))
    power, powers = mean_interval(np.polyfit(np.log(LENGTHS[R_MAX]), np.log(steps[R_MAX].T), 1)[0])
    (slow, slows), (fast, fasts) = (
        mean_interval(steps[agent][:, lengths.index(COMPARED)])
        for agent, lengths in LENGTHS.items()
    )
    claims = [
        Claim(
            "ε-greedy is exponential: each further state multiplies its steps by over 1.8",
            "×2, the number of actions",
            f"×{factor:.2f} ({factors[0]:.2f} to {factors[1]:.2f})",
            factors[0] > 1.8,
        ),
        Claim(
            "R-max is polynomial: its steps grow as a power of the length below 2.5",
            "polynomial",
            f"power {power:.2f} ({powers[0]:.2f} to {powers[1]:.2f})",
            powers[1] < 2.5,
        ),
        Claim(
            f"At length {COMPARED} R-max needs under a hundredth of ε-greedy's steps",
            None,
            f"{fast:,.0f} ({fasts[0]:,.0f} to {fasts[1]:,.0f}) against "
            f"{slow:,.0f} ({slows[0]:,.0f} to {slows[1]:,.0f})",
            100 * fasts[1] < slows[0],
        ),
    ]
    figure, (axes,) = new_figure()
    draw_bands(axes, {agent: (LENGTHS[agent], *mean_band(steps[agent])) for agent in LENGTHS})
    axes.set(title="Combination lock", xlabel="length", ylabel="steps until it opens", yscale="log")
    return Reproduction(claims, figure)

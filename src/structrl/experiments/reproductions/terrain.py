"""The terrain robot (Diuk, Li and Leffler, 2009, section 4)."""

import functools
from typing import Any

import numpy as np

from structrl.agents.factored.scram_r_max import ScramRMax
from structrl.core.arrays import Floats
from structrl.core.loop import train
from structrl.domains.terrain import TRUE_SENSOR, Terrain
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.statistics import mean_band
from structrl.reports.figures import draw_bands, new_figure

EPISODES = 10
CHOOSING, TOGETHER = "meteorologists", "all sensors together"


def reproduce_terrain(setup: Setup) -> Reproduction:
    """Every agent knows a row after 10 samples, as in the paper."""
    terrain = Terrain()
    sensors = list(terrain.sensors())
    entrants: dict[str, dict[str, Any]] = {CHOOSING: {}, TOGETHER: {"combined": True}}
    entrants |= {name: {"sensors": name} for name in sensors}
    runs = setup.over_seeds(functools.partial(_one_seed, terrain, entrants), 50, "terrain")
    bands = {name: mean_band(np.array([run[name][0] for run in runs])) for name in entrants}
    total = {name: float(band[0][-1]) for name, band in bands.items()}
    right = sum(run[CHOOSING][1] == [TRUE_SENSOR] for run in runs)

    def ahead(claim: str, published: str, one: str, other: str, required: bool = True) -> Claim:
        measured = f"{total[one]:.1f} against {total[other]:.1f}"
        return Claim(claim, published, measured, total[one] > total[other], required)

    claims = [
        Claim(
            "The meteorologists keep the right sensor alone, in 90% of runs or more",
            "one run",
            f"{right} of {len(runs)} runs",
            right >= 0.9 * len(runs),
        ),
        *(
            ahead(f"They earn more than with {name}", "about −2 against −23", CHOOSING, name)
            for name in sensors
            if name != TRUE_SENSOR
        ),
        ahead(f"They earn more than with {TOGETHER}", "about −2 against −27", CHOOSING, TOGETHER),
        ahead(
            "Being told the right sensor earns most",
            "about 3.5 against −2",
            TRUE_SENSOR,
            max((name for name in entrants if name != TRUE_SENSOR), key=total.__getitem__),
            required=False,
        ),
    ]
    figure, (axes,) = new_figure(size=(7.0, 4.5))
    episodes = np.arange(1, EPISODES + 1)
    labels = {TRUE_SENSOR: f"{TRUE_SENSOR} (right)"}
    draw_bands(axes, {labels.get(name, name): (episodes, *band) for name, band in bands.items()})
    axes.set(xlabel="episode", ylabel="reward so far", title=f"Terrain robot, {len(runs)} seeds")
    return Reproduction(claims, figure)


def _one_seed(
    terrain: Terrain, entrants: dict[str, dict[str, Any]], seed: int
) -> dict[str, tuple[Floats, list[str]]]:
    results = {}
    for name, settings in entrants.items():
        agent = ScramRMax(terrain, seed=seed, **settings)
        returns = train(agent, terrain, episodes=EPISODES).returns
        results[name] = returns.cumsum(), agent.trusted_sensors
    return results

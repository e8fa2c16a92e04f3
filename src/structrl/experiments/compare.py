"""Learning curves of several agents over many seeds."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.loop import train
from structrl.core.run import Curve
from structrl.experiments.runner import run_jobs
from structrl.experiments.statistics import mean_band, mean_interval
from structrl.planning.ceiling import best_episode_return
from structrl.registry.agents import make_agent
from structrl.registry.domains import make_domain


@dataclass(frozen=True)
class Study:
    """`curves` holds one curve per seed for each agent."""

    domain: Domain
    curves: dict[str, list[Curve]]

    @property
    def measure(self) -> str:
        episodic = all(c.episodes.any() for curves in self.curves.values() for c in curves)
        return "return per episode" if episodic else "reward per step"

    def scores(self, agent: str) -> Floats:
        """(seeds, points). A stretch in which no episode ended repeats the last that had one."""
        curves = self.curves[agent]
        if self.measure == "reward per step":
            return np.array([c.rewards / np.diff(c.steps, prepend=0) for c in curves])
        rows = []
        for curve in curves:
            latest = np.maximum.accumulate(
                np.where(curve.episodes > 0, np.arange(len(curve.steps)), 0)
            )
            with np.errstate(invalid="ignore"):
                rows.append((curve.returns / curve.episodes)[latest])
        return np.array(rows)

    def table(self) -> Any:
        """Each agent's score over the last tenth of the run, as a DataFrame."""
        import pandas as pd

        rows = []
        for agent in self.curves:
            scores = self.scores(agent)
            mean, (low, high) = mean_interval(
                np.nanmean(scores[:, -max(1, scores.shape[1] // 10) :], 1)
            )
            rows.append({"agent": agent, "final": mean, "low": low, "high": high})
        return pd.DataFrame(rows)

    def plot(self) -> Any:
        from structrl.reports.figures import draw_bands, new_figure

        figure, (axes,) = new_figure()
        bands = {a: (c[0].steps, *mean_band(self.scores(a))) for a, c in self.curves.items()}
        episodic = self.measure == "return per episode"
        draw_bands(axes, bands, best_episode_return(self.domain) if episodic else None)
        axes.set(title=self.domain.name, xlabel="steps", ylabel=self.measure)
        return figure

    def save(self, directory: str | Path) -> None:
        directory = Path(directory)
        directory.mkdir(parents=True, exist_ok=True)
        self.table().to_csv(directory / "summary.csv", index=False)
        self.plot().savefig(directory / "curves.png")


def compare(
    domain: Any,
    agents: Sequence[Any],
    *,
    seeds: int = 100,
    steps: int = 50_000,
    seed: int = 0,
    jobs: int | None = None,
) -> Study:
    """Train each agent (a spec or a class) for `steps` steps on each of `seeds` seeds."""
    domain = make_domain(domain)
    seed_range = range(whole("seed", seed), seed + whole("seeds", seeds, 1))
    steps = whole("steps", steps, 1)
    for agent in agents:
        make_agent(agent, domain, seed=0)
    curves = {}
    for agent in agents:
        label = agent if isinstance(agent, str) else agent.__name__
        work = functools.partial(_one_seed, agent, domain, steps)
        curves[label] = run_jobs(work, seed_range, jobs, label)
    return Study(domain, curves)


def _one_seed(agent: Any, domain: Domain, steps: int, seed: int) -> Curve:
    return train(
        make_agent(agent, domain, seed=seed), domain, steps, seed, keep_episodes=False
    ).curve

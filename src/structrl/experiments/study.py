"""The results of `compare`."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.errors import StructRLError, unknown_name
from structrl.core.explanation import Section
from structrl.core.run import Curve
from structrl.experiments import study_report
from structrl.experiments.lifelong import adaptation
from structrl.experiments.scores import (
    COLUMNS,
    MEASURES,
    best_measure,
    curves_of,
    score_of,
    totals_of,
)
from structrl.experiments.statistics import (
    Estimate,
    improvement_interval,
    iqm_interval,
    mean_interval,
)
from structrl.experiments.store import Store, open_store
from structrl.experiments.trials import FailedRun, Results

ALL_PAIRS_UP_TO = 6  # agents; with more, `pairs` sets the leader against each


@dataclass(repr=False)
class Study:
    """Each agent's curves over the reporting seeds. Intervals are 95%, by the bootstrap."""

    description: dict[str, Any]
    results: Results
    tuning_results: Results = field(default_factory=dict)
    failures: list[FailedRun] = field(default_factory=list)
    # What only a figure or a page needs is worked out when one is made.
    find_optimum: Callable[[str], Any] | None = None
    add_explanations: Callable[[], None] | None = None

    @property
    def agents(self) -> list[str]:
        """The labels of the agents that finished a run."""
        return [label for label, runs in self.results.items() if runs]

    @property
    def measure(self) -> str:
        return MEASURES[self.measured]

    @cached_property
    def measured(self) -> str:
        chosen: str | None = self.description["measure"]
        return chosen or best_measure((self._totals[a], self.tasks(a)) for a in self.agents)

    @cached_property
    def _totals(self) -> dict[str, Floats]:
        return {agent: totals_of(self.results[agent]) for agent in self.agents}

    @cached_property
    def curves(self) -> dict[str, list[Curve]]:
        """Each agent's totals per stretch of steps, one `Curve` per seed."""
        return {
            agent: [Curve(steps.astype(int), *rest) for steps, *rest in totals.swapaxes(0, 1)]
            for agent, totals in self._totals.items()
        }

    @cached_property
    def _scores(self) -> dict[str, Floats]:
        return {a: curves_of(self._totals[a], self.measured, self.tasks(a), a) for a in self.agents}

    def entrant(self, agent: str) -> dict[str, Any]:
        return dict(self.description["entrants"][agent])

    def tasks(self, agent: str) -> int:
        """How many tasks the agent was given in turn."""
        return int(self.entrant(agent)["tasks"])

    def steps(self, agent: str) -> Floats:
        """Where each point of the agent's curves lies."""
        return np.asarray(self._totals[agent][0, 0])

    def scores(self, agent: str) -> Floats:
        """(seeds, points): the agent's learning curves."""
        if agent not in self._scores:
            raise unknown_name("agent", agent, self.agents)
        return self._scores[agent]

    def score(self, agent: str, which: str | None = None) -> Floats:
        """One number per seed: "final" or "overall", by default the study's own."""
        return score_of(self.scores(agent), which or self.description["score"])

    def probability(self, agent: str, other: str) -> Estimate:
        """How likely a run of `agent` is to score above one of `other`, with an interval."""
        return improvement_interval(self.score(agent), self.score(other))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `table` holds, as plain data."""
        rows = []
        for agent in self.agents:
            scores, entrant = self.score(agent), self.entrant(agent)
            row = {"agent": agent, "seeds": len(scores)}
            row |= _columns("mean", mean_interval(scores), len(scores))
            row |= _columns("iqm", iqm_interval(scores), len(scores))
            row |= {each: float(self.score(agent, each).mean()) for each in ("final", "overall")}
            rows.append(row | {"told": "; ".join(entrant["told"])})
        return rows

    @cached_property
    def ranking(self) -> list[dict[str, Any]]:
        return sorted(self.rows, key=lambda row: -row["mean"])

    @cached_property
    def pair_rows(self) -> list[dict[str, Any]]:
        pairs = itertools.combinations(self.ranking, 2)
        count = None if len(self.agents) <= ALL_PAIRS_UP_TO else len(self.agents) - 1
        return [
            {"agent": one["agent"], "other": other["agent"]}
            | _columns(
                "probability",
                self.probability(one["agent"], other["agent"]),
                min(one["seeds"], other["seeds"]),
            )
            for one, other in itertools.islice(pairs, count)
        ]

    @cached_property
    def adaptation_rows(self) -> list[dict[str, Any]]:
        rows = []
        for agent in self.agents:
            if (tasks := self.tasks(agent)) > 1:
                scores = self.scores(agent).reshape(len(self.results[agent]), tasks, -1)
                steps = self.steps(agent)[: scores.shape[2]]
                rows.append({"agent": agent} | adaptation(scores, steps))
        return rows

    def table(self) -> Any:
        """A DataFrame with each agent's mean and interquartile mean, and their intervals."""
        return _frame(self.rows)

    def pairs(self) -> Any:
        """A DataFrame of the probability that one agent beats another."""
        return _frame(self.pair_rows)

    def tuning(self) -> Any:
        """A DataFrame of each setting's score on the tuning seeds, and whether it was chosen."""
        return _frame(self.description["tuning"])

    def adaptation(self) -> Any:
        """A DataFrame of what each agent keeps across changes of task, and how fast it recovers."""
        return _frame(self.adaptation_rows)

    def frame(self) -> Any:
        """A tidy DataFrame: a row per agent, seed and point, and a column per setting given."""
        import pandas as pd

        parts = []
        for agent, totals in self._totals.items():
            seeds, points = list(self.results[agent]), totals.shape[2]
            columns: dict[str, Any] = {"agent": agent, "seed": np.repeat(seeds, points)}
            columns |= {"step": totals[0].ravel().astype(int), "score": self.scores(agent).ravel()}
            columns |= dict(zip(COLUMNS[1:], totals[1:].reshape(4, -1), strict=True))
            if (tasks := self.tasks(agent)) > 1:
                columns["task"] = np.tile(np.arange(points) * tasks // points, len(seeds))
            for name, value in self.entrant(agent)["settings"].items():
                cell = value if np.isscalar(value) else repr(value)
                columns[f"{name}_setting" if name in columns else name] = cell
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    def optimum(self) -> Any:
        """The best that a policy can score, or one such number per task; None if unknown."""
        if "optimum" not in self.description and self.find_optimum is not None:
            self.description["optimum"] = self.find_optimum(self.measured)
        return self.description.get("optimum")

    def plot(self) -> Any:
        """The learning curves, as a Matplotlib figure."""
        return study_report.figure(self)

    def sections(self) -> list[Section]:
        return study_report.sections(self)

    def to_data(self) -> dict[str, Any]:
        rows = [
            row
            | {"settings": self.entrant(agent)["settings"], "scores": self.score(agent).tolist()}
            for agent, row in zip(self.agents, self.rows, strict=True)
        ]
        described = "domain", "caveats", "score", "tuning"
        return {name: self.description[name] for name in described} | {
            "measure": self.measure,
            "rows": rows,
            "pairs": self.pair_rows,
            "adaptation": self.adaptation_rows,
            "failures": [failure._asdict() for failure in self.failures],
        }

    def __repr__(self) -> str:
        return "\n\n".join("\n".join([part.title, *part.text()]) for part in self.sections())

    def save(self, directory: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the runs, the page, the figures and the tables, as `compare(out=...)` does."""
        with open_store(directory, overwrite) as store:
            self.save_to(store)

    def save_to(self, store: Store) -> None:
        store.claim("compare", self.description, study_report.FILES)
        if self.add_explanations is not None:
            self.add_explanations()
        for label, runs in (*self.tuning_results.items(), *self.results.items()):
            store.add_missing(self.description["keys"][label], label, runs)
        files = study_report.files(self)
        store.claim("compare", self.description, files)  # now with the optimum
        store.write(files, study_report.FILES)


def _columns(name: str, estimate: Estimate, seeds: int) -> dict[str, Any]:
    """One seed says nothing of the spread, so it gets no interval."""
    value, interval = estimate
    low, high = interval if seeds > 1 else (np.nan, np.nan)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _frame(rows: list[dict[str, Any]]) -> Any:
    import pandas as pd

    return pd.DataFrame(rows)


def load_study(directory: str | os.PathLike[str]) -> Study:
    """The study in a directory, with the runs that have finished. It needs none of your code."""
    with open_store(directory, create=False) as store:
        description = store.description("compare")
        if description is None:
            raise StructRLError(f"{os.fspath(directory)} holds no results of compare.")
        seeds = range(*description["seeds"])
        results: Results = {}
        for label in description["reported"]:
            runs = store.runs(description["keys"][label])
            results[label] = {seed: runs[seed] for seed in sorted(runs) if seed in seeds}
    if not any(results.values()):
        raise StructRLError(f"No run on a reporting seed has finished in {os.fspath(directory)}.")
    return Study(description, results)

"""A study's tables, figure and files."""

from typing import TYPE_CHECKING, Any

import numpy as np

from structrl.core.explanation import Section, Table
from structrl.experiments.publish import file_names, published
from structrl.experiments.scores import MEASURES, SCORES
from structrl.experiments.statistics import mean_band
from structrl.experiments.trials import footnotes
from structrl.reports.tables import estimate_text, number_text

if TYPE_CHECKING:
    from structrl.experiments.study import Study

FILES = file_names(
    "report", "curves", "summary", ["summary", "curves", "runs", "pairs", "tuning", "adaptation"]
)


def sections(study: "Study") -> list[Section]:
    parts: list[Section] = [_ranking(study)]
    if study.pair_rows:
        rows = [[r["agent"], r["other"], estimate_text(r, "probability")] for r in study.pair_rows]
        title = "How likely one run is to beat another"
        parts.append(Table(title, ["agent", "against", "probability"], rows))
    if study.adaptation_rows:
        parts.append(_adaptation(study))
    if study.description["tuning"]:
        parts.append(_tuning(study.description))
    return parts + footnotes(study.description, study.failures)


def _ranking(study: "Study") -> Table:
    score = study.description["score"]
    other = "overall" if score == "final" else "final"
    rows = [
        [
            row["agent"],
            row["seeds"],
            estimate_text(row, "mean"),
            estimate_text(row, "iqm"),
            number_text(row[other]),
        ]
        for row in study.ranking
    ]
    title = f"{study.measure.capitalize()} {SCORES[score]}, with 95% intervals"
    return Table(title, ["agent", "seeds", "mean", "interquartile mean", other], rows)


def _adaptation(study: "Study") -> Table:
    rows = [
        [
            row["agent"],
            estimate_text(row, "kept"),
            number_text(row["before_change"]),
            number_text(row["after_change"]),
            estimate_text(row, "recovery"),
        ]
        for row in study.adaptation_rows
    ]
    title = f"A new task every {study.description['protocol']['change_every']:,} steps"
    columns = ["agent", "kept: later tasks less first", "before", "after", "steps to recover"]
    return Table(title, columns, rows)


def _tuning(description: dict[str, Any]) -> Table:
    first, end = description["protocol"]["tuning_seeds"]
    rows = [
        [row["agent"], number_text(row["score"]) or "failed", "chosen" if row["chosen"] else ""]
        for row in description["tuning"]
    ]
    measure = MEASURES[description["tuning_measure"]]
    return Table(f"Tuning on seeds {first} to {end - 1}", ["agent", measure, "verdict"], rows)


def _bands(study: "Study") -> dict[str, Any]:
    return {a: (study.steps(a), *mean_band(study.scores(a))) for a in study.agents}


def figure(study: "Study", bands: dict[str, Any] | None = None) -> Any:
    from structrl.reports.charts import curves_figure

    bands, optimum = bands or _bands(study), study.optimum()
    protocol = study.description["protocol"]
    every = protocol["change_every"] or protocol["steps"]
    if isinstance(optimum, list):
        optimum = np.array(optimum)[(study.steps(study.agents[0]).astype(int) - 1) // every]
    changing = any(study.tasks(agent) > 1 for agent in study.agents)
    around = {agent: _around_a_change(study, agent) for agent in study.agents if changing}
    changes = range(every, protocol["steps"], every)
    title = study.description["domain"]
    return curves_figure(title, study.measure, bands, optimum, changes, around)


def _around_a_change(study: "Study", agent: str) -> tuple[Any, Any, Any, Any]:
    """The last quarter of a task and all of the next, averaged over the changes."""
    if (tasks := study.tasks(agent)) == 1:
        return [], [], [], []
    scores = study.scores(agent).reshape(len(study.results[agent]), tasks, -1)
    points = scores.shape[2]
    steps, lead = study.steps(agent)[:points], max(1, points // 4)
    joined = np.concatenate([scores[:, :-1, -lead:], scores[:, 1:]], axis=2).mean(axis=1)
    return np.append(steps[-lead:] - steps[-1], steps), *mean_band(joined)


def files(study: "Study") -> dict[str, bytes]:
    bands, description = _bands(study), study.description
    curves = [
        {"agent": agent, "step": int(step), "mean": mean, "low": low, "high": high}
        for agent, band in bands.items()
        for step, mean, low, high in np.transpose(band).tolist()
    ]
    runs = []
    for agent in study.agents:
        scores = (study.score(agent, which).tolist() for which in ("final", "overall"))
        runs += [
            {"agent": agent, "seed": seed, "final": final, "overall": overall}
            for seed, final, overall in zip(study.results[agent], *scores, strict=True)
        ]
    first, end = description["seeds"]
    summary = f"{description['protocol']['steps']:,} steps on each of seeds {first} to {end - 1}."
    sheets = study.rows, curves, runs, study.pair_rows, description["tuning"], study.adaptation_rows
    drawn = figure(study, bands)
    return published(FILES, description, study.results, summary, sections(study), drawn, sheets)

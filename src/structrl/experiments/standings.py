"""The results of `leaderboard`."""

import os
import textwrap
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from structrl.core.explanation import Section, Table
from structrl.experiments.entrants import settings_text
from structrl.experiments.publish import file_names, published
from structrl.experiments.statistics import mean_band
from structrl.experiments.store import Store, open_store
from structrl.experiments.trials import FailedRun, Results, footnotes

BRIEF = 36  # characters in the column of what was told
FILES = file_names("leaderboard", "leaderboard", "leaderboard", ["leaderboard", "leaderboard-runs"])


@dataclass(frozen=True)
class Row:
    """`mean_steps` and `interval` are None unless every seed was solved."""

    agent: str
    settings: dict[str, Any]
    preset: str | None
    steps: list[int | None]
    mean_steps: float | None
    interval: tuple[float, float] | None
    seconds_per_step: float
    told: str
    published: int | None


@dataclass(repr=False)
class Leaderboard:
    domain: str
    criterion: str
    rows: list[Row]
    failures: list[FailedRun] = field(default_factory=list)  # These count as unsolved.
    left_out: dict[str, str] = field(default_factory=dict)  # default rows that proved unsuited
    description: dict[str, Any] = field(default_factory=dict)
    results: Results = field(default_factory=dict)
    add_explanations: Callable[[], None] | None = None

    def to_data(self) -> dict[str, Any]:
        return {
            "domain": self.domain,
            "caveats": self.description["caveats"],
            "criterion": self.criterion,
            "rows": list(map(asdict, self.rows)),
            "left_out": self.left_out,
            "failures": [failure._asdict() for failure in self.failures],
        }

    def table(self) -> Table:
        columns = ["agent", "steps", "95% interval", "published", "µs/step", "told"]
        rows = list(map(_cells, self.rows))
        if not any(row.published for row in self.rows):
            columns, *rows = ([*cells[:3], *cells[4:]] for cells in (columns, *rows))
        return Table(f"{self.domain}: {self.criterion}", columns, rows)

    def sections(self) -> list[Section]:
        parts: list[Section] = [self.table()]
        if notes := [[row.agent, note] for row in self.rows if (note := _note(row))]:
            parts.append(Table("Settings, and in full what was told", ["agent", "given"], notes))
        if self.left_out:
            parts.append(
                Table("Left out", ["agent", "why"], list(map(list, self.left_out.items())))
            )
        return parts + footnotes(self.description, self.failures)

    def __repr__(self) -> str:
        return "\n\n".join("\n".join([part.title, *part.text()]) for part in self.sections())

    def frame(self) -> Any:
        """A tidy DataFrame: a row per agent and seed."""
        import pandas as pd

        return pd.DataFrame(self._runs()).astype({"steps": "Int64"})

    def _runs(self) -> list[dict[str, Any]]:
        return [
            {"agent": row.agent, "seed": seed, "solved": steps is not None, "steps": steps}
            for row in self.rows
            for seed, steps in enumerate(row.steps, self.description["seeds"][0])
        ]

    def plot(self) -> Any:
        """Every seed's steps, and the share of seeds solved, as a Matplotlib figure."""
        from structrl.reports.charts import leaderboard_figure

        limit = self.description["protocol"]["max_steps"]
        steps = np.array([row.steps for row in self.rows], float)
        shown = [*np.nan_to_num(steps, nan=limit).flat, *(r.published for r in self.rows)]
        x = np.geomspace(0.9 * min(filter(None, shown)), 1.001 * max(filter(None, shown)), 200)
        solved = {
            row.agent: (x, *mean_band(1.0 * (each[:, None] <= x)))
            for row, each in zip(self.rows, steps, strict=True)
        }
        title = f"{self.domain}: {self.criterion}"
        return leaderboard_figure(title, [vars(row) for row in self.rows], solved, limit)

    def save(self, directory: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the runs, the page, the figures and the tables, as `leaderboard(out=...)` does."""
        with open_store(directory, overwrite) as store:
            self.save_to(store)

    def save_to(self, store: Store) -> None:
        description = self.description
        store.claim("leaderboard", description, FILES)
        if self.add_explanations is not None:
            self.add_explanations()
        for label, runs in self.results.items():
            store.add_missing(description["keys"][label], label, runs)
        (first, end), limit = description["seeds"], description["protocol"]["max_steps"]
        summary = f"Seeds {first} to {end - 1}. A seed is unsolved after {limit:,} steps."
        sheets = list(map(_columns, self.rows)), self._runs()
        parts = self.sections(), self.plot(), sheets
        store.write(published(FILES, description, self.results, summary, *parts), FILES)


def _cells(row: Row) -> list[Any]:
    if row.mean_steps is None or row.interval is None:
        steps, interval = "unsolved", f"in {row.steps.count(None)} of {len(row.steps)} seeds"
    else:
        steps = f"{row.mean_steps:,.0f}"
        interval = "{:,.0f} to {:,.0f}".format(*row.interval) if row.steps[1:] else ""
    micro = row.seconds_per_step * 1e6
    speed = None if np.isnan(micro) else f"{micro:,.{2 if micro < 100 else 0}f}"
    return [row.agent, steps, interval, row.published and f"{row.published:,}", speed, _brief(row)]


def _brief(row: Row) -> str:
    """What it was told, as far as a narrow column has room."""
    if len(row.told) <= BRIEF:
        return row.told
    return textwrap.shorten(row.told.removeprefix("states; "), BRIEF, placeholder=" …")


def _note(row: Row) -> str:
    preset = f"Preset {row.preset}: " if row.preset else ""
    told = f"Told: {row.told}" if _brief(row) != row.told else ""
    return ". ".join(filter(None, [preset + settings_text(row.settings), told]))


def _columns(row: Row) -> dict[str, Any]:
    """Without the timing, so that the file is the same on every run."""
    low, high = row.interval or (None, None)
    counts = {"agent": row.agent, "seeds": len(row.steps), "unsolved": row.steps.count(None)}
    steps = {"mean_steps": row.mean_steps, "low": low, "high": high, "published": row.published}
    words = {"told": row.told, "preset": row.preset, "settings": settings_text(row.settings)}
    return counts | steps | words

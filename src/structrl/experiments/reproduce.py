"""Rerunning a published experiment, and saying which of its claims hold."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from structrl.core.atomic import free_path, write_atomically
from structrl.core.errors import unknown_name, whole
from structrl.core.explanation import Section, Table
from structrl.experiments.runner import run_jobs
from structrl.experiments.workers import process_count
from structrl.registry.families import EXPERIMENTS

Result = TypeVar("Result")


@dataclass(frozen=True)
class Claim:
    """`required` is true for what this project promises, false for what it only reports."""

    claim: str
    published: str | float | None
    measured: str | float
    holds: bool
    required: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "holds", bool(self.holds))


@dataclass(frozen=True)
class Setup:
    """What the user chose. An experiment is a function from this to a `Reproduction`."""

    seeds: int | None = None
    seed: int = 0
    jobs: int | None = None

    def chosen_seeds(self, default: int) -> range:
        """The user's number of seeds, or else `default`."""
        return range(self.seed, self.seed + (self.seeds or default))

    def over_seeds(self, work: Callable[[int], Result], default: int, label: str) -> list[Result]:
        """`work(seed)` on all cores."""
        return run_jobs(work, self.chosen_seeds(default), self.jobs, label)


@dataclass(frozen=True)
class Reproduction:
    claims: list[Claim]
    figure: Any  # a Matplotlib figure
    sections: Sequence[Section] = ()  # printed below the claims
    files: dict[str, bytes] = field(default_factory=dict)  # written beside the figure

    def to_data(self) -> dict[str, Any]:
        return {
            "claims": [asdict(claim) for claim in self.claims],
            "sections": [asdict(section) for section in self.sections],
        }

    def table(self, title: str) -> Table:
        rows = [
            [
                c.claim,
                c.published,
                c.measured,
                "holds" if c.holds else "FAILS",
                "yes" if c.required else "no",
            ]
            for c in self.claims
        ]
        return Table(title, ["claim", "published", "measured", "verdict", "required"], rows)

    def save(self, directory: str | Path, name: str, overwrite: bool = False) -> list[Path]:
        """Write the figure as `name`.png, and the other files. Returns their paths.

        Where a different file has the name, the new one gets a number, unless `overwrite`.
        """
        from structrl.reports.figures import render

        Path(directory).mkdir(parents=True, exist_ok=True)
        written = []
        for file, content in {f"{name}.png": render(self.figure, "png"), **self.files}.items():
            path = Path(directory, file)
            written.append(path if overwrite else free_path(path, content))
            write_atomically(written[-1], content)
        return written


def reproduce(
    name: str, *, seeds: int | None = None, seed: int = 0, jobs: int | None = None
) -> Reproduction:
    """Run the experiment afresh."""
    if name not in EXPERIMENTS:
        raise unknown_name("experiment", name, EXPERIMENTS)
    seeds = None if seeds is None else whole("seeds", seeds, 1, 10**6)
    setup = Setup(seeds, whole("seed", seed), process_count(jobs))
    reproduction: Reproduction = EXPERIMENTS[name].load()(setup)
    return reproduction

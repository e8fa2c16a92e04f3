"""Which learned option runs, and how the options have been used."""

from dataclasses import dataclass

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints
from structrl.core.compiling import Compiled, inlined
from structrl.core.domain import Domain
from structrl.core.errors import whole
from structrl.core.explanation import Lines, Section, Table
from structrl.core.limits import check_size

NONE = -1
MOST_OPTIONS = 1000
RECENT_STEPS = 10_000
SHORT, DOMINANT = 1.5, 0.9  # the mean steps and the share of steps that count as a collapse


def checked_count(domain: Domain, options: int) -> int:
    """The number of options, each of which keeps a table of its own."""
    count = whole("options", options, 1, MOST_OPTIONS)
    check_size(domain.name, len(domain.state_space), count * len(domain.action_space))
    return count


@dataclass(frozen=True)
class Usage:
    """For each option, how often it was started and how many steps it took."""

    starts: Ints
    steps: Ints

    @property
    def shares(self) -> Floats:
        shares: Floats = self.steps / max(1, self.steps.sum())
        return shares

    @property
    def lengths(self) -> Floats:
        return self.steps / np.maximum(self.starts, 1)

    @property
    def mean_length(self) -> float:
        return float(self.steps.sum() / max(1, self.starts.sum()))

    def sections(self) -> list[Section]:
        columns = (
            self.starts.tolist(),
            self.lengths.round(2).tolist(),
            self.shares.round(3).tolist(),
        )
        rows = [[option, *row] for option, row in enumerate(zip(*columns, strict=True), 1)]
        title = f"Options in the latest {self.steps.sum():,} steps"
        table = Table(title, ["option", "times chosen", "mean steps", "share of steps"], rows)
        signs = []
        if 0 < self.mean_length < SHORT:
            signs.append(f"Options last {self.mean_length:.2f} steps: hardly more than actions.")
        if len(rows) > 1 and self.shares.max() > DOMINANT:
            signs.append(f"Option {self.shares.argmax() + 1} takes nearly every step.")
        return [table, Lines("Signs of collapse", signs)] if signs else [table]


class OptionUsage(Compiled):
    count: int
    option: int  # the one that runs, or NONE
    position: int  # the state that it has reached
    fresh: bool  # whether it has yet to take a step
    steps: int
    ring: Indices  # for each of the latest steps, 2 · option + fresh

    def __init__(self, count: int) -> None:
        self.count, self.option, self.position = count, NONE, NONE
        self.fresh, self.steps, self.ring = False, 0, np.zeros(RECENT_STEPS, np.int32)

    @inlined
    def goes_on(self, state: int) -> bool:
        return self.option != NONE and state == self.position

    @inlined
    def begin(self, option: int, state: int) -> None:
        self.option, self.position, self.fresh = option, state, True

    @inlined
    def step(self, next_state: int, stops: bool) -> None:
        self.ring[self.steps % RECENT_STEPS] = 2 * self.option + self.fresh
        self.steps += 1
        self.option, self.position, self.fresh = NONE if stops else self.option, next_state, False

    def recent(self) -> Usage:
        counts = np.bincount(self.ring[: self.steps], minlength=2 * self.count).reshape(-1, 2)
        return Usage(counts[:, 1], counts.sum(axis=1))

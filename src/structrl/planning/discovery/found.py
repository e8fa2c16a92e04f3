"""What discovery returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.explanation import Explanation, Lines, Map, Section, Table
from structrl.core.spaces import label_of

MAPPED_OPTIONS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Sequence[Any]):
    """A sequence of ordinary options, with the evidence for them.

    `scores` holds one number per state: visits or betweenness. Eigenoptions have `eigenvalues` and
    `potentials` (one row per option) instead of scores and subgoals. `steps` is the experience
    that was spent, and None if the domain's table was read.
    """

    method: str
    options: list[Any]
    subgoals: list[Any] = field(default_factory=list)
    scores: Floats | None = None
    eigenvalues: list[float] = field(default_factory=list)
    potentials: Floats | None = None
    steps: int | None = None
    layout: Any = None  # where a grid draws its states

    def __len__(self) -> int:
        return len(self.options)

    def __getitem__(self, index: Any) -> Any:
        return self.options[index]

    def __repr__(self) -> str:
        return str(Explanation(self.method, [self.source], self.sections()))

    @property
    def source(self) -> str:
        return "the domain's table" if self.steps is None else f"{self.steps:,} steps of experience"

    def sections(self) -> list[Section]:
        title = f"Found by {self.method} in {self.source}"
        if not self.options:
            return [Lines(title, ["No options."])]
        evidence = list(map(label_of, self.subgoals)) or self.eigenvalues
        rows = [
            [option.name, shown, int(option.initiation.sum())]
            for option, shown in zip(self.options, evidence, strict=True)
        ]
        columns = ["option", "subgoal" if self.subgoals else "eigenvalue", "states where it starts"]
        return [Table(title, columns, rows)]

    def maps(self, layout: Any) -> list[Map]:
        """The scores with the subgoals numbered, then each option's initiation set and arrows."""
        maps = []
        if self.scores is not None:
            symbols = np.full(len(self.scores), "", object)
            for number, subgoal in enumerate(self.subgoals, 1):
                symbols[layout.cells.index(subgoal)] = str(number)
            legend = "visits" if self.method == "bottlenecks" else self.method
            maps.append(layout.to_map(f"Subgoals, by {legend}", symbols, self.scores, legend))
        for number, option in enumerate(self.options[:MAPPED_OPTIONS]):
            arrows = np.array(layout.policy_map(option.policy).symbols)[layout.cells.open]
            symbols = np.where(option.initiation, arrows, "")
            if self.potentials is None:
                symbols[layout.cells.index(self.subgoals[number])] = "★"
                shades, legend = option.initiation, "initiation set"
            else:
                symbols[~option.initiation] = "★"
                shades, legend = self.potentials[number], "eigenvector"
            maps.append(layout.to_map(option.name, symbols, shades, legend))
        return maps

"""What the domains of model files and of logs share."""

from typing import Any

import numpy as np

from structrl.core.arrays import Floats, Ints
from structrl.core.errors import number, whole
from structrl.core.model import Model
from structrl.core.tabled import TabledDomain
from structrl.core.tabulate import start_distribution
from structrl.files.transitions import Transitions


class RowDomain(TabledDomain):
    """Has one outcome for each row in `kept`, which is sorted by pair.

    `weights` gives each state's weight as a start, unless `start` has a state, a list of states or
    their probabilities.
    """

    def __init__(
        self,
        rows: Transitions,
        kept: Ints,
        probabilities: Floats,
        rewards: Floats,
        weights: Floats,
        *,
        start: Any = None,
        gamma: float | None = None,
        max_steps: int | None = None,
    ) -> None:
        self.name = rows.sheet.source
        self.gamma = None if gamma is None else number("gamma", gamma, 0.0, 1.0)
        self.max_steps = None if max_steps is None else whole("max_steps", max_steps, 1)
        self._caveats = list(rows.caveats)
        if start is not None:
            weights = np.zeros(len(rows.states))
            given = start_distribution(start if isinstance(start, list | dict | set) else [start])
            for state, chance in given.items():
                weights[rows.states.index(state)] += number("A start's probability", chance, 0, 1)
        starts = np.flatnonzero(weights)
        counts = np.bincount(rows.pair[kept], minlength=len(rows.states) * len(rows.actions))
        stuck = np.bincount(rows.state, minlength=len(rows.states)) == 0
        timing = {part: column[kept] for part, column in rows.numbers.items()}
        exponential = rows.flags("exponential")[kept]
        if exponential.any():
            timing.setdefault("duration", np.ones(len(kept)))
        model = Model(
            rows.states,
            rows.actions,
            offsets=np.concatenate([[0], counts.cumsum()]),
            next_states=rows.next_state[kept].astype(np.int32),
            probabilities=probabilities,
            rewards=rewards,
            terminated=rows.terminated[kept] | stuck[rows.next_state[kept]],
            start_states=starts.astype(np.int32),
            start_probabilities=weights[starts],
            durations=timing.get("duration"),
            exponential=exponential if exponential.any() else None,
            reward_rates=timing.get("reward_rate"),
        )
        super().__init__(model)

    def caveats(self) -> list[str]:
        return list(self._caveats)

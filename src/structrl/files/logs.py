"""A log of transitions, and the model that counting it gives."""

from typing import Any

import numpy as np

from structrl.core.outcome import Outcome
from structrl.files.row_domain import RowDomain
from structrl.files.transitions import Transitions, examples, grouped


class LoggedSteps:
    """A log's rows, with states and actions by their numbers in `states` and `actions`.

    An episode that breaks off without a flag counts as truncated. `order` lists the rows episode
    by episode, where the file interleaves them.
    """

    def __init__(self, rows: Transitions) -> None:
        self.source, self.states, self.actions = rows.sheet.source, rows.states, rows.actions
        self.state, self.action, self.next_state = rows.state, rows.action, rows.next_state
        self.reward, self.terminated = rows.numbers["reward"], rows.terminated
        self.duration = rows.numbers.get("duration", np.ones(len(self.reward)))
        episode = np.zeros(len(self), np.int64)
        for position in rows.parts.get("episode", ()):
            episode = rows.sheet.column(position).codes
        self.order = order = np.argsort(episode, kind="stable")
        now, later = order[:-1], order[1:]
        breaks = np.ones(len(self), bool)
        breaks[now] = (self.next_state[now] != self.state[later]) | (episode[now] != episode[later])
        self.truncated = rows.truncated | (breaks & ~self.terminated)

    def __len__(self) -> int:
        return len(self.reward)


class Log(RowDomain):
    """A state has only the actions that were tried in it, with their outcomes' frequencies.

    `tries` is (states, actions). Episodes start where the log's episodes start.
    """

    def __init__(self, rows: Transitions, **settings: Any) -> None:
        self.steps = steps = LoggedSteps(rows)
        shape = len(rows.states), len(rows.actions)
        self.tries = np.bincount(rows.pair, minlength=shape[0] * shape[1]).reshape(shape)
        timing = [steps.duration] if "duration" in rows.parts else []
        outcomes = 2 * (rows.pair * shape[0] + steps.next_state) + steps.terminated
        groups, kept = grouped([outcomes, *timing])
        counts = np.bincount(groups)
        ends = (steps.terminated | steps.truncated)[steps.order]
        firsts = steps.state[steps.order[np.roll(ends, 1)]]
        self.episodes = len(firsts)
        self._ends = steps.terminated[kept]
        super().__init__(
            rows,
            kept,
            counts / self.tries.ravel()[rows.pair[kept]],
            np.bincount(groups, steps.reward) / counts,
            np.bincount(firsts, minlength=shape[0]) / len(firsts),
            **settings,
        )
        self._caveats += self._gaps(rows)

    def untried(self) -> list[tuple[Any, Any]]:
        """The pairs that the log does not cover, leaving out states that only end episodes."""
        pairs = np.argwhere((self.tries == 0) & self._open()[:, None]).tolist()
        return [(self.model.states[state], self.actions[action]) for state, action in pairs]

    def _open(self) -> Any:
        """For each state, whether some episode stood in it and had not terminated."""
        steps = self.steps
        reached = np.bincount(steps.next_state[~steps.terminated], minlength=len(self.tries))
        return (reached > 0) | self.tries.any(axis=1)

    def _outcome(self, position: int) -> Outcome:
        # The table stops at an untried state for want of data, which is not a termination.
        return super()._outcome(position)._replace(terminated=bool(self._ends[position]))

    def _gaps(self, rows: Transitions) -> list[str]:
        is_open, left = self._open(), np.asarray(self.tries.any(axis=1))
        pairs, tried = is_open.sum() * self.tries.shape[1], np.count_nonzero(self.tries)
        notes = [
            f"The model is counted from {len(self.steps):,} steps in {self.episodes:,} episodes, "
            f"which try {tried:,} of {pairs:,} pairs of a state and an action."
        ]
        if (partly := left & ~self.tries.all(axis=1)).any():
            notes.append(
                f"Untried actions are never recommended, though they may be better. States that "
                f"have some ({partly.sum():,}): {examples(rows.states, partly)}."
            )
        if (never_left := is_open & ~left).any():
            notes.append(
                f"A state that was reached but never left is untried, not terminal; it gets no "
                f"action and counts as 0. Such states ({never_left.sum():,}): "
                f"{examples(rows.states, never_left)}."
            )
        if once := np.count_nonzero(self.tries == 1):
            notes.append(f"Pairs tried only once, which therefore look certain: {once:,}.")
        return notes

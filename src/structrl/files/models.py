"""A model as CSV: one row per outcome."""

import os
from typing import Any

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.files.row_domain import RowDomain
from structrl.files.transitions import Transitions, examples, grouped
from structrl.files.write import cells_of, write_csv

ROUNDING = 1e-5  # Three times 0.333333 still sums to 1.


class ModelFile(RowDomain):
    """Equal outcomes add up. Episodes start anywhere, unless the file or `start` says where."""

    def __init__(self, rows: Transitions, **settings: Any) -> None:
        probabilities = _checked_probabilities(rows)
        has_rows = np.bincount(rows.state, minlength=len(rows.states)) > 0
        dead_end = ~has_rows[rows.next_state] & ~rows.terminated & (probabilities > 0)
        if dead_end.any() and "terminated" in rows.parts:
            row = dead_end.argmax()
            label = rows.states.label(rows.next_state[row])
            raise rows.sheet.fault(row, f"{label} has no rows, but this one is not terminated")
        measures = (rows.numbers[p] for p in rows.numbers if not p.endswith("probability"))
        ends = rows.terminated, rows.flags("exponential")
        groups, kept = grouped([rows.pair, rows.next_state, *ends, *measures])
        summed = np.asarray(np.bincount(groups, probabilities), float)
        kept, summed = kept[summed > 0], summed[summed > 0]
        weights = has_rows / has_rows.sum()
        if "start_probability" in rows.parts:
            weights = _start_weights(rows)
        super().__init__(rows, kept, summed, rows.numbers["reward"][kept], weights, **settings)
        if dead_end.any():
            self._caveats.append(
                f"States without rows end the episode: {examples(rows.states, ~has_rows)}."
            )


def _checked_probabilities(rows: Transitions) -> Floats:
    chances = rows.numbers["probability"]
    outside = (chances < 0) | (chances > 1 + ROUNDING)
    rows.sheet.refuse(outside, rows.parts["probability"][0], ", not from 0 to 1")
    totals = np.bincount(rows.pair, chances)[rows.pair]
    if (wrong := abs(totals - 1) > ROUNDING).any():
        row = wrong.argmax()
        raise rows.sheet.fault(
            row,
            f"the probabilities of action {rows.actions.label(rows.action[row])} in state "
            f"{rows.states.label(rows.state[row])} sum to {totals[row]:.9g}, not to 1",
        )
    return np.where(abs(totals - 1) > 1e-12, chances / totals, chances)


def _start_weights(rows: Transitions) -> Floats:
    column, weights = rows.numbers["start_probability"], np.zeros(len(rows.states))
    weights[rows.state] = column
    position = rows.parts["start_probability"][0]
    rows.sheet.refuse(weights[rows.state] != column, position, ", unlike its state's last row")
    return weights


def write_model(domain: Domain, path: str | os.PathLike[str]) -> None:
    """Replace `path` with the domain's table. Columns that would say nothing are left out."""
    model = domain.require_model("A model file")
    pairs = np.repeat(np.arange(len(model.offsets) - 1), np.diff(model.offsets))
    states, sources = cells_of(model.states, "state"), pairs // model.n_actions
    starts = np.zeros(model.n_states)
    starts[model.start_states] = model.start_probabilities
    anywhere = np.allclose(starts, model.has_action / model.has_action.sum(), 1e-12, 0)
    columns = {
        "state": states[sources],
        "action": cells_of(model.actions, "action")[pairs % model.n_actions],
        "next_state": states[model.next_states],
        "probability": model.probabilities,
        "reward": model.rewards,
        "terminated": model.terminated if model.can_end else None,
        "duration": model.durations,
        "exponential": model.exponential,
        "reward_rate": model.reward_rates,
        "start_probability": None if anywhere else starts[sources],
    }
    write_csv(path, {name: column for name, column in columns.items() if column is not None})

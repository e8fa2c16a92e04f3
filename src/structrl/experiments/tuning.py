"""Choosing each grid's best setting, on seeds that are not reported."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from structrl.core.errors import StructRLError, whole
from structrl.experiments.entrants import Entrant
from structrl.experiments.scores import best_measure, curves_of, score_of, totals_of
from structrl.experiments.trials import MOST_SEEDS, Results

FIRST_TUNING_SEED = 1_000_000


def tuning_range(count: int, reported: range) -> range:
    """Seeds that stay the same when more are reported, and are never among those."""
    count = whole("tuning_seeds", count, 0, MOST_SEEDS)
    overlap = reported.start < FIRST_TUNING_SEED + count and reported.stop > FIRST_TUNING_SEED
    first = reported.stop if overlap else FIRST_TUNING_SEED
    return range(first, first + count)


def choose(
    candidates: Sequence[Entrant], results: Results, seeds: range, description: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], str]:
    """A row per setting, and the measure. A setting with a failed run cannot be chosen."""
    complete = {
        label: (totals_of(runs), description["entrants"][label]["tasks"])
        for label, runs in results.items()
        if len(runs) == len(seeds)
    }
    measure = description["measure"] or best_measure(complete.values())
    scores = {
        label: float(score_of(curves_of(t, measure, tasks, label), description["score"]).mean())
        for label, (t, tasks) in complete.items()
    }
    best: dict[str | None, str] = {}
    for each in candidates:
        if scores.get(each.label, -math.inf) > scores.get(best.get(each.grid, ""), -math.inf):
            best[each.grid] = each.label
    if not best and len(candidates) == len(description["entrants"]):
        raise StructRLError("Every setting failed on a tuning seed, so none can be chosen.")
    rows = [
        {
            "agent": each.label,
            "score": scores.get(each.label),
            "chosen": best.get(each.grid) == each.label,
        }
        for each in candidates
    ]
    return rows, measure

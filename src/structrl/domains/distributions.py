"""What the distributions of tasks share."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from structrl.core.model import Model


def with_actions_of(model: Model, others: Iterable[Model | None]) -> Model:
    """`model`, where a state without actions gets those that it has in the first of `others`.

    One task's goal is an ordinary state in the next, so an agent that is to meet both must be built
    with its actions. They end the episode at the least reward, and `model` never reaches them.
    """
    added, stuck = np.zeros_like(model.available), ~model.has_action
    for other in others if stuck.any() else ():
        if other is not None:
            added[stuck] = other.available[stuck]
            stuck &= ~other.has_action
        if not stuck.any():
            break
    pairs = np.flatnonzero(added)
    if not len(pairs):
        return model
    fillers: dict[str, Any] = {
        "next_states": pairs // model.n_actions,
        "probabilities": 1.0,
        "rewards": model.rewards.min(),
        "terminated": True,
        "durations": None if model.durations is None else model.durations.max(),
        "exponential": False,
        "reward_rates": 0.0,
    }
    columns: dict[str, Any] = {
        name: np.insert(getattr(model, name), model.offsets[pairs], filler)
        for name, filler in fillers.items()
        if getattr(model, name) is not None
    }
    offsets = model.offsets + np.append(0, added.cumsum())
    return dataclasses.replace(model, offsets=offsets, **columns)

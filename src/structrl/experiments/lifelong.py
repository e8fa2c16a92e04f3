"""Changes of task within a run: what an agent keeps, and how fast it recovers."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from structrl.core.agent import Agent
from structrl.core.arrays import Floats
from structrl.core.domain import Domain
from structrl.core.loop import train
from structrl.core.rng import derive_seed
from structrl.core.run import CURVE_POINTS, Curve
from structrl.domains.distributions import with_actions_of
from structrl.experiments.statistics import interval_of, mean_interval, resampled
from structrl.experiments.tasks import check_same_spaces
from structrl.registry.domains import make_domain

FEWEST_POINTS = 20  # on the curve, per task
RECOVERED = 0.9  # of the way from an agent's worst score to its score before a change
_REDRAWS = 20


def is_distribution(domain: Domain) -> bool:
    return callable(getattr(domain, "draw_task", None))


def task_sequence(distribution: Any, seed: int) -> Iterator[Domain]:
    """The tasks that every agent meets on this seed. A repeat of the last one is drawn again."""
    if getattr(distribution, "in_order", False):
        yield from itertools.cycle(distribution.members)
    rng, last = np.random.default_rng(derive_seed(seed, "tasks")), None
    while True:
        for _ in range(_REDRAWS):
            task = make_domain(distribution.draw_task(rng))
            if last is None or not _same(task, last):
                break
        yield (last := task)


def _same(task: Domain, other: Domain) -> bool:
    tabled = task.model is not None and other.model is not None
    return task is other or (tabled and task.fingerprint == other.fingerprint)


def points_per_task(steps: int, change_every: int) -> int:
    return min(change_every, max(FEWEST_POINTS, CURVE_POINTS * change_every // steps))


def first_task(distribution: Domain, seed: int, tasks: int) -> Domain:
    """What an agent is built on: its first task, whose ends have the later tasks' actions."""
    sequence = itertools.islice(task_sequence(distribution, seed), tasks)
    first = next(sequence)
    if first.model is None:
        return first

    def later_models() -> Iterator[Any]:
        for task in sequence:
            if task.model is not None:
                check_same_spaces(first, task)
                yield task.model

    model = with_actions_of(first.model, later_models())
    if model is first.model:
        return first
    opened = copy.copy(first)
    vars(opened)["model"] = model
    vars(opened).pop("fingerprint", None)
    return opened


def live(
    build: Callable[[Domain], Any], distribution: Domain, steps: int, change_every: int, seed: int
) -> tuple[Any, Curve]:
    """Train one agent through a new task every `change_every` steps, which divides `steps`."""
    tasks, points = steps // change_every, points_per_task(steps, change_every)
    origin = first_task(distribution, seed, tasks)
    agent, curves = build(origin), []
    for number, task in zip(range(tasks), task_sequence(distribution, seed), strict=False):
        if origin.model is not None and task.model is not None:
            check_same_spaces(origin, task)
        if number and hasattr(agent, "task_changed"):
            agent.task_changed()
        world = derive_seed(seed, f"task {number}") % 2**31 if number else seed
        run = train(agent, task, change_every, world, keep_episodes=False, points=points)
        ends, *totals = vars(run.curve).values()
        curves.append((ends + number * change_every, *totals))
    if isinstance(agent, Agent):
        agent.origin = task  # so that it explains itself on the last task's map
    return agent, Curve(*map(np.concatenate, zip(*curves, strict=True)))


def adaptation(scores: Floats, steps: Floats) -> dict[str, float]:
    """What one agent keeps and how fast it recovers.

    `scores` is (seeds, tasks, points), and `steps` is how far into a task each point ends. `kept`
    is the mean score on later tasks less that on the first, so it is negative where old habits
    hurt. `recovery` is infinite if the mean curve does not recover within a task.
    """
    first, later = scores[:, 0], scores[:, 1:].mean(axis=1)
    before = scores[:, :-1, -max(1, len(steps) // 5) :].mean(axis=(1, 2))
    kept, (kept_low, kept_high) = mean_interval((later - first).mean(axis=1))

    def recovery(weights: Floats) -> Floats:
        after, level = weights @ later, weights @ before
        worst = np.minimum(after.min(axis=1), (weights @ first).min(axis=1))
        back = after >= (level - (1 - RECOVERED) * (level - worst) - 1e-12 * abs(level))[:, None]
        waited = np.append(0.0, steps[1:])[back.argmax(axis=1)]
        return np.where(back.any(axis=1), waited, np.inf)

    count = len(scores)
    low, high = interval_of(recovery(resampled(count) / count), "nearest")
    return {
        "first_task": float(first.mean()),
        "later_tasks": float(later.mean()),
        "kept": kept,
        "kept_low": kept_low,
        "kept_high": kept_high,
        "before_change": float(before.mean()),
        "after_change": float(later[:, 0].mean()),
        "recovery": float(recovery(np.full((1, count), 1 / count))[0]),
        "recovery_low": low,
        "recovery_high": high,
    }

"""Steps to the first win: one measure for people and for agents."""

import contextlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError
from structrl.core.explanation import Table
from structrl.core.loop import train
from structrl.experiments.runner import run_jobs
from structrl.files.write import Step
from structrl.registry.agents import make_agent
from structrl.registry.families import AGENTS

RIVALS = ("q-learning", "r-max", "doormax")
PATIENCE = 20_000  # steps, after which an agent has not won


class GameOver(Exception):
    """Raised by a player to leave the loop."""


class Goal:
    """A win is an end as good as the table's best; where nothing ends, the largest reward.

    Without a table any termination wins. A domain's own `is_win(state, action, reward, next_state)`
    overrules all this.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain, self.model = domain, domain.model
        self.best, self.ends = 0.0, set()
        if (model := self.model) is not None:
            last = model.terminated if model.can_end else ~model.terminated
            self.best = float(model.rewards[last].max())
            # A goal stays one when it is entered at more cost, as on a diagonal.
            self.ends = set(model.next_states[last & (model.rewards == self.best)].tolist())

    def is_reached(self, step: Step) -> bool:
        if hasattr(self.domain, "is_win"):
            return bool(self.domain.is_win(*step[:4]))
        if self.model is None:
            return step.terminated
        if not self.model.can_end:
            return step.reward >= self.best
        at_best_end = self.model.states.index(step.next_state) in self.ends
        return step.terminated and at_best_end and np.sign(step.reward) == np.sign(self.best)


class Referee:
    """Stands between a player and the loop, keeps the `steps`, and stops at the first win."""

    def __init__(self, player: Any, goal: Goal) -> None:
        self.player, self.goal = player, goal
        self.steps: list[Step] = []
        self.won = False

    def run(self, seed: int, steps: int) -> None:
        with contextlib.suppress(GameOver):
            train(self, self.goal.domain, steps, seed, keep_episodes=False)

    def act(self, state: Any, **available: Any) -> Any:
        return self.player.act(state, **available)

    def observe(self, *arguments: Any, **duration: float) -> None:
        step = Step(*arguments, **duration)  # type: ignore[arg-type]
        self.steps.append(step)
        self.player.observe(*arguments, **duration)
        if self.goal.is_reached(step):
            self.won = True
            raise GameOver


def rivals_for(domain: Domain, named: Sequence[str] | None) -> dict[str, str]:
    """What each rival is told. One that the user `named` must suit the domain."""
    told = {}
    for spec in named or (name for name in RIVALS if name in AGENTS):
        with contextlib.suppress(*([] if named else [UnsuitableError])):
            told[spec] = "; ".join(getattr(_rival(spec, domain, 0), "told", []))
    return told


def _rival(spec: str, domain: Domain, seed: int) -> Any:
    """A bare name gets its settings for deterministic problems where they apply."""
    if spec in AGENTS and domain.model is not None and domain.model.deterministic:
        with contextlib.suppress(UnsuitableError):
            return make_agent(spec, domain, seed=seed, **AGENTS[spec].deterministic)
    return make_agent(spec, domain, seed=seed)


def first_win(spec: str, goal: Goal, world_seed: int, seed: int) -> float:
    """The steps of a new agent until it first wins; infinite if it does not in `PATIENCE`."""
    referee = Referee(_rival(spec, goal.domain, seed), goal)
    referee.run(world_seed, PATIENCE)
    return len(referee.steps) if referee.won else np.inf


def ranking(yours: int, rivals: dict[str, str], goal: Goal, seed: int, seeds: int) -> Table:
    """The person beside each agent, which meets the same world with `seeds` seeds of its own."""
    rows: list[tuple[float, list[Any]]] = [(yours, ["you", f"{yours:,}", None, None, None])]
    for spec, told in rivals.items():
        steps = np.array(run_jobs(partial(first_win, spec, goal, seed), range(seeds), 1, spec))
        median, ends = float(np.median(steps)), map(_count, (steps.min(), steps.max()))
        spread = " to ".join(dict.fromkeys(ends))
        beaten = f"{np.count_nonzero(steps > yours)} of {seeds}"
        rows.append((median, [spec, _count(median), spread, beaten, told]))
    return Table(
        f"Steps to the first win (for agents, the median of {seeds} runs)",
        ["player", "steps", "range", "runs you beat", "told"],
        [row for _, row in sorted(rows, key=lambda each: each[0])],
    )


def _count(steps: float) -> str:
    return f"{steps:,.0f}" if steps < np.inf else f"over {PATIENCE:,}"

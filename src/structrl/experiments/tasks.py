"""A distribution of tasks, from a list."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, flag
from structrl.core.model import Model
from structrl.domains.distributions import with_actions_of
from structrl.registry.domains import make_domain

_SETTINGS = ("gamma", "max_steps", "max_reward", "best_return", "probes", "enumerable")
_METHODS = ("starts", "outcomes", "states", "available", "picture", "sample", "sample_start")


def _from_first(name: str) -> Any:
    return property(lambda self: getattr(self.members[0], name))


class Tasks(Domain):
    """Equally likely tasks with the same states and actions, given as domains or specs.

    With `in_order`, `compare` takes them in turn. As an ordinary domain it is its first task.
    """

    actions = _from_first("actions")
    action_space = _from_first("action_space")
    state_space = _from_first("state_space")

    def __init__(
        self, of: Sequence[Any] = ("taxi", "taxi(rainy=True)"), in_order: bool = False
    ) -> None:
        if not isinstance(of, list | tuple) or not of:
            raise StructRLError(f"Tasks needs a list of domains or specs, not {of!r}.")
        self.members = [make_domain(each) for each in of]
        self.in_order = flag("in_order", in_order)
        first = self.members[0]
        for other in self.members[1:]:
            if first.model is not None and other.model is not None:
                check_same_spaces(first, other)
        vars(self).update({name: getattr(first, name) for name in (*_SETTINGS, *_METHODS)})
        vars(self).update(simulator=first.simulator, why_no_table=first.why_no_table)
        self.name = f"{len(of)} tasks: {', '.join(dict.fromkeys(t.name for t in self.members))}"

    def draw_task(self, rng: np.random.Generator) -> Domain:
        return self.members[rng.integers(len(self.members))]

    @cached_property
    def model(self) -> Model | None:
        first, *others = (task.model for task in self.members)
        return None if first is None else with_actions_of(first, others)

    def __getattr__(self, name: str) -> Any:
        """The first task's knowledge: its objects, options and so on."""
        if name.startswith("_") or "members" not in vars(self):
            raise AttributeError(name)
        return getattr(self.members[0], name)


def check_same_spaces(first: Domain, other: Domain) -> None:
    """Refuse two tabled tasks that one agent cannot meet in turn."""
    ours, theirs = first.require_model("This check"), other.require_model("This check")
    tasks = f"The tasks {first.name} and {other.name}"
    if ours.actions.signature != theirs.actions.signature:
        raise UnsuitableError(f"{tasks} have different actions.")
    if ours.states.signature != theirs.states.signature:
        raise UnsuitableError(
            f"{tasks} have different states. Where a task reaches only some of them, define "
            "states() so that all list the same."
        )
    differs = (ours.available != theirs.available).any(axis=1) & ours.has_action & theirs.has_action
    if differs.any():
        state = ours.states.label(int(differs.argmax()))
        raise UnsuitableError(f"{tasks} allow different actions in state {state}.")

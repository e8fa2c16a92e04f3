"""What the exact solvers return."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.errors import whole
from structrl.core.policy import Policy
from structrl.core.spaces import Space


@dataclass(frozen=True)
class Solution:
    """`values` and `choices` are by state number; each value is within `error_bound`."""

    states: Space
    actions: Space
    gamma: float
    values: Floats
    choices: Ints
    start_value: float | None
    error_bound: float
    method: str = ""
    has_action: Flags | None = None  # None where every state has one
    caveats: tuple[str, ...] = ()  # what these values leave out or assume
    plan: NDArray[Any] | None = None  # (horizon, S): the choices after each number of steps

    def value(self, state: Any) -> float:
        return float(self.values[self.states.index(state)])

    def action(self, state: Any, step: int = 0) -> Any:
        """The action, or None in a state that has none. `step` matters only with a horizon."""
        acts = self.has_action is None or self.has_action[self.states.index(state)]
        return self.policy(step)(state) if acts else None

    def policy(self, step: int = 0) -> Policy:
        if self.plan is None:
            return Policy(self.states, self.actions, self.choices)
        choices = self.plan[whole("step", step, 0, len(self.plan) - 1)]
        return Policy(self.states, self.actions, choices)

"""What the exact solvers return."""

from dataclasses import dataclass
from typing import Any

from structrl.core.arrays import Flags, Floats, Ints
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
    caveats: tuple[str, ...] = ()  # what the domain says that these values leave out

    def value(self, state: Any) -> float:
        return float(self.values[self.states.index(state)])

    def action(self, state: Any) -> Any:
        """A best action, or None in a state that has none."""
        index = self.states.index(state)
        acts = self.has_action is None or self.has_action[index]
        return self.actions[int(self.choices[index])] if acts else None

    def policy(self) -> Policy:
        return Policy(self.states, self.actions, self.choices)

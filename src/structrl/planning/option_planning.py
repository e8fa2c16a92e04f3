"""Planning with options, and interrupting them (Sutton, Precup and Singh, 1999)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats
from structrl.core.choices import Choices
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, flag, unknown_name, whole
from structrl.core.option_runner import OptionRunner
from structrl.core.option_table import OptionTable, option_table
from structrl.core.options import Option, as_chances
from structrl.core.spaces import ListedSpace, Space, label_of
from structrl.planning.option_models import (
    NO_STARTS,
    OptionModel,
    action_models,
    as_table,
    first_choice,
    in_sequence,
    mixture,
    until_stopped,
)
from structrl.planning.solve import Solution, solve_model


@dataclass(frozen=True, eq=False)
class OptionModels:
    """A semi-MDP whose actions are options. Arrays of values follow the order of `states`.

    An option is given as itself or by its name, and a single action as itself.
    """

    states: Space
    gamma: float
    table: OptionTable
    ready: Flags  # (S, O), like the next; as in OptionRunner
    available: Flags
    models: list[OptionModel]
    starts: tuple[Any, Any] = NO_STARTS

    def reward(self, state: Any, option: Any) -> float:
        """The expected discounted reward until the option stops."""
        index = self.states.index(state)
        return float(self.models[self._number(index, option)].rewards[index])

    def arrivals(self, state: Any, option: Any) -> dict[Any, float]:
        """For each state where the option may stop, the probability times the discount."""
        index = self.states.index(state)
        row = self.models[self._number(index, option)].arrivals[[index]].toarray().ravel()
        return {self.states[int(each)]: float(row[each]) for each in np.flatnonzero(row)}

    def option_values(self, values: Floats) -> Floats:
        """(S, O): R + M·V, and −inf where the option cannot be chosen."""
        backed_up = np.column_stack([each.rewards + each.arrivals @ values for each in self.models])
        return np.where(self.available, backed_up, -np.inf)

    def sweeps(self, count: int, fixed: Mapping[Any, float] | None = None) -> Floats:
        """(count + 1, S): synchronous value iteration from 0, with some states' values held."""
        held = {self.states.index(state): value for state, value in (fixed or {}).items()}
        history = np.zeros((whole("count", count) + 1, len(self.states)))
        for sweep, values in enumerate(history):
            if sweep:
                best = self.option_values(history[sweep - 1]).max(axis=1)
                values[:] = np.where(self.available.any(axis=1), best, 0.0)
            values[list(held)] = list(held.values())
        return history

    def solve(self, tolerance: float = 1e-6) -> Solution:
        """The best values and policy over these options. Its actions are the options' names."""
        names = ListedSpace(self.table.names, "option")
        model, gamma = as_table(self.models, self.available, self.states, names, self.starts)
        return replace(solve_model(model, gamma, tolerance=tolerance), gamma=self.gamma)

    def evaluate(self, policy: Any) -> Floats:
        """The values of a policy over options: a function that gives an option or their chances."""
        chances = np.zeros(self.available.shape)
        for index in np.flatnonzero(self.available.any(axis=1)).tolist():
            state = self.states[index]
            chosen = as_chances(policy(state), "the policy", state)
            if not chosen:
                raise StructRLError(f"The policy gives no option in {label_of(state)}.")
            for option, chance in chosen.items():
                chances[index, self._number(index, option)] += chance
        never = np.zeros(len(chances))
        return until_stopped(
            mixture(self.models, chances), never, "The policy", self.states
        ).rewards

    def interrupted(self, policy: Any) -> "OptionModels":
        """The same options, each stopped wherever Q(s, o) < V(s) under `policy`.

        The policy is worth at least as much over the result. Sequences stay as they are.
        """
        table, values = self.table, self.evaluate(policy)
        models = list(self.models)
        for option in np.flatnonzero(table.offered & (np.diff(table.step_offsets) == 0)).tolist():
            going_on = self.models[option].rewards + self.models[option].arrivals @ values
            worse = going_on < values - 1e-12 * np.abs(values)
            stops = np.where(worse | ~self.ready[:, option], 1.0, table.termination[:, option])
            step = first_choice(table, option, self.ready[:, option], self.models)
            models[option] = until_stopped(step, stops, table.names[option], self.states)
        return replace(self, models=models)

    def _number(self, state: int, option: Any) -> int:
        name = option.name if isinstance(option, Option) else label_of(option)
        if name not in self.table.names:
            raise unknown_name("option", name, self.table.names)
        number = self.table.names.index(name)
        if not self.available[state, number]:
            raise StructRLError(f"{name!r} cannot be chosen in {self.states.label(state)}.")
        return number


def option_models(
    domain: Domain, options: Any = None, *, gamma: float | None = None, primitives: bool = True
) -> OptionModels:
    """Exact models of `options`, by default the domain's own, from one linear solve each.

    Without `primitives`, single actions are chosen only where no option can start.
    """
    if not isinstance(domain, Domain):
        raise StructRLError(f"option_models needs a Domain: pass make_domain({domain!r}).")
    model, gamma = domain.require_model("An option's model"), domain.checked_gamma(gamma)
    table = option_table(domain, options, "option_models")
    choices = Choices(model.n_actions, model.available)
    runner = OptionRunner(table, choices, flag("primitives", primitives))
    ready, can_start = runner.ready, runner.ready & table.initiation
    models = action_models(model, gamma)
    for option in range(model.n_actions, len(table.names)):
        steps = table.steps[table.step_offsets[option] : table.step_offsets[option + 1]]
        if len(steps):
            models.append(in_sequence([(models[step], can_start[:, step]) for step in steps]))
            continue
        stops = np.where(ready[:, option], table.termination[:, option], 1.0)
        step = first_choice(table, option, ready[:, option], models)
        models.append(until_stopped(step, stops, f"Option {table.names[option]!r}", model.states))
    starts = model.start_states, model.start_probabilities
    return OptionModels(model.states, gamma, table, ready, runner.menu.rows, models, starts)

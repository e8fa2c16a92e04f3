"""Domains that are defined variable by variable, and never need their flat table."""

import hashlib
import itertools
import math
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from structrl.core.choices import Choices
from structrl.core.domain import Domain, _draw
from structrl.core.errors import StructRLError, TooLargeError, UnsuitableError, number
from structrl.core.factored_simulator import Dynamics, FactoredSimulator
from structrl.core.limits import check_size
from structrl.core.model import PROBABILITY_TOLERANCE, Model
from structrl.core.network import Network
from structrl.core.outcome import Outcome
from structrl.core.parents import Columns, Structure, structures_of
from structrl.core.simulators import Simulator
from structrl.core.spaces import ListedSpace, ProductSpace, Space, Variable, label_of
from structrl.core.tabulate import in_fixed_order, tabulate

MAX_FLAT_OUTCOMES = 1_000_000


class FactoredDomain(Domain):
    """Subclass it with `variables`, `actions`, `starts`, `parents`, `next_values` and `reward`.

    A state is a named tuple of the variables, and a plain tuple does as well. Each method is shown
    only the parents that were declared for it, as the dict `given`, so the parents cannot be wrong.
    Every state has every action.
    """

    variables: Mapping[str, Iterable[Any]]  # each one's name and values

    def parents(self) -> Any:
        """A `Parents`, or a dict with one per action."""
        raise StructRLError(f"{self.name} must define parents().")

    def next_values(self, variable: Any, action: Any, given: dict[str, Any]) -> Mapping[Any, float]:
        """Each next value with its probability. For a tuple of variables, tuples of values."""
        raise StructRLError(f"{self.name} must define next_values(variable, action, given).")

    def reward(self, action: Any, given: dict[str, Any]) -> float:
        """One term of the reward: it is called with each term's parents, and the results add up."""
        raise StructRLError(f"{self.name} must define reward(action, given).")

    def ends(self, action: Any, given: dict[str, Any]) -> float:
        """The probability that the episode ends with this step."""
        return 0.0

    # The flat view, one pair at a time.

    def states(self) -> ProductSpace:
        return self._product

    def outcomes(self, state: Any, action: Any) -> Iterator[Outcome]:
        factors, reward, ending = self._step(state, action)
        for combination in itertools.product(*(factor.items() for factor in factors)):
            next_state = self._product[sum(share for share, _ in combination)]
            chance = math.prod(chance for _, chance in combination)
            for terminated, weight in ((False, 1 - ending), (True, ending)):
                if weight:
                    yield Outcome(chance * weight, next_state, reward, terminated)

    def sample(self, state: Any, action: Any, rng: np.random.Generator) -> Outcome:
        factors, reward, ending = self._step(state, action)
        shares = [_draw(factor, rng) for factor in factors]
        terminated = bool(ending and rng.random() < ending)
        chance = math.prod(factor[share] for factor, share in zip(factors, shares, strict=True))
        chance *= ending if terminated else 1 - ending
        return Outcome(chance, self._product[sum(shares)], reward, terminated)

    # The views that the library reads.

    @cached_property
    def model(self) -> Model | None:
        return None

    def why_no_table(self) -> str:
        return f"{self.name} is defined variable by variable"

    def require_model(self, purpose: str) -> Model:
        """The flat table of a small domain, for the few methods that cannot do without."""
        if "_flat" not in vars(self):
            pairs = self._product.size * len(self.action_space)
            count = pairs if pairs > MAX_FLAT_OUTCOMES else self.dynamics.count_outcomes()
            if count > MAX_FLAT_OUTCOMES:
                raise TooLargeError(
                    f"{purpose} needs a flat table. That of {self.name} has at least {count:,} "
                    f"outcomes, and the limit is {MAX_FLAT_OUTCOMES:,}."
                )
            self._flat = tabulate(self)
        return self._flat

    @cached_property
    def state_space(self) -> Space:
        check_size(self.name, self._product.size, len(self.action_space))
        return self._product

    @property
    def can_end(self) -> bool:
        return type(self).ends is not FactoredDomain.ends

    @cached_property
    def max_reward(self) -> float | None:  # type: ignore[override]
        """By default, the sum of each term's largest value."""
        return self.dynamics.largest_reward()

    @cached_property
    def fingerprint(self) -> str:
        identity = f"{self.state_space.signature} {self.action_space.signature} {self.step_limit}"
        digest = hashlib.sha256(identity.encode())
        for array in self.dynamics.arrays():
            digest.update(array.tobytes())
        return digest.hexdigest()[:24]

    def simulator(self, states: Space, choices: Choices, seed: int, gamma: float) -> Simulator:
        if not len(self.dynamics.start_states):
            raise UnsuitableError(f"{self.name} has no starts, so no episode can begin.")
        return FactoredSimulator(self.dynamics, self.step_limit, seed)

    @cached_property
    def dynamics(self) -> Dynamics:
        """The conditional tables. Only solvers and simulators read them."""
        space, structures = self.state_space, self._structures
        network = Network(self._product.shape, len(structures))
        parent_sets = [
            [*each.groups.values(), self._ending_parents(each), *each.reward_terms]
            for each in structures
        ]
        tables = itertools.count(network.extend(list(itertools.chain(*parent_sets))))
        for code, (action, structure) in enumerate(zip(self.action_space, structures, strict=True)):
            for group in structure.groups:
                table = network.chosen[code, group[0]] = next(tables)
                network.groups[code, list(group)] = group[0]
                for row, given in self._rows(network, table):
                    for share, chance in self._shares(group, action, given).items():
                        network.add(row, share, chance)
            asks = [self._ending, *[self._term] * len(structure.reward_terms)]
            numbers = [next(tables) for _ in asks]
            network.chosen[code, -2:] = numbers[:2]
            for table, ask in zip(numbers, asks, strict=True):
                for row, given in self._rows(network, table):
                    network.sums[row] = ask(action, given)
        starts = {space.index(state): chance for state, chance in self._start_distribution.items()}
        return Dynamics(network, [len(each.reward_terms) for each in structures], starts)

    @cached_property
    def _product(self) -> ProductSpace:
        declared = getattr(self, "variables", None)
        if not isinstance(declared, Mapping) or not declared:
            raise StructRLError(f"{self.name} needs `variables`, a dict of names and their values.")
        if type(self).available is not Domain.available:
            raise StructRLError(f"{self.name} is factored, so it cannot define available().")
        variables = []
        for name, values in declared.items():
            listed = in_fixed_order(values) if isinstance(values, Iterable) else []
            if not listed:
                raise StructRLError(f"The variable {name} needs a list of values, not {values!r}.")
            variables.append(Variable(name, tuple(ListedSpace(listed, f"value of {name}"))))
        make_type: Callable[..., Any] = namedtuple
        try:
            return ProductSpace(variables, make_type("State", list(declared))._make)
        except ValueError as error:
            raise StructRLError(f"A variable of {self.name} needs another name: {error}") from error

    @cached_property
    def _structures(self) -> list[Structure]:
        names = [variable.name for variable in self._product.variables]
        return structures_of(self.parents(), names, self.action_space)

    def _ending_parents(self, structure: Structure) -> Columns:
        everything = tuple(range(len(self._product.shape))) if self.can_end else ()
        return everything if structure.ending is None else structure.ending

    def _rows(self, network: Network, table: int) -> Iterator[tuple[int, dict[str, Any]]]:
        parents = [self._product.variables[column] for column in network.parents_of(table)]
        names = [parent.name for parent in parents]
        combinations = itertools.product(*(parent.values for parent in parents))
        for row, values in enumerate(combinations, int(network.first_row[table])):
            yield row, dict(zip(names, values, strict=True))

    def _step(self, state: Any, action: Any) -> tuple[list[dict[int, float]], float, float]:
        """Each group's distribution, the reward and the probability of ending."""
        self._product.index(state)
        structure = self._structures[self.action_space.index(action)]

        def given(columns: Columns) -> dict[str, Any]:
            return {self._product.variables[column].name: state[column] for column in columns}

        return (
            [self._shares(group, action, given(each)) for group, each in structure.groups.items()],
            sum(self._term(action, given(term)) for term in structure.reward_terms),
            self._ending(action, given(self._ending_parents(structure))),
        )

    def _shares(self, group: Columns, action: Any, given: dict[str, Any]) -> dict[int, float]:
        """`next_values`, checked, and keyed by the group's share of the next state's number."""
        variables, shape = [self._product.variables[i] for i in group], self._product.shape
        key = tuple(each.name for each in variables) if len(group) > 1 else variables[0].name
        chances = self._ask(self.next_values, key, action, given)
        shares = {}
        try:
            if not isinstance(chances, Mapping):
                raise StructRLError(f"expected a dict of probabilities, not {chances!r}.")
            for value, chance in chances.items():
                values = value if len(group) > 1 and isinstance(value, tuple) else (value,)
                pairs = list(zip(variables, values, strict=False))
                if len(values) != len(group) or any(v not in each.values for each, v in pairs):
                    raise StructRLError(f"{value!r} is not among its values.")
                if number("A probability", chance, 0.0, 1.0 + PROBABILITY_TOLERANCE):
                    codes = zip(group, (each.values.index(v) for each, v in pairs), strict=True)
                    shares[sum(code * math.prod(shape[i + 1 :]) for i, code in codes)] = chance
            if not abs(sum(shares.values()) - 1.0) <= PROBABILITY_TOLERANCE:
                raise StructRLError(f"the probabilities sum to {sum(shares.values()):.9g}, not 1.")
        except StructRLError as error:
            where = f"For {label_of(key)} under action {label_of(action)}, given {given}"
            raise StructRLError(f"{where}: {error}") from error
        return shares

    def _term(self, action: Any, given: dict[str, Any]) -> float:
        value = self._ask(self.reward, action, given)
        return _checked(f"The reward of {label_of(action)}, given {given},", value)

    def _ending(self, action: Any, given: dict[str, Any]) -> float:
        value = self._ask(self.ends, action, given)
        return _checked(f"The chance that {label_of(action)} ends, given {given},", value, 0.0, 1.0)

    def _ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except KeyError as error:
            read = error.args[0] if error.args else None
            if read not in self.variables or read in arguments[-1]:
                raise
            raise StructRLError(
                f"{method.__name__}{arguments} reads {read}, which is not among those parents."
            ) from error


def _checked(name: str, value: Any, *bounds: float) -> float:
    return number(name, float(value) if isinstance(value, bool | np.bool_) else value, *bounds)

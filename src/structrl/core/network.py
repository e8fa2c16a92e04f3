"""A dynamic Bayesian network per action, as conditional tables that compiled code reads."""

import math
from collections.abc import Sequence

import numpy as np

from structrl.core.arrays import Floats, Indices, Ints, grown
from structrl.core.compiling import Compiled, inlined
from structrl.core.errors import TooLargeError
from structrl.core.parents import Columns

MAX_COMBINATIONS = 2**20
MAX_PAIRS = 25_000_000
MAX_ROWS = 25_000_000


def check_combinations(name: str, sizes: Sequence[int], n_actions: int) -> None:
    """Refuse to plan over too many combinations of the variables' values."""
    count = math.prod(sizes)
    if count > MAX_COMBINATIONS or count * n_actions > MAX_PAIRS:
        raise TooLargeError(
            f"The {len(sizes)} variables of {name} make {count:,} states, with {n_actions:,} "
            f"actions. Planning through factors is limited to {MAX_COMBINATIONS:,} states and "
            f"{MAX_PAIRS:,} pairs."
        )


class Network(Compiled):
    """Tables of weighted outcomes, with a row per combination of their parents' values.

    A node numbers a combination of the variables' values, the last changing fastest. Its `codes`
    are the positions of those values, followed by any derived inputs. An outcome is one group of
    variables' share of the next node's number, so the groups' outcomes add up to the next node.
    A row's outcomes form a list: from `heads[row]`, along `following`, until −1.
    """

    n_variables: int
    sizes: Ints  # (inputs,)
    steps: Ints  # (variables,): what one more of a variable adds to the node
    groups: Ints  # (actions, variables): the first variable of each one's group
    chosen: Ints  # (actions, variables + 2): a group's table, then the ending's and the reward's
    degrees: Ints  # (tables,)
    parents: Indices  # (tables, inputs), like the next
    strides: Indices
    first_row: Ints  # (tables + 1,)
    totals: Floats  # (rows,), like the next three
    sums: Floats  # of a number that the row predicts, in place of a group
    squares: Floats
    heads: Indices
    n_entries: int
    outcomes: Ints  # (entries,), like the next two
    weights: Floats
    following: Indices

    def __init__(self, sizes: Sequence[int], n_actions: int, derived: Sequence[int] = ()) -> None:
        count = self.n_variables = len(sizes)
        self.sizes = np.array([*sizes, *derived], np.int64)
        self.steps = np.array([math.prod(sizes[i + 1 :]) for i in range(count)], np.int64)
        self.groups = np.tile(np.arange(count), (n_actions, 1))
        self.chosen = np.zeros((n_actions, count + 2), np.int64)
        self.degrees, self.first_row = np.zeros(0, np.int64), np.zeros(1, np.int64)
        self.parents = np.zeros((0, len(self.sizes)), np.int32)
        self.strides = self.parents.copy()
        self.totals, self.sums, self.squares = np.zeros(0), np.zeros(0), np.zeros(0)
        self.heads, self.n_entries = np.zeros(0, np.int32), 0
        self.outcomes, self.weights = np.zeros(1024, np.int64), np.zeros(1024)
        self.following = np.zeros(1024, np.int32)

    def extend(self, parent_sets: Sequence[Columns]) -> int:
        """Add an empty table for each set of parents, and return the number of the first."""
        first, width = len(self.degrees), len(self.sizes)
        padded = [(*each, *[-1] * (width - len(each))) for each in parent_sets]
        parents = np.array(padded, np.int32).reshape(-1, width)
        extents = np.where(parents < 0, 1.0, self.sizes[parents])
        spans = extents[:, ::-1].cumprod(axis=1)[:, ::-1]
        ends = self.first_row[-1] + spans[:, 0].cumsum()
        rows = int(ends.max(initial=0))
        if rows > MAX_ROWS:
            raise TooLargeError(
                f"The conditional tables would have {rows:,} rows, and the limit is {MAX_ROWS:,}. "
                "Give the variables fewer parents."
            )
        self.degrees = np.concatenate([self.degrees, (parents >= 0).sum(axis=1)])
        self.parents = np.concatenate([self.parents, parents])
        self.strides = np.concatenate([self.strides, (spans / extents).astype(np.int32)])
        self.first_row = np.concatenate([self.first_row, ends.astype(np.int64)])
        self.totals, self.heads = grown(self.totals, rows), grown(self.heads, rows, -1)
        self.sums, self.squares = grown(self.sums, rows), grown(self.squares, rows)
        return first

    def parents_of(self, table: int) -> Columns:
        return tuple(self.parents[table, : self.degrees[table]].tolist())

    def group_of(self, action: int, variable: int) -> Columns:
        groups = self.groups[action]
        return tuple(np.flatnonzero(groups == groups[variable]).tolist())

    def outcomes_of(self, row: int) -> dict[int, float]:
        """A row's outcomes with their weights."""
        found, entry = {}, self.heads[row]
        while entry >= 0:
            found[int(self.outcomes[entry])] = float(self.weights[entry])
            entry = self.following[entry]
        return found

    def _grow(self) -> None:
        size = self.n_entries + 1
        self.outcomes, self.weights = grown(self.outcomes, size), grown(self.weights, size)
        self.following = grown(self.following, size)

    @inlined
    def row(self, table: int, codes: Indices) -> int:
        row: int = self.first_row[table]
        for position in range(self.degrees[table]):
            row += codes[self.parents[table, position]] * self.strides[table, position]
        return row

    @inlined
    def add(self, row: int, outcome: int, weight: float) -> float:
        """Add to an outcome's weight, and return the sum."""
        entry = int(self.heads[row])
        while entry >= 0 and self.outcomes[entry] != outcome:
            entry = self.following[entry]
        if entry < 0:
            if self.n_entries == len(self.weights):
                self._grow()
            entry = self.n_entries
            self.n_entries += 1
            self.outcomes[entry], self.following[entry] = outcome, self.heads[row]
            self.heads[row] = entry
        self.totals[row] += weight
        self.weights[entry] += weight
        return float(self.weights[entry])

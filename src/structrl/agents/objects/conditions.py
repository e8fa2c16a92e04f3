"""Learning under which terms each of several outcomes happens."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from structrl.agents.objects.subsets import Scorer, covered, vote
from structrl.agents.objects.wording import condition_text, shortest
from structrl.core.arrays import Ints, grown

NOTHING = 1  # the label of outcome 0, which happens when no other does
MAX_KINDS = 61  # of outcome: a label is one machine word
REFRESH = 1.25  # noisy rules are fitted again when their samples have grown by this factor
PATIENCE = 4  # times `known_after` tries in one situation, after which a guess has to do
# In nats, the price of a first explanation by noise: if none is declared, and if none was seen.
DECLARED_NOISE_COST, FIRST_NOISE_COST = 1e6, 6.0


@dataclass
class Caution:
    """How much evidence a rule needs, which depends on whether the world has shown noise."""

    deterministic: bool
    known_after: int
    noisy: bool = False  # whether some rule is
    contradicted: bool = False  # whether no rule without noise could fit

    @property
    def enough(self) -> int:
        """The samples needed where all have agreed."""
        return min(3, self.known_after) if self.noisy else 1

    @property
    def noise_cost(self) -> float:
        if self.contradicted:
            return 0.0
        return DECLARED_NOISE_COST if self.deterministic else FIRST_NOISE_COST


class Plain:
    """An object whose attributes are all plain data."""

    def snapshot(self) -> dict[str, Any]:
        return copy.deepcopy(vars(self))

    def restore(self, snapshot: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(snapshot))


class Samples(Plain):
    """Counts of (vector, label). `terms` are those known before the step."""

    def __init__(self, terms: int) -> None:
        self.terms = terms
        self.clear()

    def clear(self) -> None:
        self.total = 0
        self.positions: dict[tuple[int, int], int] = {}
        self.table = np.zeros((16, 3), np.int64)

    @property
    def rows(self) -> Ints:
        return self.table[: len(self.positions)]

    def add(self, vector: int, label: int, count: int = 1) -> None:
        self.total += count
        row = self.positions.get((vector, label))
        if row is None:
            row = self.positions[vector, label] = len(self.positions)
            self.table = grown(self.table, row + 1)
            self.table[row] = vector, label, count
        else:
            self.table[row, 2] += count


class Conditions(Samples):
    """For each outcome but 0, the simplest subsets of terms that explain when it happens.

    Predictions rest on the samples as of the last `fit`, so they change only then.
    """

    def __init__(self, terms: int) -> None:
        super().__init__(terms)
        self.usable = terms
        self.fitted, self.fitted_total = self.rows.copy(), 0
        self.subsets: list[Ints] = []
        self.exact: list[bool] = []
        self.rates: list[float] = []
        self.nothing_seen, self.contradicted = False, False
        self.answers: dict[int, list[float] | None] = {}

    @property
    def noisy(self) -> bool:
        return not all(self.exact)

    @property
    def relevant(self) -> int:
        """The terms of the rules as they are believed."""
        terms = 0
        for subsets in self.subsets:
            terms |= int(subsets[0])
        return terms

    def fit(self, borrowed: Sequence[int], caution: Caution) -> None:
        """`borrowed` has, for each outcome, the terms that govern it under another action."""
        self.fitted, self.fitted_total = self.rows.copy(), self.total
        self.subsets, self.exact, self.answers = [], [], {}
        totals: dict[int, int] = {}
        for _, label, count in self.fitted.tolist():
            totals[label] = totals.get(label, 0) + count
        self.nothing_seen = any(label & NOTHING for label in totals)
        self.rates = [totals.get(2 << i, 0) / self.total for i in range(len(borrowed))]
        scorer = Scorer(self.fitted)
        for outcome, terms in enumerate(borrowed, 1):
            self.exact.append(scorer.simplest(outcome, self.usable, terms, caution.noise_cost))
            self.subsets.append(scorer.found[: scorer.n_found].copy())
        self.contradicted = scorer.contradicted

    def expects(self, vector: int, label: int, caution: Caution) -> bool:
        """Whether a sample, already added, leaves the rules as they are."""
        chances = self.chances(vector, caution)
        if chances is None or (caution.noisy and self.total >= REFRESH * self.fitted_total):
            return False
        return any(chance > 0 and label >> i & 1 for i, chance in enumerate(chances))

    def chances(self, vector: int, caution: Caution) -> list[float] | None:
        """The chance of each outcome, or None where the simplest rules do not settle it."""
        vector &= self.usable
        if vector not in self.answers:
            chances = self._votes(vector, caution.enough, caution.known_after)
            if chances is None and self._exhausted(vector, caution):
                chances = self._votes(vector, 0, 0)
            self.answers[vector] = chances
        return self.answers[vector]

    def _votes(self, vector: int, if_exact: int, if_noisy: int) -> list[float] | None:
        chances = [0.0]
        for outcome, (subsets, exact) in enumerate(zip(self.subsets, self.exact, strict=True), 1):
            chance = vote(self.fitted, outcome, subsets, vector, if_exact if exact else if_noisy)
            if chance < 0:
                return None
            chances.append(chance)
        total = sum(chances)
        odd = total > 1 or (total == 0 and not self.nothing_seen)
        if if_exact and (self.fitted_total < if_exact or (odd and (total == 0 or not self.noisy))):
            return None
        if total > 1 - 1e-9 or (total and not self.nothing_seen):
            return [chance / total for chance in chances]
        return [1 - total, *chances[1:]]

    def _exhausted(self, vector: int, caution: Caution) -> bool:
        """More tries would not help: say, the outcome that is in doubt never comes."""
        enough = caution.known_after if self.noisy else caution.enough
        return covered(self.fitted, vector, self.usable, 0, 0, enough) or (
            self.usable != self.terms
            and covered(self.fitted, vector, self.terms, 0, 0, PATIENCE * caution.known_after)
        )

    def worded(self, outcome: int, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each condition of the outcome, and a remark on its chance or its rivals."""
        subsets = self.subsets[outcome - 1]
        mask = int(subsets[0])
        cells = sorted({vector & mask for vector in self.fitted[:, 0].tolist()})
        chances = {
            cell: round(vote(self.fitted, outcome, subsets[:1], cell, 0), 2) for cell in cells
        }
        rivals = f" (one of {len(subsets)} conditions that fit)" if len(subsets) > 1 else ""
        for chance in sorted(set(chances.values()) - {0.0}, reverse=True):
            wanted = [cell for cell in cells if chances[cell] == chance]
            patterns = shortest(mask, wanted, [cell for cell in cells if cell not in wanted])
            remark = rivals if chance == 1 else f" (probability {chance:g})"
            yield condition_text(patterns, names), remark

"""What one action does to the objects of one class."""

from collections.abc import Callable
from typing import Any

from structrl.agents.objects.conditions import MAX_KINDS, NOTHING, Caution, Samples
from structrl.agents.objects.effects import Effect, Values
from structrl.agents.objects.parts import Part
from structrl.agents.objects.subsets import covered

Fate = tuple[Effect, float, int]  # what happens to an object, its chance, and the parts it changes


class Behaviour:
    """An attribute is believed constant until it changes; only then does it get a `Part`.

    `groups` maps each group of attributes to the bit that says "it changes in this step". Later
    parts may test the bits of earlier noisy ones, which is how noise that is shared is learned.
    """

    def __init__(self, terms: int, groups: dict[tuple[int, ...], int], can_vanish: bool) -> None:
        self.terms, self.groups, self.own_bits = terms, groups, sum(groups.values())
        self.existence = next(iter(groups)) if can_vanish else None
        self.samples = Samples(terms)
        self.log: dict[tuple[int, Values, Values], int] = {}
        self.parts: dict[tuple[int, ...], Part] = {}
        self.depth = 0  # 1: before any doubt, each term must have been tried with this value
        self._tried: set[tuple[int, int]] = set()

    def changed_bits(self, before: Values, after: Values) -> int:
        return sum(
            bit for group, bit in self.groups.items() if any(before[i] != after[i] for i in group)
        )

    def is_tried(self, vectors: tuple[int, ...], caution: Caution) -> bool:
        enough = caution.enough
        if not self.depth:
            return self.samples.total >= enough or not vectors
        for vector in vectors:
            if (vector, enough) not in self._tried:
                if not covered(self.samples.rows, vector, 0, self.terms, 1, enough):
                    return False
                self._tried.add((vector, enough))
        return True

    def is_tested(self, vector: int, depth: int, enough: int) -> bool:
        """Whether each rule has been tried here together with any `depth` other terms."""
        rows = self.samples.rows
        return all(
            covered(rows, vector, terms, self.terms, depth, enough)
            for terms in {part.relevant & self.terms for part in self.parts.values()} or {0}
        )

    def record(
        self,
        vector: int,
        before: Values,
        after: Values,
        caution: Caution,
        familiar: Callable[[], list[Effect]],
        stale: list[Part],
    ) -> None:
        """Count one object's step, and add to `stale` the parts that must be fitted again."""
        self.samples.add(vector & self.terms, NOTHING)
        self.log[vector, before, after] = self.log.get((vector, before, after), 0) + 1
        for group in self.groups if before != after else ():
            if group not in self.parts and any(before[i] != after[i] for i in group):
                parts = self.parts | {group: Part(self.terms, group)}
                self.parts = {each: parts[each] for each in self.groups if each in parts}
        for part in self.parts.values():
            if not self._concerns(part, after):
                continue
            change = part.project(before, after)
            label = part.label(change)
            # Past the limit on effects, unexplained changes are looked at ever more rarely.
            if not label and (len(part.effects) < MAX_KINDS or part.total.bit_count() == 1):
                self._explain_afresh(part, familiar())
                stale.append(part)
                continue
            part.add(vector, label)
            settled = part.settle_disputes(change, label)
            if settled or part in stale or not part.expects(vector, label, caution):
                stale.append(part)

    def _concerns(self, part: Part, after: Values) -> bool:
        """What becomes of the attributes of an object that vanishes is not known."""
        return after[-1] is not False or part.attributes == self.existence

    def _explain_afresh(self, part: Part, familiar: list[Effect]) -> None:
        entries = [
            (vector, part.project(before, after), count)
            for (vector, before, after), count in self.log.items()
            if self._concerns(part, after)
        ]
        part.choose_effects(list(dict.fromkeys(change for _, change, _ in entries)), familiar)
        part.clear()
        for vector, change, count in entries:
            part.add(vector, part.label(change), count)

    def fates(self, vector: int, caution: Caution) -> list[Fate] | None:
        going: list[Fate] = [((), 1.0, 0)]
        gone: list[Fate] = []
        for group, part in self.parts.items():
            extended: list[Fate] = []
            for effect, chance, changed in going:
                chances = part.chances(vector | changed, caution)
                if chances is None:
                    return None
                if chances[0]:
                    extended.append((effect, chance * chances[0], changed))
                for index, share in enumerate(chances[1:]):
                    if share:
                        # A rare effect would take too many tries to tell from its rivals.
                        added = (part.disputed if share >= 0.5 else part.effects)[index]
                        fate = effect + added, chance * share, changed | self.groups[group]
                        (gone if group == self.existence else extended).append(fate)
            going = extended
        return going + gone

    def snapshot(self) -> dict[str, Any]:
        parts = [part.snapshot() for part in self.parts.values()]
        return {"samples": self.samples.snapshot(), "log": dict(self.log), "parts": parts}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.samples.restore(snapshot["samples"])
        self.log, self.parts, self._tried = dict(snapshot["log"]), {}, set()
        for stored in snapshot["parts"]:
            self.parts[stored["attributes"]] = Part(self.terms, stored["attributes"])
            self.parts[stored["attributes"]].restore(stored)

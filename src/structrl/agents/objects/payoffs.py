"""Learning one action's rewards and endings as rules."""

from collections.abc import Iterator, Sequence

from structrl.agents.objects.conditions import MAX_KINDS, Caution, Conditions

EXACT_VALUES = 12  # beyond so many, a reward joins the nearest unless it lies far from all


class Payoffs(Conditions):
    """An outcome is a reward and whether the episode ends. The commonest needs no condition."""

    def __init__(self, terms: int, usable: int) -> None:
        super().__init__(terms)
        self.usable = usable
        self.kinds: list[tuple[float, bool]] = []
        self.sums: list[float] = []  # of each kind's rewards, less its first
        self.counts: list[int] = []
        self.log: dict[tuple[int, int], int] = {}
        self.order: list[int] = []  # the kind of each outcome
        self.means: list[tuple[float, bool]] = []  # by outcome, as of the last fit

    def learn(
        self, vector: int, reward: float, terminated: bool, caution: Caution, refit: bool
    ) -> bool:
        """Whether predictions changed. `refit` asks for that even if the step was expected."""
        kind = self._kind_of(reward, terminated)
        self.sums[kind] += reward - self.kinds[kind][0]
        self.counts[kind] += 1
        self.log[vector, kind] = self.log.get((vector, kind), 0) + 1
        if kind not in self.order or self.counts[kind] > 2 * self.counts[self.order[0]]:
            self.order = sorted(range(len(self.kinds)), key=lambda each: -self.counts[each])
            self.clear()
            for (seen, each), count in self.log.items():
                self.add(seen, 1 << self.order.index(each), count)
        else:
            label = 1 << self.order.index(kind)
            self.add(vector, label)
            if not refit and self.expects(vector, label, caution):
                return False
        self.fit([0] * (len(self.order) - 1), caution)
        self.means = [
            (self.kinds[i][0] + self.sums[i] / self.counts[i], self.kinds[i][1]) for i in self.order
        ]
        return True

    def _kind_of(self, reward: float, terminated: bool) -> int:
        gaps = [
            (abs(reward - value), kind)
            for kind, (value, ends) in enumerate(self.kinds)
            if ends == terminated
        ]
        if gaps:
            gap, nearest = min(gaps)
            close = len(gaps) >= EXACT_VALUES and gap < max(gaps)[0] / 4
            if gap == 0 or close or len(self.kinds) >= MAX_KINDS:
                return nearest
        self.kinds.append((reward, terminated))
        self.sums.append(0.0)
        self.counts.append(0)
        return len(self.kinds) - 1

    def expected(self, vector: int, caution: Caution) -> tuple[float, float] | None:
        chances = self.chances(vector, caution)
        if chances is None:
            return None
        pairs = list(zip(chances, self.means, strict=True))
        return sum(p * mean[0] for p, mean in pairs), min(sum(p * mean[1] for p, mean in pairs), 1)

    def rules(self, names: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        texts = [f"reward {r:.4g}{', the episode ends' if ends else ''}" for r, ends in self.means]
        for outcome, text in enumerate(texts[1:], 1):
            for condition, remark in self.worded(outcome, names):
                yield condition, text, remark
        if texts:
            yield "", texts[0], " otherwise" if len(texts) > 1 else " always"

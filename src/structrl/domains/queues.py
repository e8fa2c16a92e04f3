"""Routing customers to two queues, in continuous time (Bradtke and Duff, 1994)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from structrl.core.domain import Domain
from structrl.core.errors import number, whole
from structrl.core.limits import check_size
from structrl.core.outcome import Exponential, Outcome


class QueueState(NamedTuple):
    first: int  # customers, the one being served included
    second: int
    arriving: bool


class TwoQueues(Domain):
    """Each arrival joins one of two queues, and every customer costs 1 per unit of time.

    Arrivals and services are Poisson. A step lasts until the next of them; "wait" is the only
    action when nobody arrives or both queues are full. γ is exp(−`discount_rate`).
    """

    actions = ("first", "second", "wait")

    def __init__(
        self,
        capacity: int = 10,
        arrival_rate: float = 1.0,
        first_rate: float = 1.0,
        second_rate: float = 1.0,
        discount_rate: float = 0.1,
    ) -> None:
        self.capacity = whole("capacity", capacity, 1)
        check_size("This pair of queues", (self.capacity + 1) ** 2, len(self.actions))
        self.arrival_rate = number("arrival_rate", arrival_rate, 0.0, above=True)
        self.first_rate = number("first_rate", first_rate, 0.0, above=True)
        self.second_rate = number("second_rate", second_rate, 0.0, above=True)
        self.gamma = math.exp(-number("discount_rate", discount_rate, 0.0, above=True))

    def starts(self) -> list[QueueState]:
        return [QueueState(0, 0, True)]

    def available(self, state: QueueState) -> list[str]:
        queues = [name for name in ("first", "second") if getattr(state, name) < self.capacity]
        return queues if state.arriving and queues else ["wait"]

    def outcomes(self, state: QueueState, action: str) -> Iterator[Outcome]:
        first, second = state.first + (action == "first"), state.second + (action == "second")
        rates = {QueueState(first, second, True): self.arrival_rate}
        if first:
            rates[QueueState(first - 1, second, False)] = self.first_rate
        if second:
            rates[QueueState(first, second - 1, False)] = self.second_rate
        total = sum(rates.values())
        for reached, rate in rates.items():
            cost = first + second
            yield Outcome(rate / total, reached, duration=Exponential(1 / total), reward_rate=-cost)

    def picture(self, state: QueueState) -> str:
        arrival = "\nsomeone arrives" if state.arriving else ""
        return f"first  |{'o' * state.first}\nsecond |{'o' * state.second}{arrival}"

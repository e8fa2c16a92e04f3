"""SysAdmin (Guestrin and others, 2003), with the numbers of Diuk, Li and Leffler (2009)."""

from typing import Any

from structrl.core.errors import one_of, whole
from structrl.core.factored import FactoredDomain
from structrl.core.parents import Parents

WAIT = "wait"
FAILURE, FAILURE_PER_NEIGHBOUR, REBOOT_COST = 0.05, 0.3, 1.0
MAX_MACHINES = 1000
TOPOLOGIES = ("bidirectional", "one-way", "star")


class SysAdmin(FactoredDomain):
    """Keep machines running, when each that fails makes its neighbours likelier to.

    A running machine (1) fails with probability 0.05, plus 0.3 per neighbour that is down (0). It
    stays down until it is rebooted, and a rebooted machine surely runs. A step pays 1 per running
    machine, less 1 for a reboot. On the "bidirectional" ring a machine has two neighbours, on the
    "one-way" ring the one before it, and in the "star" each leaf has the hub, m0.
    """

    gamma = 0.95

    def __init__(
        self, size: int = 8, topology: str = "bidirectional", max_steps: int | None = None
    ) -> None:
        self.size = whole("size", size, 1, MAX_MACHINES)
        self.topology = one_of("topology", topology, TOPOLOGIES)
        self.machines = [f"m{number}" for number in range(self.size)]
        self.variables = dict.fromkeys(self.machines, (0, 1))
        self.actions = (*(f"reboot {machine}" for machine in self.machines), WAIT)
        self.max_reward, self.max_steps = float(self.size), max_steps

    def starts(self) -> list[tuple[int, ...]]:
        return [self.states()[self.states().size - 1]]

    def parents(self) -> dict[str, Parents]:
        linked = {machine: self._linked(number) for number, machine in enumerate(self.machines)}
        terms = [[machine] for machine in self.machines]
        rebooting = {
            f"reboot {machine}": Parents(linked | {machine: []}, [*terms, []], ending=[])
            for machine in self.machines
        }
        return rebooting | {WAIT: Parents(linked, terms, ending=[])}

    def _linked(self, number: int) -> list[str]:
        others = {"bidirectional": (number - 1, number + 1), "one-way": (number - 1,), "star": (0,)}
        return [self.machines[each % self.size] for each in (number, *others[self.topology])]

    def next_values(self, variable: str, action: str, given: dict[str, Any]) -> dict[int, float]:
        if action == f"reboot {variable}":
            return {1: 1.0}
        if not given[variable]:
            return {0: 1.0}
        failure = FAILURE + FAILURE_PER_NEIGHBOUR * list(given.values()).count(0)
        return {0: failure, 1: 1 - failure}

    def reward(self, action: str, given: dict[str, Any]) -> float:
        """The term without parents is the cost of the reboot."""
        return sum(given.values()) if given else -REBOOT_COST

    def picture(self, state: Any) -> str:
        return "  ".join(
            f"{machine} {'up' if running else 'DOWN'}"
            for machine, running in zip(self.machines, state, strict=True)
        )

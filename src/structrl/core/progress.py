"""Where training left an agent."""

from typing import Any

from structrl.core.domain import Domain
from structrl.core.simulators import Simulator


class Progress:
    """A live simulator or, after loading, its stored state and its domain's fingerprint."""

    def __init__(
        self, seed: int, fingerprint: str = "", stored: dict[str, Any] | None = None
    ) -> None:
        self.seed, self._fingerprint, self._stored = seed, fingerprint, stored
        self.domain: Domain | None = None
        self.simulator: Simulator | None = None

    @property
    def fingerprint(self) -> str:
        return self._fingerprint if self.domain is None else self.domain.fingerprint

    def is_in(self, domain: Domain) -> bool:
        return domain is self.domain or domain.fingerprint == self.fingerprint

    def simulator_state(self) -> dict[str, Any] | None:
        return self._stored if self.simulator is None else self.simulator.snapshot()

    def snapshot(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "fingerprint": self.fingerprint,
            "stored": self.simulator_state(),
        }

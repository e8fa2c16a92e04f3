"""DOORmax (Diuk, Cohen and Littman, 2008)."""

from typing import Any

from structrl.agents.objects.agent import ObjectAgent
from structrl.agents.objects.doormax_rules import DoormaxRules
from structrl.core.domain import Domain
from structrl.core.errors import flag, whole

MOST_EFFECTS = 1000


class Doormax(ObjectAgent):
    """R-max over rules "if this conjunction of terms holds, the attribute is set or shifted".

    Told: the objects and relations, a bound on the value, and the rewards and endings where the
    domain describes them (otherwise it memorises them for each setting of the terms). It assumes a
    deterministic world with one conjunction per effect and at most `max_effects` effects for each
    action and attribute. Steps that change nothing never generalise.

    Departures: it checks each rule against every step and stored failure, and raises
    `BrokenAssumptionError` when an attribute has no type of effect left. Rules that predict all
    attributes overrule a failure, since setting an attribute may change nothing by chance.
    `add_only` rules out setting a number.
    """

    name = "doormax"

    def __init__(
        self,
        domain: Domain,
        *,
        max_effects: int = 5,
        add_only: bool = False,
        **shared: Any,
    ) -> None:
        super().__init__(domain, **shared)
        self.max_effects = whole("max_effects", max_effects, 1, MOST_EFFECTS)
        self.add_only = flag("add_only", add_only)
        self.told += ["numbers only shift"] if add_only else []
        self.exact_rewards = True
        self.connect()

    def blank_rules(self, *shared: Any) -> DoormaxRules:
        return DoormaxRules(self.max_effects, self.add_only, *shared)

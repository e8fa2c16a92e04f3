"""What an agent's `options=` setting stands for."""

from dataclasses import replace
from typing import Any

import numpy as np

from structrl.agents.hierarchical.scout import STEPS_PER_PAIR, Scout
from structrl.core.agent import Agent
from structrl.core.compiling import inlined
from structrl.core.discrete import MAPPED_STATES, DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, whole
from structrl.core.explanation import Explanation, Lines, Section
from structrl.core.knowledge import knowledge_of
from structrl.core.limits import check_size
from structrl.core.option_table import OptionTable, option_table
from structrl.core.options import ArrayOption
from structrl.planning.discovery.found import Discovery
from structrl.planning.discovery.methods import checked_request


class OptionSource(Scout):
    """The agent's options: given, or discovered from its own first steps by a named method.

    While it is `scouting`, the table holds empty options in place of those to come, so that what
    the agent keeps per option never changes shape.
    """

    scouting: bool
    budget: int

    def __init__(
        self,
        agent: DiscreteAgent,
        domain: Domain,
        options: Any,
        n_options: int | None,
        discovery_steps: int | None,
    ) -> None:
        self.method = options if isinstance(options, str) else ""
        self.scouting, self.budget = bool(self.method), 0
        self.report: list[Section] = []
        size = len(agent.states)
        if isinstance(options, str):
            self.count = checked_request(options, n_options, {})
            check_size(domain.name, size, agent.n_actions + self.count)
            usual = STEPS_PER_PAIR * size * agent.n_actions
            steps = usual if discovery_steps is None else discovery_steps
            self.budget = whole("discovery_steps", steps, 1)
            self.table = self._padded(agent, [])
        elif n_options is None and discovery_steps is None:
            self.table = resolve_options(agent, domain, options)
        else:
            raise StructRLError(
                "n_options and discovery_steps need a method of discovery, such as "
                'options="bottlenecks".'
            )
        super().__init__(size if self.method else 0, agent.n_actions)

    @inlined
    def is_due(self) -> bool:
        return self.scouting and self.steps >= self.budget

    def finish(self, agent: DiscreteAgent) -> None:
        """Discover options in what was counted, and put them in the table."""
        found = self.discover(agent.states, agent.actions, self.method, self.count, agent.seed)
        self.table, self.report = self._padded(agent, found.options), found.sections()
        layout = knowledge_of(agent.origin, "layout")
        if layout is not None and found.subgoals and len(agent.states) <= MAPPED_STATES:
            self.report.append(found.maps(layout)[0])
        self.scouting = False

    def _padded(self, agent: DiscreteAgent, options: list[Any]) -> OptionTable:
        idle = np.full(len(agent.states), -1)
        empty = [
            ArrayOption(f"undiscovered {slot + 1}", agent.states, agent.actions, idle, 1.0, False)
            for slot in range(len(options), self.count)
        ]
        table = option_table(agent.origin, [*options, *empty])
        return replace(table, offered=table.offered & table.initiation.any(axis=0))

    def sections(self) -> list[Section]:
        if not self.scouting:
            return self.report
        spent = f"No options yet: {self.steps:,} of the {self.budget:,} steps have been taken."
        return [Lines(f"Discovery by {self.method}", [spent])]

    def snapshot(self) -> dict[str, Any]:
        table = dict(vars(self.table)) if self.method else None
        report = Explanation("", [], self.report).to_data()
        return super().snapshot() | {"table": table, "report": report}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.report = Explanation.from_data(snapshot["report"]).sections
        if self.method:
            self.table = OptionTable(**snapshot["table"])


def resolve_options(agent: Agent, domain: Domain, options: Any) -> OptionTable:
    """The table for None (the domain's own options) or a list of options, noted in `agent.told`.

    Options hold code, so the agent's settings keep their table instead, and that is accepted too.
    """
    origin = f" found in {options.source}" if isinstance(options, Discovery) else ""
    if isinstance(options, dict):
        arrays = dict(options)
        origin, table = arrays.pop("origin", ""), OptionTable(**arrays)
    else:
        table = option_table(domain, options, agent.title)
    if options is not None:
        agent.settings["options"] = vars(table) | {"origin": origin}
    count = int(table.offered.sum())
    if count:
        agent.told.append(f"{count} option{'s' if count > 1 else ''}{origin}")
    return table

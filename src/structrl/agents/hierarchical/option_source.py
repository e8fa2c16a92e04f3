"""What an agent's `options=` setting stands for."""

from typing import Any

from structrl.core.agent import Agent
from structrl.core.domain import Domain
from structrl.core.option_table import OptionTable, option_table


def resolve_options(agent: Agent, domain: Domain, options: Any) -> OptionTable:
    """The table for None (the domain's own options) or a list of options, noted in `agent.told`.

    Options hold code, so the agent's settings keep their table instead, and that is accepted too.
    """
    if isinstance(options, dict):
        table = OptionTable(**options)
    else:
        table = option_table(domain, options, agent.title)
    if options is not None:
        agent.settings["options"] = dict(vars(table))
    count = int(table.offered.sum())
    if count:
        agent.told.append(f"{count} option{'s' if count > 1 else ''}")
    return table

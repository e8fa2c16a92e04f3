from structrl.cli import options
from structrl.registry.families import AGENTS, DOMAINS, EXPERIMENTS


def listing(as_json: options.Json = False) -> None:
    """Domains, agents and experiments, and what each agent must be told."""
    groups = {
        "domains": [{"name": e.name, "summary": e.summary} for e in DOMAINS.values()],
        "agents": [{"name": e.name, "told": e.told, "summary": e.summary} for e in AGENTS.values()],
        "experiments": [{"name": e.name, "summary": e.summary} for e in EXPERIMENTS.values()],
    }
    if as_json:
        options.print_json(groups)
        return

    from structrl.reports.terminal import print_table

    for title, rows in groups.items():
        print_table(title.title(), rows[0] if rows else [], (row.values() for row in rows))

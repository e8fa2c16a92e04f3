"""Every built-in name, one file per family."""

from structrl.registry.families import (
    deep,
    discovery,
    factored,
    flat,
    games,
    hierarchical,
    objects,
    planning,
    storage,
    studies,
)

FAMILIES = [
    module.FAMILY
    for module in (
        flat,
        factored,
        hierarchical,
        objects,
        discovery,
        deep,
        games,
        planning,
        storage,
        studies,
    )
]

AGENTS = {entry.name: entry for family in FAMILIES for entry in family.agents}
DOMAINS = {entry.name: entry for family in FAMILIES for entry in family.domains}
EXPERIMENTS = {entry.name: entry for family in FAMILIES for entry in family.experiments}

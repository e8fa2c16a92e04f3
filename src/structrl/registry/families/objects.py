"""Agents that use objects, and their problems."""

from structrl.registry.entries import AgentEntry, Family

FAMILY = Family(
    agents=(
        AgentEntry(
            "doormax",
            "agents.objects.doormax:Doormax",
            "Learns one conjunction of relations for each effect, without noise",
            told="objects and relations, rewards, largest reward",
            leaderboard="default",
            published={"taxi": 529, "taxi(size=10)": 821},
        ),
        AgentEntry(
            "occam-r-max",
            "agents.objects.occam:OccamRMax",
            "Believes the simplest rules that fit, and tests larger ones ever more rarely",
            told="objects and relations, largest reward",
            leaderboard="default",
            deterministic={"deterministic": True},
        ),
    ),
    exports=(
        "core.objects:Objects",
        "core.objects:Relation",
        "core.objects:Scene",
        "core.objects:exists",
        "core.objects:on",
        "core.objects:touching",
        "agents.objects.doormax:BrokenAssumptionError",
    ),
)

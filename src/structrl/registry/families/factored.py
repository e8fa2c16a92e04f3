"""Agents that use variables, and their problems."""

from structrl.registry.entries import AgentEntry, Entry, Family

FAMILY = Family(
    agents=(
        AgentEntry(
            "factored-r-max",
            "agents.factored.factored_r_max:FactoredRMax",
            "R-max that learns a table per variable",
            told="variables, parents, largest reward",
            leaderboard="default",
            deterministic={"known_after": 1},
            published={"taxi": 1676, "taxi(size=10)": 19_866},
        ),
        AgentEntry(
            "met-r-max",
            "agents.factored.met_r_max:MetRMax",
            "R-max that also learns each variable's parents",
            told="variables, largest in-degree, largest reward",
            leaderboard="default",
            deterministic={"known_after": 1, "disagreements": 1, "payoff": True},
            published={"taxi": 2246},
        ),
        AgentEntry(
            "scram-r-max",
            "agents.factored.scram_r_max:ScramRMax",
            "R-max that finds the sensor which predicts its motion",
            told="states, sensors, motions, largest reward",
            leaderboard="never",
        ),
    ),
    domains=(
        Entry("sysadmin", "domains.sysadmin:SysAdmin", "Keep a ring or a star of machines running"),
        Entry("terrain", "domains.terrain:Terrain", "A robot whose controls swap with the ground"),
    ),
    experiments=(
        Entry(
            "sysadmin",
            "experiments.reproductions.sysadmin:reproduce_sysadmin",
            "Met-Rmax learns the network of eight machines",
        ),
        Entry(
            "terrain",
            "experiments.reproductions.terrain:reproduce_terrain",
            "The meteorologists choose the sensor that predicts a robot's motion",
        ),
    ),
    exports=(
        "core.parents:Parents",
        "core.factored:FactoredDomain",
        "agents.factored.meteorologists:KMeteorologists",
        "agents.factored.revising:MisfitWarning",
    ),
)

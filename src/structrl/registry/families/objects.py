"""Agents that use objects, and their problems."""

from structrl.registry.entries import AgentEntry, Entry, Family

FAMILY = Family(
    agents=(
        AgentEntry(
            "rq-learning",
            "agents.objects.rq_learning:RQLearning",
            "Q-learning over relational states and actions",
            told="relational states and actions",
            leaderboard="default",
            published={"taxi": 1300},
        ),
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
    domains=(
        Entry("bit-lock", "domains.bit_lock:BitLock", "Flip bits to a secret setting, then open"),
        Entry("keys", "domains.keys:KeysAndDoors", "Rooms behind doors, each of which takes a key"),
        Entry("pacman", "domains.pacman:PacMan", "Dots, pellets and ghosts; too large to list"),
    ),
    experiments=(
        Entry(
            "taxi-scaling",
            "experiments.reproductions.taxi_scaling:taxi_scaling",
            "Object learners on larger, other and rainy Taxis, and their rules carried over",
        ),
        Entry(
            "bit-lock",
            "experiments.reproductions.bit_lock:bit_lock",
            "DOORmax is exponential in the bits, and Occam R-max polynomial",
        ),
        Entry(
            "pacman",
            "experiments.reproductions.pacman:pacman",
            "Rules for dots and ghosts, planned by search without a table",
        ),
    ),
    exports=(
        "core.relational:RelationalView",
        "core.objects:Objects",
        "core.objects:Relation",
        "core.objects:Scene",
        "core.objects:exists",
        "core.objects:on",
        "core.objects:touching",
        "agents.objects.doormax_rules:BrokenAssumptionError",
    ),
)

"""Flat agents and the classic problems."""

from structrl.registry.entries import AgentEntry, Entry, Family

FAMILY = Family(
    agents=(
        AgentEntry(
            "q-learning",
            "agents.flat.q_learning:QLearning",
            "One-step temporal differences",
            leaderboard="default",
            deterministic={"alpha": 1.0, "epsilon": 0.0, "optimistic": True},
            published={"taxi": 29_350},
        ),
        AgentEntry(
            "r-max",
            "agents.flat.r_max:RMax",
            "Counts outcomes, and plans with optimism about the unknown",
            told="states, largest reward",
            leaderboard="default",
            deterministic={"known_after": 1},
            published={"taxi": 4151},
        ),
    ),
    domains=(
        Entry("taxi", "domains.taxi:Taxi", "Fetch and deliver a passenger; any map, rainy, fickle"),
        Entry("lock", "domains.lock:ChainLock", "A chain where one wrong action undoes all"),
        Entry("grid", "domains.grid:GridWorld", "Any picture of walls, starts, goals and cliffs"),
        Entry("cliff-walking", "domains.classics:CliffWalking", "The short way skirts a cliff"),
        Entry("dyna-maze", "domains.classics:DynaMaze", "A small maze that pays only at its goal"),
        Entry("river-swim", "domains.classics:RiverSwim", "A small sure reward hides a large one"),
        Entry("four-rooms", "domains.four_rooms:FourRooms", "Rooms and hallways, with options"),
    ),
    exports=("domains.cells:Cell",),
)

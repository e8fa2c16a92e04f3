"""Flat agents and the classic problems."""

from structrl.registry.entries import AgentEntry, Entry, Family

OPTIMISTIC = {"alpha": 1.0, "epsilon": 0.0, "optimistic": True}
# Longer traces push values below the truth, and a greedy agent never tries those actions again.
SHORT_TRACES = OPTIMISTIC | {"lambda_": 0.1}

FAMILY = Family(
    agents=(
        AgentEntry(
            "q-learning",
            "agents.flat.q_learning:QLearning",
            "One-step temporal differences",
            leaderboard="default",
            deterministic=OPTIMISTIC,
            published={"taxi": 29_350},
        ),
        AgentEntry(
            "sarsa-lambda",
            "agents.flat.sarsa_lambda:SarsaLambda",
            "On-policy temporal differences with traces",
            deterministic=SHORT_TRACES,
        ),
        AgentEntry(
            "q-lambda",
            "agents.flat.q_lambda:QLambda",
            "Q-learning with traces, cut at each exploring action",
            deterministic=SHORT_TRACES,
        ),
        AgentEntry(
            "replay",
            "agents.flat.replay:Replay",
            "Q-learning that goes over each episode again",
            deterministic=OPTIMISTIC,
        ),
        AgentEntry(
            "dyna-q",
            "agents.flat.dyna_q:DynaQ",
            "Q-learning, plus random backups through a learned model",
            deterministic=OPTIMISTIC,
        ),
        AgentEntry(
            "prioritized-sweeping",
            "agents.flat.prioritized_sweeping:PrioritizedSweeping",
            "Backs up the largest errors of a learned model first",
            deterministic=OPTIMISTIC,
        ),
        AgentEntry(
            "delayed-q",
            "agents.flat.delayed_q:DelayedQ",
            "Lowers optimistic values by batches, with no model",
            told="states, largest reward",
            deterministic={"known_after": 1, "bonus": 1e-9},
        ),
        AgentEntry(
            "reinforce",
            "agents.flat.reinforce:Reinforce",
            "The policy's gradient from whole returns",
        ),
        AgentEntry(
            "actor-critic",
            "agents.flat.actor_critic:ActorCritic",
            "The policy's gradient from a critic's errors",
        ),
        AgentEntry(
            "policy-search",
            "agents.flat.policy_search:PolicySearch",
            "Finite differences between variants of the policy",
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
    experiments=(
        Entry(
            "combination-lock",
            "experiments.reproductions.combination_lock:run",
            "ε-greedy needs exponentially many steps, and R-max polynomially many",
        ),
        Entry(
            "propagation",
            "experiments.reproductions.propagation:run",
            "Traces, replay and Dyna against one-step Q-learning, and a bad case for traces",
        ),
    ),
    exports=("domains.cells:Cell", "agents.flat.finite_differences:search_parameters"),
)

"""Hierarchies that the user gives."""

from structrl.registry.entries import AgentEntry, Entry, Family

GREEDY = {"alpha": 1.0, "epsilon": 0.0, "optimistic": True}

FAMILY = Family(
    agents=(
        AgentEntry(
            "maxq",
            "agents.hierarchical.maxq:MAXQ",
            "Learns a value function split along a task graph",
            told="states, tasks and their abstractions",
            leaderboard="default",
            deterministic=GREEDY,
            preset_needs_costs=True,
            published={"taxi": 6298},
        ),
        AgentEntry(
            "dshp",
            "agents.hierarchical.dshp:DSHP",
            "Learns a deterministic model, and plans in it task by task",
            told="states, tasks and their abstractions",
            leaderboard="default",
            published={"taxi": 329},
        ),
        AgentEntry(
            "smdp-q",
            "agents.hierarchical.smdp_q:SMDPQ",
            "Q-learning over options, each learned when it ends",
            told="states, options",
            deterministic=GREEDY,
            preset_needs_costs=True,
        ),
        AgentEntry(
            "intra-option-q",
            "agents.hierarchical.intra_option_q:IntraOptionQ",
            "Learns at each step about every option that would have taken it",
            told="states, options",
            deterministic=GREEDY,
            preset_needs_costs=True,
        ),
        AgentEntry(
            "feudal-q",
            "agents.hierarchical.feudal_q:FeudalQ",
            "Managers over nested regions give orders to the level below",
            told="states, levels",
            deterministic=GREEDY,
            preset_needs_costs=True,
        ),
    ),
    domains=(
        Entry("two-queues", "domains.queues:TwoQueues", "Route arrivals, in continuous time"),
        Entry("u-maze", "domains.u_maze:UMaze", "An open square with a U-shaped barrier"),
    ),
    experiments=(
        Entry(
            "hallway-options",
            "experiments.reproductions.hallway_options:hallway_options",
            "Values spread room by room, and options shorten learning",
        ),
        Entry(
            "maxq-taxi",
            "experiments.reproductions.maxq_taxi:maxq_taxi",
            "Flat Q against MAXQ with and without abstraction, on the fickle Taxi",
        ),
        Entry(
            "feudal-maze",
            "experiments.reproductions.feudal_maze:feudal_maze",
            "Feudal against flat Q-learning, equally tuned",
        ),
    ),
    exports=(
        "agents.hierarchical.option_model_learner:OptionModelLearner",
        "domains.gym.options:OptionsWrapper",
        "core.options:Option",
        "core.tasks:Call",
        "core.tasks:Task",
        "core.tasks:TaskGraph",
        "planning.task_check:check_tasks",
        "planning.option_planning:option_models",
        "planning.subgoals:subgoal_option",
    ),
)

"""Hierarchies that the user gives."""

from structrl.registry.entries import AgentEntry, Family

GREEDY = {"alpha": 1.0, "epsilon": 0.0, "optimistic": True}

FAMILY = Family(
    agents=(
        AgentEntry(
            "smdp-q",
            "agents.hierarchical.smdp_q:SMDPQ",
            "Q-learning over options, each learned when it ends",
            told="states, options",
            deterministic=GREEDY,
        ),
        AgentEntry(
            "intra-option-q",
            "agents.hierarchical.intra_option_q:IntraOptionQ",
            "Learns at each step about every option that would have taken it",
            told="states, options",
            deterministic=GREEDY,
        ),
    ),
    exports=(
        "core.options:Option",
        "planning.option_planning:option_models",
        "planning.subgoals:subgoal_option",
    ),
)

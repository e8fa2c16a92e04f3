"""Hierarchies that the agent finds."""

from structrl.registry.entries import AgentEntry, Entry, Family

FAMILY = Family(
    agents=(
        AgentEntry(
            "option-critic",
            "agents.hierarchical.option_critic:OptionCritic",
            "Learns the policies of its options, and where they end, by gradients",
        ),
        AgentEntry(
            "value-options",
            "agents.hierarchical.value_options:ValueOptions",
            "Q-learning with local features inside options, and the full state between them",
            told="states, local features if there are any",
            deterministic={"alpha": 1.0, "epsilon": 0.0, "optimistic": True},
        ),
    ),
    domains=(
        Entry(
            "augmented",
            "registry.augmenting:augmented",
            "Any domain, with the running option as part of its state",
        ),
    ),
    exports=(
        "planning.discovery.found:Discovery",
        "registry.discovery:discover_options",
        "reports.option_maps:plot_options",
    ),
)

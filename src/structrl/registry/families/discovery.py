"""Hierarchies that the agent finds."""

from structrl.registry.entries import AgentEntry, Entry, Family

FAMILY = Family(
    agents=(
        AgentEntry(
            "option-critic",
            "agents.hierarchical.option_critic:OptionCritic",
            "Learns the policies of its options, and where they end, by gradients",
            deterministic={"alpha": 1.0, "policy_alpha": 0.5},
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
    experiments=(
        Entry(
            "bottlenecks",
            "experiments.reproductions.bottlenecks:bottlenecks",
            "Doorways are found from experience, and speed up new tasks",
        ),
        Entry(
            "option-critic",
            "experiments.reproductions.option_critic:option_critic",
            "Option-Critic against SARSA and actor-critic when the goal moves",
        ),
        Entry(
            "value-options",
            "experiments.reproductions.value_options:value_options",
            "Options in the state change no optimal value; do local options carry over?",
        ),
    ),
    exports=(
        "planning.discovery.found:Discovery",
        "registry.discovery:discover_options",
        "reports.option_maps:plot_options",
    ),
)

"""Many seeds of many agents."""

from structrl.registry.entries import Family

FAMILY = Family(
    exports=(
        "experiments.compare:compare",
        "experiments.compare:Study",
        "experiments.leaderboard:leaderboard",
        "experiments.reproduce:reproduce",
    )
)

"""Many seeds of many agents."""

from structrl.registry.entries import Entry, Family

FAMILY = Family(
    domains=(
        Entry(
            "four-rooms-goals",
            "domains.four_rooms_goals:FourRoomsGoals",
            "Four rooms as a distribution of tasks, each with its own goal",
        ),
        Entry(
            "tasks",
            "experiments.tasks:Tasks",
            "A distribution of tasks from a list: tasks(of=['taxi', 'taxi(rainy=True)'])",
        ),
    ),
    exports=(
        "experiments.compare:compare",
        "experiments.entrants:Grid",
        "experiments.study:Study",
        "experiments.study:load_study",
        "experiments.leaderboard:leaderboard",
        "experiments.reproduce:reproduce",
    ),
)

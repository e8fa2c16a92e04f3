"""Deep agents and their problems."""

from structrl.registry.entries import AgentEntry, Entry, Family


def _agent(name: str, target: str, summary: str, told: str = "observations") -> AgentEntry:
    return AgentEntry(name, f"agents.deep.{target}", summary, "deep", told, leaderboard="never")


def _experiment(name: str, summary: str) -> Entry:
    module = name.replace("-", "_")
    return Entry(name, f"experiments.reproductions.{module}:{module}", summary, "deep")


FAMILY = Family(
    agents=(
        _agent("td3", "td3:TD3", "Twin critics and a deterministic actor, for continuous actions"),
        _agent("ppo", "ppo:PPO", "Clipped policy gradients, with or without an LSTM"),
        _agent("fun", "fun:FuN", "A recurrent manager points, and a worker follows"),
        _agent(
            "mlsh",
            "mlsh:MLSH",
            "Sub-policies shared by a distribution of tasks",
            told="observations, when the task changes",
        ),
        _agent(
            "deep-option-critic",
            "option_critic:DeepOptionCritic",
            "Learns options and where they end, at a cost for each switch",
        ),
        _agent(
            "hiro",
            "hiro:HIRO",
            "One TD3 learner sets goals for another",
            told="observations, goal coordinates",
        ),
    ),
    domains=(
        Entry("point-maze", "domains.point_maze:PointMaze", "Drive and turn to a target; any map"),
        Entry("t-maze", "domains.t_maze:TMaze", "Recall a cue at the end of a corridor"),
        Entry(
            "movement-bandits",
            "domains.movement_bandits:MovementBandits",
            "A distribution of tasks: which of two targets pays",
        ),
        Entry("ant-maze", "domains.ant_mazes:AntMaze", "An ant walks round a U", "mujoco"),
        Entry("ant-push", "domains.ant_mazes:AntPush", "An ant pushes a block aside", "mujoco"),
        Entry("ant-fall", "domains.ant_mazes:AntFall", "An ant bridges a chasm", "mujoco"),
    ),
    experiments=(
        _experiment("hiro-maze", "HIRO against flat TD3 in Point Maze"),
        _experiment("fun-memory", "FuN's manager carries a cue along a corridor of 40"),
        _experiment("mlsh-bandits", "MLSH's sub-policies specialise on MovementBandits"),
        _experiment("deep-option-critic", "Options last longer as switching costs more"),
    ),
    exports=("core.worlds:ArrayDomain", "core.worlds:Subgoals"),
)

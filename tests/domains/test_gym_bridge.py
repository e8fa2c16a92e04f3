import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env

import structrl as srl
from structrl.core.loop import Training


def test_taxis_table_honours_its_end_flags():
    assert srl.solve("Taxi-v4", 0.99).start_value == pytest.approx(6.327464, abs=1e-5)
    assert srl.solve("Taxi-v4", 1.0).start_value == pytest.approx(7.93)


def test_frozen_lakes_duplicate_successors_add_up():
    model = srl.make_domain("FrozenLake-v1").model
    left = slice(*model.offsets[:2])
    assert model.next_states[left].tolist() == [0, 4]
    assert model.probabilities[left] == pytest.approx([2 / 3, 1 / 3])


def test_a_true_table_runs_compiled_under_its_time_limit():
    domain = srl.make_domain("Taxi-v4(is_rainy=True, max_episode_steps=7)")
    agent = srl.QLearning(domain)
    assert Training(agent, domain).compiled
    assert srl.train(agent, domain, 700).lengths.max() == 7


class Stopwatch(gymnasium.Env):
    observation_space = action_space = spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, 1.0, False, False, {"duration": 2.0}


@pytest.mark.parametrize(("metadata", "discount"), [({}, 0.5), ({"reports_duration": True}, 0.25)])
def test_a_duration_counts_only_where_the_environment_says_so(metadata, discount):
    env = Stopwatch()
    env.metadata = env.metadata | metadata
    domain = srl.make_domain(wrappers.TimeLimit(env, 10))
    agent = srl.QLearning(domain, gamma=0.5, alpha=1.0)
    srl.train(agent, domain, 100)
    assert agent.q_values(0) == pytest.approx([1 / (1 - discount)])


class Windy(FrozenLakeEnv):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (lambda: wrappers.ClipReward(gymnasium.make("Taxi-v4"), -0.5, 0.5), "ClipReward"),
        (Windy, "may not match"),
    ],
)
def test_a_doubtful_table_is_never_used(make, reason):
    domain = srl.make_domain(make())
    with pytest.raises(srl.UnsuitableError, match=reason):
        srl.solve(domain)
    assert not Training(srl.QLearning(domain), domain).compiled


def test_live_steps_pass_through_wrappers():
    env = wrappers.TransformReward(gymnasium.make("Taxi-v4"), lambda _: 2.0)
    run = srl.train(srl.make_agent("q-learning", env), env, 400)
    assert run.total_reward == 800
    assert run.lengths.max() == 200


@pytest.mark.parametrize("name", ["q-learning", "r-max"])
def test_blackjack_is_learned(name):
    agent = srl.make_agent(name, "Blackjack-v1")
    srl.train(agent, "Blackjack-v1", 8000)
    assert [agent.policy()((total, 10, 0)) for total in (19, 20)] == [0, 0]


class Echo(gymnasium.Env):
    """Pays for the one right action, whatever the spaces are."""

    def __init__(self, space):
        self.observation_space = self.action_space = space
        space.seed(0)
        self.right = space.sample()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.right, {}

    def step(self, action):
        assert self.action_space.contains(action)
        flat = [spaces.flatten(self.action_space, each) for each in (action, self.right)]
        return action, float(np.array_equal(*flat)), True, False, {}


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-5),
        spaces.MultiDiscrete([[2, 2], [1, 3]], start=[[1, -1], [0, 7]]),
        spaces.MultiBinary(3),
        spaces.Tuple([spaces.Discrete(2, start=1), spaces.Tuple([spaces.MultiBinary(2)])]),
    ],
    ids=lambda space: type(space).__name__,
)
def test_every_finite_space_works(space):
    env = Echo(space)
    agent = srl.make_agent("r-max", env, known_after=1)
    assert srl.train(agent, env, 30).returns[-5:].tolist() == [1] * 5
    assert env.step(agent.act(env.right))[1] == 1


def test_a_box_is_named():
    with pytest.raises(srl.UnsuitableError, match="CartPole-v1 has a Box space"):
        srl.make_agent("q-learning", "CartPole-v1")


@pytest.mark.parametrize("factored", [False, True])
def test_a_domain_is_a_registered_environment(factored):
    env = gymnasium.make("structrl.envs:structrl/Taxi-v0", rainy=True, factored=factored)
    check_env(env.unwrapped)
    env.reset(seed=0, options={"state": srl.TaxiState(0, 4, "taxi", "R")})
    assert env.step(5)[1:4] == (0, True, False)
    env.reset(seed=0)
    assert [env.step(5)[3] for _ in range(100)].index(True) == 99


@pytest.mark.parametrize("agent", ["q-learning", "ppo"])
@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"step": lambda self, action: (0, 1.0, False, {})}, "step of Old must return"),
        ({"reset": lambda self, seed=None, options=None: 0}, "reset of Old must return"),
        ({"reset": lambda self: (0, {})}, "keyword seed"),
        ({"action_space": None}, "as its action_space"),
    ],
)
def test_an_environment_with_the_old_interface_is_named(broken, cause, agent):
    with pytest.raises(srl.StructRLError, match=cause):
        domain = srl.make_domain(type("Old", (Stopwatch,), broken)())
        srl.train(srl.make_agent(agent, domain), domain, 10)


def test_a_saved_agent_needs_the_same_arguments_of_your_environment(tmp_path):
    (tmp_path / "own.py").write_text(
        "from gymnasium.envs.toy_text import FrozenLakeEnv\n"
        "class Own(FrozenLakeEnv):\n"
        "    def __init__(self, slips=True):\n"
        "        super().__init__(is_slippery=slips)\n"
    )
    spec, path = f"{tmp_path}/own.py:Own", tmp_path / "own.agent"
    srl.make_agent("q-learning", spec, seed=3).save(path)
    assert srl.load_agent(path, f"{spec}(slips=True)").seed == 3
    with pytest.raises(srl.StructRLError, match="slips=False"):
        srl.load_agent(path, f"{spec}(slips=False)")


@pytest.mark.parametrize("flags", [("False", False), (False, {}), (np.ones(2, bool), False)])
def test_observe_refuses_what_is_no_flag(flags):
    with pytest.raises(srl.StructRLError, match="must be True or False"):
        srl.QLearning("FrozenLake-v1").observe(0, 0, 0.0, 1, *flags)

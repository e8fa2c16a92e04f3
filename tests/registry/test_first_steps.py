"""What a newcomer tries first must work, or else name the cause."""

import copy
import itertools

import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import structrl as srl
from structrl.core.spaces import ListedSpace, RangeSpace
from structrl.registry.specs import parse_spec

MODEL = "state,action,next_state,probability,reward\nA,go,B,0.9,1\nA,go,A,0.1,0\nB,go,A,1,2\n"
MOVES = np.array([[[1.0, 0, 0], [0, 1, 0]], [[0, 0, 1], [1, 0, 0]], [[0, 1, 0], [0, 0, 1]]])
PAY = np.arange(6.0).reshape(3, 2)


class Shop(srl.Domain):
    actions = ("sell",)
    price = 1.0

    def __init__(self):
        self.bonus = {"sell": 0.0}

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        return [(1.0, 0, self.price + self.bonus[action], True)]


class Ring(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(7)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self):
        self.counter = itertools.count()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        next(self.counter)
        self.place = (self.place + 1 + action) % 7
        return self.place, float(self.place == 6), False, False, {}


def test_a_changed_attribute_gives_a_new_table():
    shop = Shop()
    assert srl.solve(shop).start_value == 1 and srl.make_domain(shop) is shop
    shop.price = 5.0
    assert srl.solve(shop).start_value == 5
    assert srl.make_domain(shop) is srl.make_domain(shop)
    shop.bonus["sell"] = 2.0
    assert srl.train(srl.QLearning(shop), shop, episodes=1).returns.tolist() == [7]
    assert srl.RMax(shop).told[-1] == "largest reward 7"


def test_a_changed_copy_of_a_built_in_domain_has_its_own_table_and_no_spec():
    dry = srl.make_domain("taxi")
    assert dry.model.deterministic
    wet = copy.copy(dry)
    wet.rainy = True
    assert srl.solve(wet).start_value == srl.solve("taxi(rainy=True)").start_value
    assert srl.make_domain(wet).spec is None and srl.make_domain(dry) is dry


@pytest.mark.parametrize("domain", ["FrozenLake-v1", gymnasium.make("FrozenLake-v1")])
def test_an_agents_class_takes_a_domain_in_any_form(domain):
    assert srl.RMax(domain, known_after=2).q_values(0).shape == (4,)


def test_an_environment_replaces_an_action_that_the_state_lacks():
    env = srl.make_env(srl.from_arrays(MOVES, PAY, available=[[False, True]] * 3, starts=[0]))
    env.reset(seed=0)
    observation, reward, *_, info = env.step(0)
    assert (observation, reward, info["action"]) == (1, 1.0, 1)


@pytest.mark.parametrize("kind", [np.int8, bool, int])
def test_an_action_mask_is_not_read_as_the_actions_0_and_1(kind):
    agent, mask = srl.make_agent("q-learning", "Taxi-v4"), np.array([0, 0, 1, 0, 1, 0], kind)
    assert {agent.act(0, available=mask) for _ in range(50)} == {2, 4}


def test_of_two_actions_only_the_type_tells_a_mask_from_a_list():
    assert RangeSpace(2).numbers_of([0, 1]) == [0, 1]
    assert RangeSpace(2).numbers_of(np.array([0, 1], np.int8)) == [1]
    assert ListedSpace([True, False]).numbers_of([False, True]) == [1, 0]


def test_training_in_stretches_neither_replays_a_live_episode_nor_misses_outside_steps():
    whole, env = srl.QLearning(Ring()), Ring()
    srl.train(whole, Ring(), 300)
    parts = srl.QLearning(env)
    for _ in range(20):
        srl.train(parts, env, 10)
    assert next(env.counter) == 200
    for _ in range(10):
        env.step(0)
        srl.train(parts, env, 10)
    assert all((parts.q_values(state) == whole.q_values(state)).all() for state in range(7))


@pytest.mark.parametrize(
    ("method", "result"),
    [("reset", 0), ("step", (0, 0.0, False, {})), ("step", (0, "x", 0, 0, {}))],
)
def test_an_environment_with_another_interface_is_named(method, result):
    env = type("Old", (Ring,), {method: lambda *_, **__: result})()
    with pytest.raises(srl.StructRLError, match=f"The {method} of Old must return"):
        srl.train(srl.QLearning(env), env, 5)


def test_a_state_that_grows_for_ever_is_refused_before_it_fills_the_memory():
    class Diary(Shop):
        def starts(self):
            return [()]

        def outcomes(self, state, action):
            return [(1.0, (*state, len(state)))]

    with pytest.raises(srl.TooLargeError, match="states of Diary keep growing"):
        srl.solve(Diary())


def test_too_many_states_are_refused_before_the_starts_are_listed(monkeypatch):
    monkeypatch.setenv("STRUCTRL_MAX_STATES", "100")
    with pytest.raises(srl.TooLargeError, match="500 states"):
        srl.solve(type("Large", (srl.Taxi,), {"starts": lambda _: 1 / 0}))
    with pytest.raises(srl.TooLargeError, match="starts has at least 101"):
        srl.solve(type("Endless", (Shop,), {"starts": lambda _: itertools.count()}))


def test_a_set_of_outcomes_is_numbered_whatever_the_hash_seed():
    outcomes = {(0.125, name, 0.0, True) for name in "hgfedcba"}
    domain = type("Dice", (Shop,), {"outcomes": lambda *_: outcomes})()
    assert list(domain.state_space) == [0, *"abcdefgh"]


def test_starts_as_an_attribute_are_refused():
    with pytest.raises(srl.StructRLError, match=r"Mine\.starts must be a method"):
        type("Mine", (Shop,), {"starts": [0]})


def test_numpy_values_in_settings_leave_a_spec_that_rebuilds(tmp_path):
    grid = srl.make_domain("grid", goal=(np.int64(0), np.int64(2)), slip=np.float64(0.25))
    srl.QLearning(grid).save(tmp_path / "kept")
    assert srl.load_agent(tmp_path / "kept").origin.spec == "grid(goal=(0, 2), slip=0.25)"
    assert srl.make_domain("grid", grid=np.ones((40, 40), bool)).model.n_states == 1600


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("taxi(rainy=true)", "write True"),
        ("FrozenLake-v1(is_slippery='false')", "Write is_slippery=False"),
        ("FrozenLake-v1(desc=['SF', 'F'])", "Gymnasium cannot make"),
        ("taxi(size=[5])", "size of 5 or 10"),
        ("two-queues(capacity=100000)", "the limit is"),
        ("c:missing.csv", "Cannot read c:missing.csv"),
        ("x" * 5000, "Unknown domain"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_spec_names_the_cause(spec, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.make_domain(spec)


def test_a_file_may_be_named_like_a_spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("run(lr=0.1).csv", "taxi"):
        (tmp_path / name).write_text(MODEL)
    assert parse_spec("run(lr=0.1).csv").name == "run(lr=0.1).csv"
    assert srl.make_domain((tmp_path / "taxi").relative_to(tmp_path)).model.n_states == 2


def test_a_misspelt_option_of_train_gets_a_suggestion():
    with pytest.raises(srl.StructRLError, match="Did you mean 'steps'"):
        srl.train(srl.QLearning(Shop()), Shop(), step=5)


def test_one_sparse_matrix_per_action_is_not_read_in_the_other_layout():
    blocks = [sparse.csr_array(MOVES[:, action]) for action in range(2)]
    with pytest.raises(srl.StructRLError, match='layout="ass"'):
        srl.from_arrays(blocks, PAY)
    assert (
        srl.from_arrays(blocks, PAY, "ass").fingerprint == srl.from_arrays(MOVES, PAY).fingerprint
    )


def test_arrays_take_masks_and_start_probabilities():
    domain = srl.from_arrays(MOVES, PAY, terminal=[False, False, True], starts=[0.25, 0.75, 0])
    assert domain.model.has_action.tolist() == [True, True, False]
    assert domain.starts() == {0: 0.25, 1: 0.75}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings_give_the_clean_files_table(tmp_path, encoding):
    (tmp_path / "wide.csv").write_text(MODEL, encoding)
    (tmp_path / "clean.csv").write_text(MODEL)
    wide, clean = (srl.make_domain(tmp_path / name) for name in ("wide.csv", "clean.csv"))
    assert wide.fingerprint == clean.fingerprint


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", MODEL.replace("probability", "probabilty"), "column probabilty and none named"),
        ("a.csv", MODEL.replace(",2", ",1_2"), "Line 4 .* not a finite number"),
        ("a.txt", "#X#O#\nS...G\n", "Line 1, column 2"),
    ],
)
def test_a_slip_in_a_file_does_not_load_as_another_problem(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(srl.StructRLError, match=cause):
        srl.make_domain(tmp_path / name)


def test_plural_column_names_keep_the_ends_of_episodes(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("observations,actions,rewards,next_observations,terminals\nA,go,1,A,1\n")
    assert srl.solve(log, 0.9).value("A") == 1


def test_r_max_plans_once_for_a_whole_log_and_reaches_the_same_values():
    rows = np.random.default_rng(0).integers([30, 2, 3, 30], size=(3000, 4))
    log = pd.DataFrame(rows, columns=["s", "a", "r", "sp"])
    at_once, by_row = (srl.RMax(log, gamma=0.9, known_after=2) for _ in range(2))
    srl.learn_from_log(at_once, log)
    for row in rows.tolist():
        by_row.observe(*row)
    assert 50 * at_once.planner.backups < by_row.planner.backups
    for state in range(30):
        assert at_once.q_values(state) == pytest.approx(by_row.q_values(state), abs=1e-3)


def test_a_written_log_holds_no_formula_as_a_reward(tmp_path):
    with pytest.raises(srl.StructRLError, match="reward must be a finite number"):
        srl.write_log([("A", "go", "=1+1", "B")], tmp_path / "log.csv")


def test_the_leaderboard_takes_rewards_in_millions_and_a_generator_of_agents():
    domain = srl.from_arrays(MOVES, PAY * 1e7)
    board = srl.leaderboard(domain, iter(["r-max"]), seeds=1, jobs=1)
    assert board.rows[0].steps == [1000]

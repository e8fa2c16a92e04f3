import copy
import itertools
from typing import NamedTuple

import cloudpickle
import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structrl as srl
from structrl.core.explanation import Graph

AGENTS = ["factored-r-max", "met-r-max"]
pytestmark = pytest.mark.filterwarnings("error::structrl.MisfitWarning")


@pytest.fixture(scope="module")
def taxi():
    return srl.make_domain("taxi")


class Loop(srl.Domain):
    actions, gamma = ("a", "b"), 0.9

    def __init__(self, max_reward=1.0):
        self.max_reward = max_reward

    def starts(self):
        return [(0,)]

    def outcomes(self, state, action):
        return [(1.0, state, self.max_reward), (1e-9, state, 0.0, True)]

    def parents(self):
        return srl.Parents()


class Bits(NamedTuple):
    x: int
    y: int
    z: int


class Xor(srl.Domain):
    actions, gamma = ("go",), 0.9

    def states(self):
        return list(itertools.starmap(Bits, itertools.product((0, 1), repeat=3)))

    def outcomes(self, state, action):
        return [(1.0, state._replace(x=state.y ^ state.z))]

    def parents(self):
        return {"x": ["y"]}  # wrong on purpose

    def teach(self, agent, rounds):
        for state in self.states() * rounds:
            agent.observe(state, "go", 0.0, self.outcomes(state, "go")[0][1])
        return agent


class Cell(NamedTuple):
    row: int
    column: int
    lamp: int


class Slippery(srl.Domain):
    """A slip changes the column in place of the row, and there is no cell (1, 1)."""

    actions, gamma, max_steps = ((1, 0), (-1, 0), (0, 1), (0, -1)), 0.95, 50

    def starts(self):
        return [Cell(0, 0, 0), Cell(0, 0, 1)]

    def outcomes(self, state, action):
        for chance, (down, right) in ((0.7, action), (0.3, action[::-1])):
            cell = min(max(state.row + down, 0), 3), min(max(state.column + right, 0), 3)
            cell = state[:2] if cell == (1, 1) else cell
            yield chance, Cell(*cell, state.lamp), -1.0, cell == (3, 3)

    def parents(self):
        cell = ["row", "column"]
        return srl.Parents({"row": cell, "column": cell}, reward=[], ending=cell)


@pytest.mark.parametrize("spec", AGENTS)
def test_optimism_by_arithmetic(spec):
    agent = srl.make_agent(spec, Loop(), known_after=2)
    agent.observe((0,), "a", 0.0, (0,))
    assert agent.q_values((0,)) == pytest.approx([10, 10])
    agent.observe((0,), "a", 0.0, (0,))
    assert agent.q_values((0,)) == pytest.approx([9, 10])


@pytest.mark.parametrize("spec", AGENTS)
@pytest.mark.parametrize(
    ("terminated", "duration", "value"), [(False, 1, 10), (True, 1, 1), (False, 2, 1 / 0.19)]
)
def test_truncation_termination_and_duration(spec, terminated, duration, value):
    agent = srl.make_agent(spec, Loop(max_reward=2.0), known_after=1)
    for action in "ab":
        agent.observe((0,), action, 1.0, (0,), terminated, True, duration)
    assert agent.q_values((0,)) == pytest.approx([value] * 2, rel=1e-4)


def test_one_step_teaches_every_state_with_the_same_parents(taxi):
    agent = srl.FactoredRMax(taxi, known_after=1)
    agent.observe((0, 0, "R", "G"), "north", -1.0, (0, 1, "R", "G"))
    agent.observe((3, 2, "B", "Y"), "north", -1.0, (3, 3, "B", "Y"))
    assert agent.q_values((3, 0, "R", "Y"))[0] == -1
    assert agent.q_values((3, 1, "R", "Y"))[0] == 0
    assert agent.predict((3, 1, "R", "Y"), "north")["x"] == {3: 1.0}
    assert agent.predict((3, 1, "R", "Y"), "north")["y"] is None


def test_the_leaderboard_rows(taxi):
    derived = "met-r-max(in_degree=2, sensors=True)"
    factored, met, aim = srl.leaderboard(taxi, [*AGENTS, derived], seeds=40, jobs=1).rows
    assert factored.mean_steps <= 1.1 * 1676
    assert met.mean_steps <= 1.1 * 2246
    assert aim.mean_steps < 1100
    assert met.told.endswith("reward and terminal test; largest in-degree 3")
    assert "derived inputs (on passenger, at destination)" in aim.told


@pytest.mark.parametrize("spec", [*AGENTS, "met-r-max(in_degree=3)"])
def test_default_settings_reach_the_exact_values(taxi, spec):
    agent, best = srl.make_agent(spec, taxi), srl.solve(taxi)
    srl.train(agent, taxi, 30_000)
    assert "reward and terminal test" not in agent.told
    assert [agent.q_values(s).max() for s in taxi.starts()] == list(map(best.value, taxi.starts()))
    assert agent.parents("east")["x"] == ("x", "y")
    assert agent.parents("north")["y"] == ("y",)
    assert agent.parents("pickup")["passenger"] == ("x", "y", "passenger")


@pytest.mark.parametrize("spec", [*AGENTS, "met-r-max(in_degree=2)"])
def test_variables_that_share_their_luck_are_learned_jointly(spec):
    domain = Slippery()
    agent = srl.make_agent(spec, domain)
    srl.train(agent, domain, 40_000)
    start = Cell(0, 0, 0)
    assert agent.q_values(start).max() == pytest.approx(srl.solve(domain).value(start), rel=0.02)
    assert "row and column" in str(agent.explain())


def test_the_parents_of_xor():
    agent = Xor().teach(srl.MetRMax(Xor(), in_degree=2), 13)
    assert agent.parents("go") == {"x": ("y", "z"), "y": ("y",), "z": ("z",)}
    assert agent.predict(Bits(0, 1, 0), "go")["x"] == {1: 1.0}
    (network,) = [part for part in agent.explain().sections if isinstance(part, Graph)]
    assert network.edges == [["y", "x′"], ["z", "x′"], ["y", "y′"], ["z", "z′"]]


@pytest.mark.parametrize("spec", ["met-r-max(in_degree=1)", "factored-r-max"])
@pytest.mark.parametrize("known_after", [None, 1])
def test_too_few_parents_are_named_and_never_confident(spec, known_after):
    with pytest.warns(srl.MisfitWarning, match="x under action go") as caught:
        agent = Xor().teach(srl.make_agent(spec, Xor(), known_after=known_after), 10)
    assert len(caught) == 1
    assert "x under action go" in str(agent.explain())
    for state in Xor().states():
        assert agent.predict(state, "go")["x"] == {0: 0.5, 1: 0.5}


def test_a_misfit_is_found_while_acting(taxi):
    with pytest.warns(srl.MisfitWarning) as caught:
        srl.train(srl.MetRMax(taxi, in_degree=1), taxi, 5000)
    assert any("size 1 fits x under action east" in str(each.message) for each in caught)


class Parity(gymnasium.Env):
    """The first bit becomes the parity of the other four, of which the action flips one."""

    observation_space = gymnasium.spaces.MultiDiscrete([2] * 5)
    action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bits = self.np_random.integers(2, size=5)
        return self.bits.copy(), {}

    def step(self, action):
        reward, self.bits[0] = float(self.bits.sum()), self.bits[1:].sum() % 2
        self.bits[1 + action] ^= 1
        return self.bits.copy(), reward, False, False, {}


def test_an_assumed_in_degree_grows_on_a_live_environment():
    domain = srl.make_domain(gymnasium.wrappers.TimeLimit(Parity(), 4))
    agent = srl.MetRMax(domain, gamma=0.9)
    srl.train(agent, domain, 3000)
    assert agent.told == ["states", "variables"]
    assert agent.parents(0)["x0"] == ("x1", "x2", "x3", "x4")
    # At best it alternates between five bits that are on and three.
    assert agent.q_values(np.array([1, 1, 1, 1, 1])).max() == pytest.approx(
        (5 + 0.9 * 3) / 0.19, rel=1e-3
    )


def test_the_parents_are_learned_from_a_log_with_several_columns():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(2, size=(3000, 4)), columns=list("wxyz"))
    following = log.assign(x=log.y ^ log.z ^ (rng.random(len(log)) < 0.1)).add_prefix("next_")
    domain = srl.make_domain(log.join(following).assign(action="go", reward=log.w))
    agent = srl.MetRMax(domain)
    for state, after in zip(log.to_numpy().tolist(), following.to_numpy().tolist(), strict=True):
        agent.observe(tuple(state), "go", state[0], tuple(after))
    assert agent.parents("go") == {"w": ("w",), "x": ("y", "z"), "y": ("y",), "z": ("z",)}
    assert agent.predict((0, 0, 1, 0), "go")["x"][1] == pytest.approx(0.9, abs=0.05)


def test_blackjack_beats_random_play():
    domain = srl.make_domain("Blackjack-v1")
    run = srl.train(srl.MetRMax(domain), domain, 20_000)
    assert run.returns[-3000:].mean() > -0.2  # Random play earns −0.39.


@pytest.mark.parametrize("spec", AGENTS)
def test_available_actions_limit_the_choice_and_the_plan(spec):
    agent = srl.make_agent(spec, Loop(), known_after=1)
    agent.observe((0,), "a", 0.0, (0,))
    assert agent.act((0,), available=["a"]) == "a"
    assert agent.q_values((0,))[0] == pytest.approx(0, abs=1e-4)
    assert agent.act((0,)) == "b"


@pytest.mark.parametrize(
    ("spec", "domain", "steps"),
    [
        ("met-r-max(in_degree=2)", Slippery(), 4000),
        ("met-r-max", "sysadmin(size=6)", 1500),
        ("factored-r-max", "taxi", 1234),
        ("scram-r-max", "terrain", 45),
    ],
)
def test_copies_go_on_exactly_and_queries_change_nothing(spec, domain, steps):
    domain = srl.make_domain(domain)
    agent, unbroken, fresh = (srl.make_agent(spec, domain, seed=3) for _ in range(3))
    srl.train(unbroken, domain, 2 * steps)
    srl.train(agent, domain, steps)
    fresh.restore(agent.snapshot())
    agent.policy(), agent.explain()
    for other in (fresh, copy.deepcopy(agent), cloudpickle.loads(cloudpickle.dumps(agent)), agent):
        srl.train(other, other.origin, steps)
        for state in itertools.islice(domain.state_space, 200):
            assert other.q_values(state).tolist() == unbroken.q_values(state).tolist()


def test_values_through_factors_match_the_exact_solver():
    domain = srl.make_domain("sysadmin(size=6)")
    agent, best = srl.FactoredRMax(domain), srl.solve(domain)
    srl.train(agent, domain, 30_000)
    assert agent.planner.dense
    learned = [agent.q_values(state).max() for state in domain.states()]
    assert learned == pytest.approx(best.values, rel=0.04)


class RandomNetwork(srl.FactoredDomain):
    actions, gamma = ("one", "other"), 0.8

    def __init__(self, seed, size, degree):
        rng = np.random.default_rng(seed)
        self.variables = {f"v{i}": range(rng.integers(2, 4)) for i in range(size)}
        self.network, self.tables = {action: {} for action in self.actions}, {}
        for action, name in itertools.product(self.actions, self.variables):
            chosen = rng.choice(list(self.variables), rng.integers(degree + 1), replace=False)
            parents = self.network[action][name] = sorted(chosen.tolist())
            shape = [len(self.variables[parent]) for parent in parents]
            width = len(self.variables[name])
            self.tables[action, name] = 0.7 * rng.dirichlet([0.5] * width, shape) + 0.3 / width

    def starts(self):
        return list(self.states())

    def parents(self):
        return {action: srl.Parents(each, reward=[]) for action, each in self.network.items()}

    def next_values(self, variable, action, given):
        row = tuple(given[parent] for parent in self.network[action][variable])
        return dict(enumerate(self.tables[action, variable][row]))

    def reward(self, action, given):
        return 0.0


@settings(max_examples=8, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), size=st.integers(3, 5), degree=st.integers(1, 2))
def test_the_recovered_structure_predicts_within_epsilon(seed, size, degree):
    epsilon, domain = 0.1, RandomNetwork(seed, size, degree)
    agent = srl.MetRMax(domain, in_degree=degree, accuracy=epsilon, known_after=500, max_reward=1)
    srl.train(agent, domain, 150_000)
    for state, action in itertools.product(domain.states(), domain.actions):
        for name, predicted in agent.predict(state, action).items():
            truth = domain.next_values(name, action, state._asdict())
            assert predicted == pytest.approx(truth, abs=epsilon)
    for action in domain.actions:
        for name, parents in agent.parents(action).items():
            assert set(parents) <= set(domain.network[action][name])


@pytest.mark.parametrize(
    ("spec", "domain", "cause"),
    [
        ("factored-r-max", "Blackjack-v1", "needs parents"),
        ("met-r-max", "FrozenLake-v1", "needs variables"),
        ("met-r-max(sensors=True)", "sysadmin", "needs sensors"),
        ("met-r-max(in_degree=-1)", "sysadmin", "in_degree"),
        ("met-r-max(accuracy=0)", "sysadmin", "accuracy"),
        ("met-r-max(in_degree=7)", "sysadmin(size=14)", "pairs to compare"),
        ("factored-r-max", "sysadmin(size=21)", "2,097,152 states"),
        ("scram-r-max(sensors='smell')", "terrain", "Unknown sensor"),
    ],
)
def test_refusals_name_their_cause(spec, domain, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.make_agent(spec, domain)


def test_the_terrain_claims_hold():
    claims = srl.reproduce("terrain", seeds=4, jobs=1).claims
    assert [claim.claim for claim in claims if claim.required and not claim.holds] == []


def test_met_r_max_recovers_the_ring():
    ring = srl.make_domain("sysadmin(size=6)")
    agent, told = srl.MetRMax(ring), srl.FactoredRMax(ring)
    srl.train(agent, ring, 30_000)
    assert list(map(agent.parents, ring.actions)) == list(map(told.parents, ring.actions))

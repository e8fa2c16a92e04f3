"""SMDP and intra-option Q-learning."""

import numpy as np
import pytest
from corridor import Corridor

import structrl as srl

AGENTS = ["smdp-q", "intra-option-q"]


WALK = srl.Option("walk", lambda state: "on", termination={3, 4})


@pytest.fixture(scope="module")
def rooms():
    return srl.FourRooms(start=())


def walk(agent, steps, terminated=False, truncated=False):
    for state in range(steps):
        last = state == steps - 1
        assert agent.act(state) == "on"
        agent.observe(state, "on", 2**state, state + 1, last and terminated, last and truncated)


@pytest.mark.parametrize("option", [WALK, srl.Option.sequence(["on"] * 3, "walk")])
@pytest.mark.parametrize(("terminated", "target"), [(False, 4), (True, 3)])
def test_the_target_of_a_whole_option(option, terminated, target):
    agent = srl.SMDPQ(Corridor(), options=[option], primitives=False, alpha=1, initial_value=8)
    walk(agent, 3, terminated)
    assert agent.option_values(0) == {"walk": target}


@pytest.mark.parametrize(("all_states", "values"), [(True, [4, 6, 8]), (False, [4, 8, 8])])
def test_the_states_on_the_way_learn_too(all_states, values):
    agent = srl.SMDPQ(
        Corridor(),
        options=[WALK],
        primitives=False,
        alpha=1,
        initial_value=8,
        all_states=all_states,
    )
    walk(agent, 3)
    assert agent.q[:3, 2].tolist() == values


def test_an_option_longer_than_the_memory_of_its_states():
    corridor = srl.GridWorld("S" + "." * 2999 + "G", gamma=1.0)
    run = srl.Option("run", lambda state: "east", 0.0)
    agent = srl.SMDPQ(corridor, options=[run], primitives=False, alpha=1)
    srl.train(agent, corridor, episodes=1)
    assert agent.q[[0, 1, 2500, 2999], 4].tolist() == [-3000, 0, -500, -1]


@pytest.mark.parametrize("name", AGENTS)
def test_the_policy_is_good_in_states_that_options_pass_through(name):
    rooms = srl.FourRooms()
    models, values = srl.option_models(rooms, []), []
    for seed in range(5):
        agent = srl.make_agent(name, rooms, seed=seed)
        srl.train(agent, rooms, 200_000)
        values.append(models.evaluate(agent.policy())[0])
    assert min(values) > 0.8 * 0.0838


def test_a_time_limit_in_mid_option_bootstraps_from_that_option_and_ends_it():
    agent = srl.SMDPQ(Corridor(), options=[WALK], alpha=1, epsilon=0)
    agent.q[:, 2], agent.q[2, 0] = 8, 100
    walk(agent, 2, truncated=True)
    assert agent.q[0, 2] == 1 + 1 + 8 / 4
    assert agent.runner.depth == 0


def test_an_interrupted_option_bootstraps_from_the_better_one():
    agent = srl.SMDPQ(Corridor(), options=[WALK], alpha=1, epsilon=0, interrupt=True)
    agent.q[:, 2], agent.q[2, 1] = 8, 100
    walk(agent, 2)
    assert agent.q[0, 2] == 1 + 1 + 100 / 4
    assert agent.act(2) == "stay"


def test_an_option_stops_where_its_action_is_withheld():
    agent = srl.SMDPQ(Corridor(), options=[WALK], primitives=False)
    walk(agent, 1)
    assert agent.act(1, available=["stay"]) == "stay"


def test_the_intra_option_target_mixes_going_on_and_stopping():
    half = srl.Option("half", lambda state: "on", 0.25)
    other = srl.Option("other", lambda state: "stay", 0.25)
    agent = srl.IntraOptionQ(Corridor(), options=[half, other], alpha=1)
    agent.q[1] = 0, 12, 4, 0
    agent.observe(0, "on", 1, 1)
    assert agent.q[0].tolist() == [1 + 6, 0, 1 + 0.5 * (0.75 * 4 + 0.25 * 12), 0]


@pytest.mark.parametrize("name", AGENTS)
def test_one_step_options_are_q_learning(name, rooms):
    options = [srl.Option.primitive(action) for action in rooms.actions]
    settings = {"alpha": 0.5, "epsilon": 0.2}
    agent = srl.make_agent(name, rooms, options=options, primitives=False, **settings)
    flat, env = srl.QLearning(rooms, **settings), srl.make_env(rooms)
    state = env.reset(seed=0)[1]["state"]
    for _ in range(2000):
        action = agent.act(state)
        _, reward, terminated, _, info = env.step(rooms.actions.index(action))
        for learner in (agent, flat):
            learner.observe(state, action, reward, info["state"], terminated)
        state = (env.reset()[1] if terminated else info)["state"]
    assert flat.q.max() > 0
    assert np.array([agent.q_values(state) for state in rooms.states()]) == pytest.approx(flat.q)


@pytest.mark.parametrize("name", AGENTS)
def test_values_agree_with_the_exact_models(name, rooms):
    hallways = rooms.options()
    drift = srl.Option("drift", lambda state: {rooms.actions[1]: 0.7, rooms.actions[2]: 0.3}, 0.4)
    macro = srl.Option.sequence([rooms.actions[2], drift, rooms.actions[1]])
    nested = srl.Option("nested", lambda state: {macro: 0.5, drift: 0.5}, 0.5)
    options = [*hallways, drift, macro, nested]
    alpha = srl.linear(0.05, 0.0001, 8_000_000)
    agent = srl.make_agent(name, rooms, options=options, epsilon=1, alpha=alpha)
    srl.train(agent, rooms, 8_000_000, keep_episodes=False)
    models = srl.option_models(rooms, options)
    errors = (agent.q - models.option_values(models.solve().values))[models.available]
    assert np.abs(errors).mean() < 0.015
    assert np.abs(errors).max() < 0.1


def test_intra_option_learning_needs_no_option_to_run(rooms):
    agent = srl.IntraOptionQ(Corridor(), options=[WALK], alpha=1)
    for state in (3, 2, 1, 0):
        agent.observe(state, "on", 2**state, state + 1, state == 3)
    assert agent.option_values(0)["walk"] == 4


@pytest.mark.parametrize("name", AGENTS)
def test_explanations_map_each_option(name, rooms):
    agent = srl.make_agent(name, rooms)
    srl.train(agent, rooms, 1000)
    sections = {part.title: part for part in agent.explain().sections}
    assert agent.told == ["states", "8 options"]
    drawn = sections["Option northwest to (3, 6)"]
    assert (drawn.symbols[3][5], drawn.values[3][5]) == ("→", 0)
    assert (drawn.symbols[3][6], drawn.values[3][6]) == ("", 1)
    assert sum(row[2] * row[3] for row in sections["Options"].rows if row[2]) == pytest.approx(1000)


def test_given_options_are_saved_as_data(tmp_path):
    chain = Corridor()
    agent = srl.SMDPQ(chain, options=[WALK])
    srl.train(agent, chain, 50)
    agent.save(tmp_path / "agent")
    assert srl.load_agent(tmp_path / "agent", chain).option_values(0) == agent.option_values(0)

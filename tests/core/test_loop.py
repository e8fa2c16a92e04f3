import math
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import structrl as srl


def table_of(agent):
    return np.array([agent.q_values(state) for state in agent.states]).tolist()


@pytest.mark.parametrize("name", ["q-learning", "r-max"])
def test_a_time_limit_is_not_an_end(name):
    loop = srl.from_arrays([[[1.0]]], [[1.0]], gamma=0.9, max_steps=5)
    agent = srl.make_agent(name, loop)
    assert set(srl.train(agent, loop, 2000).lengths) == {5}
    assert agent.q_values(0) == pytest.approx([10], abs=0.01)


def test_with_both_flags_the_target_is_the_reward():
    agent = srl.QLearning(srl.make_domain("lock"), initial_value=5, alpha=1)
    agent.observe(0, 1, 2.0, 0, True, True)
    assert agent.q_values(0).tolist() == [5, 2]


@pytest.mark.parametrize("spec", ["taxi(rainy=True)", "Taxi-v4(fickle_passenger=True)"])
@pytest.mark.parametrize("name", ["q-learning", "r-max"])
def test_training_in_parts_with_queries_between_equals_one_run(spec, name):
    domain = srl.make_domain(spec)
    whole, parts, restored = (srl.make_agent(name, domain, seed=3) for _ in range(3))
    returns = srl.train(whole, domain, 1000).returns.tolist()
    first = srl.train(parts, domain, 433).returns.tolist()
    parts.policy(), parts.explain()
    restored.restore(parts.snapshot())
    srl.train(srl.make_agent(name, domain), domain, 50)  # Moves a live environment.
    for agent in (parts, restored):
        assert first + srl.train(agent, domain, 567).returns.tolist() == returns
        assert table_of(agent) == table_of(whole)


NAMED_STATES = """
import random, sys
import structrl as srl

class Towns(srl.Domain):
    actions = {"left", "right"}
    def starts(self):
        return {"Ayr", "Bath", "Cork"}
    def outcomes(self, state, action):
        random.random()
        return [(0.5, "Ayr" if action == "left" else "Cork", len(state)), (0.5, "Bath", 0, True)]

for seed in (7, 8):
    agent = srl.QLearning(Towns(), seed=seed)
    print(srl.train(agent, Towns(), 1000).returns.tolist(), agent.q_values("Ayr").tolist())
"""


def test_a_seed_fixes_the_run_in_every_process():
    command = [sys.executable, "-c", NAMED_STATES]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": hashing}).splitlines()
        for hashing in "12"
    )
    assert first == second
    assert first[0] != first[1]


def test_the_users_own_loop_learns():
    env = gymnasium.make("CliffWalking-v1")
    agent = srl.make_agent("r-max", env, known_after=1)
    state, _ = env.reset(seed=0)
    for _ in range(1000):
        action = agent.act(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.observe(state, action, reward, next_state, terminated, truncated)
        state = env.reset()[0] if terminated else next_state
    assert agent.q_values(36).max() == pytest.approx(srl.solve(env).start_value, abs=1e-2)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ((10, 0, 0, 0), "state 10"),
        ((0, 2, 0, 0), "action 2"),
        ((0, 0, 0, -1), "state -1"),
        ((0, 0, math.nan, 0), "reward nan"),
        ((0, 0, "1", 0), "reward '1'"),
        ((0, 0, 0, 0, False, False, 0), "duration 0"),
    ],
)
def test_a_wrong_step_is_named_and_changes_nothing(step, message):
    agent = srl.make_agent("q-learning", "lock", initial_value=1)
    with pytest.raises(srl.StructRLError, match=message):
        agent.observe(*step)
    assert np.all(agent.q == 1)


def test_available_limits_one_call():
    agent = srl.make_agent("q-learning", "taxi", epsilon=0.5)
    state = srl.TaxiState(0, 0, "R", "G")
    assert {agent.act(state, available=["east", "pickup"]) for _ in range(50)} == {"east", "pickup"}
    assert len({agent.act(state) for _ in range(100)}) == 6
    with pytest.raises(srl.StructRLError, match="Did you mean 'north'"):
        agent.act(state, available=["nroth"])
    with pytest.raises(srl.StructRLError, match="No action"):
        agent.act(state, available=[])


def test_an_agent_is_refused_a_domain_with_other_states():
    with pytest.raises(srl.UnsuitableError, match=r"made for taxi.*size=10"):
        srl.train(srl.make_agent("q-learning", "taxi"), "taxi(size=10)", 10)


def test_without_episodes_the_record_has_a_fixed_size():
    run = srl.train(srl.make_agent("q-learning", "taxi"), "taxi", 100_000, keep_episodes=False)
    assert (len(run.returns), len(run.curve.steps), run.curve.steps[-1]) == (0, 100, 100_000)
    assert run.episodes > 1000


@pytest.mark.parametrize("name", ["q-learning", "r-max"])
def test_a_goal_that_moves_frees_the_old_one(name):
    ring = np.eye(3)[[[1], [2], [0]]]
    first, second = (
        srl.from_arrays(ring, -np.ones((3, 1)), starts=[0], terminal=[goal]) for goal in (1, 2)
    )
    agent = srl.make_agent(name, first)
    srl.train(agent, first, 10)
    assert srl.train(agent, second, 100).lengths.tolist() == [2] * 50
    assert agent.q_values(1) == pytest.approx([-1])

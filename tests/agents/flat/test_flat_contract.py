"""What holds for every flat learner."""

import copy

import cloudpickle
import numpy as np
import pytest

import structrl as srl

VALUE_LEARNERS = ["sarsa-lambda", "q-lambda", "replay", "dyna-q", "prioritized-sweeping"]
LEARNERS = [*VALUE_LEARNERS, "delayed-q", "reinforce", "actor-critic", "policy-search"]
every_learner = pytest.mark.parametrize("name", LEARNERS)
ROOM = srl.GridWorld("S...\n.#..\n...G", slip=0.2, gamma=0.9)


def drive(agent, steps, state=(0, 0), seed=0):
    random, actions = np.random.default_rng(seed), []
    for _ in range(steps):
        actions.append(agent.act(state))
        _, next_state, reward, ended, *_ = ROOM.sample(state, actions[-1], random)
        agent.observe(state, actions[-1], reward, next_state, ended, False)
        state = (0, 0) if ended else next_state
    return state, actions


@every_learner
@pytest.mark.parametrize(("ending", "expected"), [((True, True, 1), 1), ((False, True, 2), 4 / 3)])
def test_termination_overrules_truncation_and_duration_discounts(name, ending, expected):
    agent = srl.make_agent(name, srl.from_arrays(np.ones((1, 1, 1)), [[1]]), gamma=0.5)
    for _ in range(500):
        agent.observe(0, agent.act(0), 1, 0, *ending)
    assert agent.q_values(0)[0] == pytest.approx(expected, abs=1e-3)


@every_learner
def test_no_value_leaks_across_a_reset(name):
    chain = srl.GridWorld("S.G", step_reward=0, goal_reward=1, gamma=1)
    agent = srl.make_agent(name, chain)
    srl.train(agent, chain, episodes=1000)
    assert agent.q.max() == pytest.approx(1)


@every_learner
def test_copies_and_snapshots_go_on_alike_in_mid_episode(name):
    agent = srl.make_agent(name, ROOM, seed=3)
    state, _ = drive(agent, 333)
    while state == (0, 0):
        state, _ = drive(agent, 3)
    restored = srl.make_agent(name, ROOM, seed=3)
    restored.restore(agent.snapshot())
    others = [restored, copy.deepcopy(agent), cloudpickle.loads(cloudpickle.dumps(agent))]
    agent.policy(), agent.explain(), agent.q_values(state)
    expected = drive(agent, 300, state, seed=1)
    for other in others:
        assert drive(other, 300, state, seed=1) == expected
        assert (other.q == agent.q).all()


class Toll(srl.Domain):
    """From 1 only the costly action exists, so a missing one must not be taken as worth 0."""

    actions = ("free", "costly")
    gamma, max_reward = 0.5, 0.0

    def states(self):
        return [0, 1]

    def starts(self):
        return [0]

    def available(self, state):
        return self.actions[state:][:1]

    def outcomes(self, state, action):
        yield srl.Outcome(1, 1, -4 * state, state == 1)


class SampledToll(Toll):
    outcomes = srl.Domain.outcomes

    def sample(self, state, action, rng):
        assert action in self.available(state)
        return next(Toll.outcomes(self, state, action))


@every_learner
@pytest.mark.parametrize("domain", [Toll(), SampledToll()])
def test_missing_actions_are_neither_taken_nor_valued(name, domain):
    agent = srl.make_agent(name, domain)
    srl.train(agent, domain, 400)
    assert agent.q_values(0)[0] == pytest.approx(-2, abs=1e-3)
    assert agent.policy()(1) == "costly"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("sarsa-lambda(lambda_=2)", "lambda_"),
        ("sarsa-lambda(lamda=0.5)", "lambda_"),
        ("q-lambda(traces='replace')", "replacing"),
        ("replay(order='back')", "backward"),
        ("replay(window=0)", "window"),
        ("dyna-q(planning=-1)", "planning"),
        ("dyna-q(epsilom=0.1)", "epsilon"),
        ("prioritized-sweeping(threshold=-1)", "threshold"),
        ("delayed-q(known_after=0)", "known_after"),
        ("reinforce(baseline='no')", "baseline"),
        ("actor-critic(critic_alpha=2)", "critic_alpha"),
        ("policy-search(variants=2)", "variants"),
    ],
)
def test_a_bad_setting_is_named(spec, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.make_agent(spec, ROOM)


def test_a_policy_on_a_grid_is_explained_as_a_map():
    agent = srl.DynaQ(srl.GridWorld("S.#\n#.G"))
    srl.train(agent, agent.origin, 500)
    assert agent.explain().sections[-1].text() == ["→↓#", "#→G"]

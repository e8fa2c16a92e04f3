"""What every agent with a given hierarchy must do alike."""

import copy

import cloudpickle
import numpy as np
import pytest

import structrl as srl

TAXI, ROOMS = srl.Taxi(max_steps=30), srl.FourRooms(max_steps=50)
CASES = {
    "smdp-q": ROOMS,
    "intra-option-q": ROOMS,
    "feudal-q": ROOMS,
    "maxq": TAXI,
    "maxq(execution='hierarchical')": TAXI,
    "dshp": TAXI,
}
each_agent = pytest.mark.parametrize("spec", CASES)


class Loop(srl.Domain):
    actions = ("stay",)
    gamma, max_steps = 0.9, 5

    def __init__(self, duration=1.0):
        self.duration = duration

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        return [srl.Outcome(1, 0, 1, duration=self.duration)]

    def options(self):
        return [srl.Option("linger", lambda state: "stay", 0.1), srl.Option.sequence(["stay"] * 3)]

    def tasks(self):
        return [srl.Task("root", ["linger"]), srl.Task("linger", ["stay"])]

    def levels(self):
        return []


@each_agent
def test_values_pass_through_time_limits_and_follow_durations(spec):
    loop = Loop(duration=2.5)
    agent = srl.make_agent(spec, loop)
    srl.train(agent, loop, 20_000)
    assert agent.q_values(0) == pytest.approx([1 / (1 - 0.9**2.5)], rel=0.01)


@each_agent
def test_with_both_flags_the_target_is_the_reward(spec):
    agent = srl.make_agent(spec, Loop())
    for _ in range(20):
        agent.observe(0, agent.act(0), 1, 0, True, True)
    assert agent.q_values(0) == pytest.approx([1])


@each_agent
@pytest.mark.parametrize("steps", [17, 713])
def test_copies_go_on_exactly_and_questions_change_nothing(spec, steps):
    domain = CASES[spec]
    agent, asked, fresh = (srl.make_agent(spec, domain, seed=3) for _ in range(3))
    for each in (agent, asked):
        srl.train(each, domain, steps)
    fresh.restore(agent.snapshot())
    asked.explain(), asked.policy(), asked.q_values(domain.state_space[7])
    copies = [asked, fresh, copy.deepcopy(agent), cloudpickle.loads(cloudpickle.dumps(agent))]
    expected = srl.train(agent, domain, 2000)
    for each in copies:
        run = srl.train(each, each.origin, 2000)
        assert run.lengths.tolist() == expected.lengths.tolist()
        assert run.returns.tolist() == expected.returns.tolist()
        assert each.policy().table().tolist() == agent.policy().table().tolist()


@each_agent
def test_only_available_actions_are_taken(spec):
    domain, generator = CASES[spec], np.random.default_rng(0)
    agent, state = srl.make_agent(spec, domain), domain.sample_start(generator)
    for _ in range(300):
        available = generator.choice(domain.actions, generator.integers(1, 4)).tolist()
        action = agent.act(state, available=available)
        assert action in available
        outcome = domain.sample(state, action, generator)
        agent.observe(state, action, outcome.reward, outcome.next_state, outcome.terminated)
        state = domain.sample_start(generator) if outcome.terminated else outcome.next_state


@pytest.mark.parametrize("spec", [spec for spec in CASES if spec != "dshp"])
def test_learning_goes_on_after_the_goal_moves(spec):
    before, after = (srl.GridWorld("S....", goal=(0, goal), gamma=0.9) for goal in (2, 4))
    before.options = lambda: [srl.Option("run", lambda state: "east", 0.0)]
    before.tasks = lambda: [srl.Task("root", before.actions)]
    agent = srl.make_agent(spec, before)
    srl.train(agent, before, 500)
    assert np.median(srl.train(agent, after, 5000).lengths[-50:]) == 4

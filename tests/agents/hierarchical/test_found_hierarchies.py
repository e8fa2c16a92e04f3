"""The agents that find their own options."""

import copy

import cloudpickle
import numpy as np
import pytest

import structrl as srl

ROOMS = srl.FourRooms("option-critic", max_steps=50)
SPECS = [
    "option-critic",
    "value-options",
    "smdp-q(options='bottlenecks', discovery_steps=600)",
    "intra-option-q(options='eigenoptions', discovery_steps=600)",
]
each_agent = pytest.mark.parametrize("spec", SPECS)


class Ring(srl.Domain):
    gamma, max_steps = 0.9, 5

    def __init__(self, size=1, actions=("on",), duration=1.0):
        self.size, self.actions, self.duration = size, actions, duration

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        return [srl.Outcome(1, (state + 1) % self.size, 1, duration=self.duration)]


def critic_in_its_first_option(**settings):
    rates = {"alpha": 1, "policy_alpha": 1, "termination_alpha": 1, "epsilon": 0}
    agent = srl.OptionCritic(Ring(2, ("a", "b")), options=2, **rates, **settings)
    agent.q[:] = [[1, 0], [1, 3]]
    return agent


def test_option_critic_updates_the_termination_of_the_state_that_it_reached():
    agent = critic_in_its_first_option()
    agent.observe(0, "a", 0, 1)
    assert agent.q_u[0, 0].tolist() == pytest.approx([1.8, 0])
    assert agent.terminations() == pytest.approx(np.array([[0.5, 0.5], [0.622459, 0.5]]))


@pytest.mark.parametrize(("baseline", "step"), [(True, 0.45), (False, 0.9)])
def test_option_critics_policy_step(baseline, step):
    agent = critic_in_its_first_option(baseline=baseline)
    agent.observe(0, "a", 0, 1)
    assert agent.preferences[0, 0] == pytest.approx([step, -step])


def test_a_deliberation_cost_lowers_the_target_and_the_termination():
    agent = critic_in_its_first_option(deliberation_cost=3)
    agent.observe(0, "a", 0, 1)
    assert agent.q_u[0, 0, 0] == pytest.approx(0.9 * (0.5 * 1 + 0.5 * (3 - 3)))
    assert agent.stop_logits[1, 0] == pytest.approx(-0.25)


def test_no_termination_is_learned_at_the_end_of_an_episode():
    agent = critic_in_its_first_option()
    agent.observe(0, "a", 2, 1, True)
    assert (agent.q_u[0, 0, 0], agent.stop_logits.any()) == (2, False)


def test_a_collapse_is_reported_and_a_cost_prevents_it():
    rooms = srl.FourRooms("option-critic")
    free, costly = (
        srl.OptionCritic(rooms, termination_alpha=25, deliberation_cost=cost) for cost in (0, 0.1)
    )
    for agent in (free, costly):
        srl.train(agent, rooms, 100_000)
    assert free.terminations().min() >= 0.5
    assert free.usage().mean_length < 1.5 < 3 < costly.usage().mean_length
    assert "hardly more than actions" in str(free.explain())
    assert "hardly more than actions" not in str(costly.explain())


def test_value_options_average_over_the_termination_coin():
    ring = Ring(2, ("a", "b"))
    agent = srl.ValueOptions(ring, options=2, termination=0.25, alpha=1, local=lambda state: 0)
    agent.q[1], agent.local[0] = [[1, 2], [8, 4]], [[1, 0], [0, 1]]
    agent.observe(0, "a", 1, 1)
    assert agent.q[0, :, 0] == pytest.approx(1 + 0.9 * (0.75 * np.array([1, 4]) + 0.25 * 8))


def test_without_local_features_value_options_are_q_learning():
    agent, flat = srl.ValueOptions(ROOMS, local=False), srl.QLearning(ROOMS)
    rng, state = np.random.default_rng(0), (8, 9)
    for _ in range(2000):
        action = agent.act(state)
        _, reached, reward, terminated, *_ = ROOMS.sample(state, action, rng)
        for each in (agent, flat):
            each.observe(state, action, reward, reached, terminated)
        state = ROOMS.sample_start(rng) if terminated else reached
    assert flat.q.any()
    assert agent.q.max(axis=1) == pytest.approx(flat.q)


def test_inside_an_option_only_local_features_decide():
    agent = srl.ValueOptions(Ring(3, ("a", "b")), termination=0, epsilon=0, local=lambda state: 0)
    agent.q[:, :, 0], agent.local[:, :, 1] = 100, 1
    assert agent.act(0) == "a"
    agent.observe(0, "a", 0, 1)
    assert agent.act(1) == "b"


@pytest.mark.parametrize("keep", [True, False])
def test_a_new_task_keeps_only_the_local_values(keep):
    agent = srl.ValueOptions(ROOMS, keep=keep)
    srl.train(agent, ROOMS, 5000)
    agent.task_changed()
    assert (agent.q.any(), agent.local.any()) == (False, keep)


def test_local_features_may_be_variables():
    assert "local features (25 values)" in srl.ValueOptions(srl.Taxi(), local=["x", "y"]).told


def test_discovery_is_paid_for_with_the_agents_own_steps():
    rooms = srl.FourRooms(goal=())
    agent = srl.SMDPQ(rooms, options="bottlenecks", discovery_steps=4000)
    assert srl.train(agent, rooms, 3999).steps == agent.source.steps == 3999
    assert "No options yet: 3,999 of the 4,000 steps" in str(agent.explain())
    srl.train(agent, rooms, 2000)
    assert "Found by bottlenecks in 4,000 steps of experience" in str(agent.explain())
    assert set(agent.table.names[4:]) == {f"to {hallway}" for hallway in rooms.hallways}
    assert agent.uses[4:].any()
    assert agent.told == ["states"]


def test_an_agent_discovers_in_the_world_that_it_meets_not_the_one_it_was_built_on():
    built_on = srl.GridWorld(np.ones((13, 13), bool))
    agent, walls = srl.SMDPQ(built_on, options="bottlenecks"), srl.FourRooms(goal=(), slip=0)
    state = (1, 1)
    for _ in range(agent.source.budget + 1):
        action = agent.act(state)
        agent.observe(state, action, 0, state := walls.outcomes(state, action)[0].next_state)
    assert set(agent.table.names[4:]) == {f"to {hallway}" for hallway in walls.hallways}


@each_agent
@pytest.mark.parametrize("duration", [1.0, 2.5])
def test_values_pass_through_time_limits_and_follow_durations(spec, duration):
    ring = Ring(duration=duration)
    agent = srl.make_agent(spec, ring)
    srl.train(agent, ring, 20_000)
    assert agent.q_values(0) == pytest.approx([1 / (1 - 0.9**duration)], rel=0.01)


@each_agent
def test_with_both_flags_the_target_is_the_reward(spec):
    agent = srl.make_agent(spec, Ring())
    for _ in range(20):
        agent.observe(0, agent.act(0), 1, 0, True, True)
    assert agent.q_values(0) == pytest.approx([1])


@each_agent
@pytest.mark.parametrize("steps", [17, 600, 713])
def test_copies_go_on_exactly_and_questions_change_nothing(spec, steps, tmp_path):
    agent, asked, fresh = (srl.make_agent(spec, ROOMS, seed=3) for _ in range(3))
    for each in (agent, asked):
        srl.train(each, ROOMS, steps)
    fresh.restore(agent.snapshot())
    asked.save(tmp_path / "agent"), asked.policy(), asked.q_values((1, 1))
    copies = [asked, fresh, srl.load_agent(tmp_path / "agent", ROOMS), copy.deepcopy(agent)]
    copies.append(cloudpickle.loads(cloudpickle.dumps(agent)))
    expected = srl.train(agent, ROOMS, 2000).lengths.tolist()
    for each in copies:
        assert srl.train(each, each.origin, 2000).lengths.tolist() == expected
        assert str(each.explain()) == str(agent.explain())


@each_agent
def test_only_available_actions_are_taken(spec):
    agent, rng, state = srl.make_agent(spec, ROOMS), np.random.default_rng(0), (1, 1)
    for _ in range(900):
        available = rng.choice(ROOMS.actions, rng.integers(1, 4)).tolist()
        action = agent.act(state, available=available)
        assert action in available
        _, reached, reward, terminated, *_ = ROOMS.sample(state, action, rng)
        agent.observe(state, action, reward, reached, terminated)
        state = ROOMS.sample_start(rng) if terminated else reached


@each_agent
@pytest.mark.parametrize(("problem", "steps"), [("taxi", 400_000), ("FrozenLake-v1", 200_000)])
def test_the_defaults_come_close_to_the_optimum(spec, problem, steps):
    domain, values = srl.make_domain(problem), []
    for seed in range(3):
        agent = srl.make_agent(spec.replace(", discovery_steps=600", ""), domain, seed=seed)
        srl.train(agent, domain, steps)
        values.append(srl.evaluate(domain, agent, 0.99).start_value)
    assert np.median(values) == pytest.approx(srl.solve(domain, 0.99).start_value, rel=0.1)


@each_agent
def test_the_goal_moves_within_a_study(spec):
    goals = [srl.FourRooms("option-critic", goal=goal) for goal in ((7, 9), (9, 9))]
    tasks = srl.Tasks(goals, in_order=True)
    study = srl.compare(
        tasks, [spec], steps=80_000, change_every=40_000, seeds=4, measure="reward", jobs=1
    )
    (row,) = study.adaptation_rows
    assert not study.failures
    assert row["after_change"] < row["later_tasks"]
    assert row["later_tasks"] > 0.02  # A random walk earns about 0.002 a step.


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("option-critic(options=0)", "options must be at least 1"),
        ("option-critic(policy_alpha=-1)", "policy_alpha must be in"),
        ("option-critic(deliberation_cost=-1)", "deliberation_cost must be in"),
        ("value-options(termination=2)", "termination must be in"),
        ("value-options(local=['rows'])", "Did you mean 'row'"),
        ("value-options(local=3)", "local must be a list of variables"),
        ("smdp-q(options='bottleneck')", "Did you mean 'bottlenecks'"),
        ("smdp-q(discovery_steps=10)", "need a method of discovery"),
    ],
)
def test_bad_settings_are_named(spec, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.make_agent(spec, ROOMS)

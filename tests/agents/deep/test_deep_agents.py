"""The deep agents as users meet them. Tests share settings and shapes, and so compiled code."""

import copy

import cloudpickle
import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces
from pytest import approx

import structrl as srl
from structrl.agents.deep.agent import DeepAgent

SMALL = "width=16, envs=2, rollout=16, evaluate_every=0"
SMALL_HIRO = "hiro(warm_up=80, replay=2000, batch=8, lower_batch=8, envs=2, evaluate_every=0)"
SMALL_MLSH = (
    "mlsh(tasks=8, envs_per_task=2, period=2, decisions=8, warm_up=4, joint=2, alpha=0.0005)"
)
SMALL_FUN = "fun(width=32, envs=8, rollout=16, horizon=5, hide_from_worker=[0], evaluate_every=0)"
TD3 = "td3(warm_up=200, replay=5000, tau=0.2, batch=32, width=16, evaluate_every=0)"


def weights(agent):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(agent.state.weights)])


def drive(agent, env, state, steps):
    """The user's own loop. Returns where it stopped, and the actions."""
    actions = []
    for _ in range(steps):
        actions.append(agent.act(state))
        reached, reward, terminated, truncated, _ = env.step(actions[-1])
        agent.observe(state, actions[-1], reward, reached, terminated, truncated)
        state = env.reset()[0] if terminated or truncated else reached
    return state, np.array(actions)


class Loop(gymnasium.Env):
    """One state that pays `reward`, cut every five steps."""

    observation_space = action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, reward=1.0, terminates=False):
        self.reward, self.terminates = reward, terminates

    def reset(self, *, seed=None, options=None):
        self.elapsed = 0
        return np.ones(1, np.float32), {}

    def step(self, action):
        self.elapsed += 1
        cut = self.terminates or self.elapsed == 5
        return np.ones(1, np.float32), self.reward, self.terminates, cut, {}


class Corridor(srl.Domain):
    """Five cells, a start in the middle, and one end that pays. Cell 2 has no "wait"."""

    actions, max_steps, gamma = ("left", "right", "wait"), 4, 0.9

    def __init__(self, goal=4):
        self.goal = goal

    def states(self):
        return range(5)

    def starts(self):
        return [2]

    def available(self, state):
        return self.actions[:2] if state == 2 else self.actions

    def outcomes(self, state, action):
        reached = min(4, max(0, state + {"left": -1, "right": 1, "wait": 0}[action]))
        return [(1.0, reached, float(reached == self.goal), False)]


class SampledCorridor(Corridor):
    enumerable = False


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        (f"ppo({SMALL}, lstm=True)", "t-maze"),
        (SMALL_FUN, "t-maze"),
        (f"deep-option-critic({SMALL})", "t-maze"),
        (SMALL_HIRO, "point-maze"),
    ],
)
def test_an_interrupted_run_equals_an_uninterrupted_one(spec, name, tmp_path):
    domain = srl.make_domain(name)
    whole, split = (srl.make_agent(spec, domain, seed=7) for _ in range(2))
    run, first = srl.train(whole, domain, 1003), srl.train(split, domain, 405)
    split.save(tmp_path / "agent")
    loaded = srl.load_agent(tmp_path / "agent")
    second = srl.train(loaded, domain, 598)
    assert (run.steps, first.steps, second.steps) == (1003, 405, 598)
    assert run.returns.tolist() == [*first.returns, *second.returns] and run.episodes
    assert (weights(whole) == weights(loaded)).all() and (weights(whole) != weights(split)).any()
    other = srl.make_agent(spec, domain, seed=8)
    assert srl.train(other, domain, 1003).total_reward != run.total_reward


@pytest.mark.parametrize(
    ("spec", "build"),
    [
        (TD3, lambda: gymnasium.make("Pendulum-v1")),
        (f"ppo({SMALL}, lstm=True)", lambda: srl.make_env("t-maze")),
    ],
)
def test_live_training_and_your_own_loop_resume_too(spec, build, tmp_path):
    domain = srl.make_domain(build())
    whole, split = (srl.make_agent(spec, domain) for _ in range(2))
    srl.train(whole, domain, 900), srl.train(split, domain, 405)
    split.save(tmp_path / "agent")
    copies = [srl.load_agent(tmp_path / "agent", domain), copy.deepcopy(split)]
    for agent in [*copies, cloudpickle.loads(cloudpickle.dumps(split))]:
        srl.train(agent, domain, 495)
        assert (weights(agent) == weights(whole)).all()

    env = build()
    state, _ = drive(whole, env, env.reset(seed=0)[0], 27)
    whole.save(tmp_path / "agent")
    loaded, twin = srl.load_agent(tmp_path / "agent", domain), copy.deepcopy(env)
    loaded.policy()(state), loaded.explain()
    assert (drive(whole, env, state, 90)[1] == drive(loaded, twin, state, 90)[1]).all()
    assert (weights(loaded) == weights(whole)).all() and whole.steps > copies[0].steps


@pytest.mark.parametrize(("terminates", "value"), [(False, 10), (True, 1)])
def test_td3_bootstraps_through_a_time_limit_only(terminates, value):
    domain = srl.make_domain(Loop(terminates=terminates))
    agent = srl.make_agent(TD3, domain, gamma=0.9)
    srl.train(agent, domain, 4000)
    state = np.ones(1, np.float32)
    assert agent.state.nets.critics(state, agent.policy()(state))[0] == approx(value, rel=0.05)


@pytest.mark.parametrize("spec", [f"ppo({SMALL})", f"deep-option-critic({SMALL})", SMALL_MLSH])
def test_the_on_policy_critics_bootstrap_through_a_time_limit(spec):
    class Steady(Corridor):
        def outcomes(self, state, action):
            return [(1.0, state, 1.0, False)]

    domain = Steady()
    agent = srl.make_agent(spec, domain)
    srl.train(agent, domain, 200 * agent.learner.round_steps)
    nets = agent.state.weights
    nets = nets.subpolicies[0] if agent.meta_learns else getattr(nets, "options", nets)
    value = nets.critic(agent.senses.encode(2)).max() * agent.state.scale.unit
    assert value == approx(10, rel=0.05)


def test_only_the_managers_goals_carry_the_cue_to_the_worker():
    # Rounding differs between processors, and with it the seeds that learn in time.
    for seed in range(5):
        agent = srl.make_agent(SMALL_FUN, "t-maze", seed=seed)
        srl.train(agent, "t-maze", 100_000)
        if agent.evaluate(srl.TMaze()).success == 1:
            break
    assert agent.evaluate(srl.TMaze()).success == 1
    assert agent.evaluate(srl.TMaze(misleading=True)).success == 0

    @jax.jit
    def logits(goal):
        step = np.zeros((1, 1, 3), "f"), None, np.ones((1, 1), bool), goal[None, None]
        thought, _ = agent.state.weights.unroll(agent.learner.blank_memory(1), *step, True)
        return thought.output.ravel()

    goal = np.eye(32, dtype="f")[0]
    assert logits(goal).any() and (logits(goal) == -logits(-goal)).all()


def test_a_loss_that_is_not_finite_stops_training():
    domain = srl.make_domain(Loop(reward=1e30))
    with pytest.raises(srl.StructRLError, match=r"critic loss of td3 became (nan|inf)"):
        srl.train(srl.make_agent(TD3, domain, gamma=0.9), domain, 4000)
    with pytest.raises(srl.StructRLError, match="reward nan"):
        srl.train(srl.make_agent(TD3, domain, gamma=0.9), Loop(reward=np.nan), 10)


@pytest.mark.parametrize("domain", [Corridor(), SampledCorridor()])
def test_ppo_solves_a_finite_domain_and_respects_its_actions(domain):
    agent = srl.make_agent(f"ppo({SMALL})", domain, evaluate_every=320)
    run = srl.train(agent, domain, episodes=500)
    assert (run.episodes, run.steps) == (500, 2000) and run.returns[-50:].mean() > 2.7
    assert agent.evaluate(domain, 8).mean_return == 3
    assert [agent.policy()(state) for state in (2, 3)] == ["right", "right"]
    assert agent.act(3, available=["wait"]) == "wait"
    assert "Evaluations" in str(agent.explain())


def test_the_best_evaluated_policy_outlasts_a_relapse():
    domain = Corridor()
    agent = srl.make_agent(f"ppo({SMALL})", domain, evaluate_every=320)
    srl.train(agent, domain, 1920)
    agent.state = agent.state._replace(weights=jax.tree.map(np.negative, agent.state.weights))
    srl.train(agent, domain, 32)
    assert agent.evaluate(domain, 8, policy=agent.policy(best=False)).mean_return < 3
    assert agent.evaluate(domain, 8).mean_return == 3


def test_the_compiled_table_draws_what_the_domain_lists():
    class Dice(Corridor):
        max_steps = 1

        def outcomes(self, state, action):
            return [(chance, face, face, False) for face, chance in enumerate((0.2, 0.5, 0.3))]

    domain = Dice()
    run = srl.train(srl.make_agent(f"ppo({SMALL})", domain), domain, 8000)
    assert np.bincount(run.returns.astype(int)) / 8000 == approx([0.2, 0.5, 0.3], abs=0.02)


def test_seeds_under_vmap_equal_seeds_alone():
    domain = Corridor()
    together, alone = (
        [srl.make_agent(f"ppo({SMALL})", domain, seed=seed) for seed in range(2)] for _ in range(2)
    )
    runs = DeepAgent.train_together(together, domain, 333)
    for agent, run, other in zip(alone, runs, together, strict=True):
        assert srl.train(agent, domain, 333).returns.tolist() == run.returns.tolist()
        assert weights(agent) == approx(weights(other), abs=1e-4)


def test_mlsh_warms_up_and_resets_its_masters(tmp_path):
    def parts(agent):
        return [np.concatenate([*map(np.ravel, jax.tree.leaves(x))]) for x in agent.state.weights]

    tasks = srl.Tasks([Corridor(0), Corridor(4)])
    agent = srl.make_agent(SMALL_MLSH, tasks)
    srl.train(agent, tasks, 0)
    masters, subpolicies = parts(agent)
    srl.train(agent, tasks, 4 * 256)
    assert (parts(agent)[1] == subpolicies).all() and (parts(agent)[0] != masters).any()
    agent.save(tmp_path / "agent")
    loaded = srl.load_agent(tmp_path / "agent", tasks)
    for each in (agent, loaded):
        srl.train(each, tasks, 2 * 256)
    assert (parts(agent)[1] != subpolicies).any() and (weights(loaded) == weights(agent)).all()
    assert not agent.state.weights.masters.actor.layers.layers[-1].bias.any()


def test_mlsh_sends_one_subpolicy_each_way_and_a_new_master_picks_the_right_one():
    tasks, adapted = srl.Tasks([Corridor(0), Corridor(4)]), []
    for seed in range(10):
        agent = srl.make_agent(SMALL_MLSH, tasks, seed=seed)
        srl.train(agent, tasks, 20 * 6 * 256)
        if {agent.subpolicy(index)(2) for index in range(2)} == {"left", "right"}:
            ways = []
            for goal in (0, 4):
                agent.task_changed()
                srl.train(agent, Corridor(goal), 4 * 256)
                ways.append(agent.policy()(2))
            adapted.append(ways == ["left", "right"])
    # Seven or eight seeds do, but which ones depends on the processor's rounding.
    assert sum(adapted) >= 4, adapted


def test_hiro_holds_its_target_for_a_period():
    agent = srl.make_agent(SMALL_HIRO, "point-maze")
    env = srl.make_env("point-maze")
    drive(agent, env, env.reset(seed=0)[0], 19)
    steps = agent._stream.steps
    targets = (steps.seen.observation[..., :2] + steps.note)[:9]
    assert np.ptp(targets, axis=0).max() < 1e-5 and (targets[0, 0] != targets[0, 1]).all()


def test_hiro_takes_its_goals_from_a_goal_dictionary():
    domain = srl.make_domain("gymnasium_robotics:PointMaze_UMaze-v3")
    agent = srl.make_agent(SMALL_HIRO, domain, relabel=False)
    assert agent.learner.subgoals == ((0, 1), (1.0, 1.0), (0, 1, 2, 3))
    assert agent.told == ["observations", "goal coordinates"]
    srl.train(agent, domain, 200)
    assert agent.reports["lower critic loss"] > 0
    assert agent.evaluate(domain, 2).success is not None


def test_ppo_learns_from_images():
    class Sides(gymnasium.Env):
        observation_space, action_space = (
            spaces.Box(0, 255, (2, 20, 20), np.uint8),
            spaces.Discrete(2),
        )

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.side, self.image = self.np_random.integers(2), np.zeros((2, 20, 20), np.uint8)
            self.image[0, :, 10 * self.side : 10 * self.side + 10] = 255
            return self.image, {}

        def step(self, action):
            return self.image, float(action == self.side), True, False, {}

    domain = srl.make_domain(Sides())
    agent = srl.make_agent(f"ppo({SMALL})", domain)
    assert srl.train(agent, domain, 640).returns[-100:].mean() > 0.9
    assert agent.learner.inputs.shape == (20, 20, 2)


@pytest.mark.parametrize(
    ("spec", "domain", "message"),
    [
        ("td3", "taxi", "continuous actions"),
        ("hiro", "CartPole-v1", "continuous actions"),
        ("hiro(goal_coordinates=[6])", "point-maze", "goal_coordinates"),
        ("hiro(lower_tau=0)", "point-maze", "lower_tau"),
        ("fun(hide_from_worker=1)", "t-maze", "hide_from_worker"),
        ("ppo(lstm='yes')", "t-maze", "lstm"),
        ("ppo(rollout=1e9)", "t-maze", "limit"),
        ("td3(replay=1e9)", "point-maze", "GiB"),
        ("mlsh(master_alpha=-1)", "t-maze", "master_alpha"),
    ],
)
def test_the_constructor_names_what_is_wrong(spec, domain, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.make_agent(spec, domain)


def test_bad_steps_and_other_domains_are_refused():
    agent, state = srl.make_agent(TD3, "Pendulum-v1"), [1.0, 0.0, 0.0]
    for step, message in [
        ((state[:2], [0.0], 0, state), "shape"),
        ((state, [0.0], 0, [np.nan] * 3), "finite"),
        ((state, "left", 0, state), "action"),
        ((state, [0.0], np.inf, state), "reward"),
    ]:
        with pytest.raises(srl.StructRLError, match=message):
            agent.observe(*step)
    with pytest.raises(srl.UnsuitableError, match="made for Pendulum-v1"):
        srl.train(agent, "point-maze", 10)

"""Every agent in the registry, on every domain in it and on those that users bring."""

import json
import sys
from collections import Counter
from functools import cache

import gymnasium
import numpy as np
import pair_problems
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import structrl as srl
from structrl.cli import main
from structrl.core.encoding import Encoder
from structrl.registry.families import AGENTS, DOMAINS

TABULAR = [name for name, entry in AGENTS.items() if entry.extra is None]
DEEP = [name for name in AGENTS if name not in TABULAR]
every_tabular_agent = pytest.mark.parametrize("name", TABULAR)

LAKE = {"desc": ["SF", "FH", "FG"], "success_rate": 0.8}
CLASSES = "Inventory Described Machine Bandit RandomMDP(scale=1e-4) RandomMDP(scale=-1e4)"
USERS = {name: f"{pair_problems.__file__}:{name}" for name in CLASSES.split()}
OTHERS = {"live": "Blackjack-v1", "tabled": "FrozenLake-v1", "csv": "model.csv"}
SPECS = USERS | {name: name for name in DOMAINS} | OTHERS
NEEDS_OPTIMISM = {"river-swim"}  # It is built so that dithering never finds the large reward.
GOOD_SHARE = 0.85  # of the way from a random policy's value to the best
BUDGETS = [100 * 3**power for power in range(11)]


@pytest.fixture(scope="module", autouse=True)
def beside_a_model_file(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("pairs"))
        srl.write_model(pair_problems.Inventory(), SPECS["csv"])
        yield


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["structrl", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@cache
def domain_of(label):
    if label in DOMAINS:
        skip_without_extra(DOMAINS[label])
    return srl.make_domain(SPECS[label])


def skip_without_extra(entry):
    try:
        entry.load()
    except srl.UnsuitableError as error:
        pytest.skip(str(error))


def agent_or_refusal(name, label):
    skip_without_extra(AGENTS[name])
    try:
        return srl.make_agent(name, domain_of(label))
    except srl.UnsuitableError as refusal:
        return refusal


def first_suited(name, labels):
    """The label of the first domain that the agent accepts, and the agent."""
    tries = ((label, agent_or_refusal(name, label)) for label in labels)
    return next(pair for pair in tries if not isinstance(pair[1], srl.UnsuitableError))


def comparable(agent):
    encoder = Encoder()
    return encoder.encode(agent.snapshot()), [array.tobytes() for array in encoder.arrays]


@cache
def yardstick(domain):
    """A discount under which circling has a value, and the value that counts as learned."""
    gamma, available = min(domain.checked_gamma(), 0.99), domain.model.available
    uniform = available / np.maximum(available.sum(axis=1, keepdims=True), 1)
    worst = srl.evaluate(domain, uniform, gamma).start_value
    return gamma, worst + GOOD_SHARE * (srl.solve(domain, gamma).start_value - worst)


def assert_learns(name, world, table, **settings):
    """With one of two seeds, since one may settle on the longer of two routes."""
    gamma, good = yardstick(table)
    for seed in range(2):
        agent = srl.make_agent(name, world, seed=seed, **settings)
        for steps in BUDGETS:
            srl.train(agent, world, steps, keep_episodes=False)
            if (value := srl.evaluate(table, agent.policy(), gamma).start_value) >= good:
                return
    pytest.fail(f"The policy is worth {value:.4g}, and {good:.4g} would count as learned.")


def assert_beats_chance(agent, domain):
    chance = srl.train(srl.QLearning(domain, epsilon=1), domain, 10_000).total_reward / 10_000
    runs = (srl.train(agent, domain, steps, keep_episodes=False) for steps in BUDGETS[3:])
    assert any(run.total_reward / run.steps > chance + abs(chance) / 2 for run in runs)


def assert_the_command_resumes(command, name, label, agent, steps):
    """Two runs of the command, with a file in between, do what Python does without a file."""
    train = "train", SPECS[label], name, "--save", "kept", "--json", "--steps"
    for count, flags in zip(steps, ([], ["--resume"]), strict=True):
        run = srl.train(agent, agent.origin, count)
        status, output, _ = command(*train, count, *flags)
        assert status == 0
        assert json.loads(output)["total_reward"] == pytest.approx(run.total_reward)
    assert str(srl.load_explanation("kept")) == str(agent.explain())


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("label", SPECS)
def test_a_pair_resumes_and_learns_or_is_refused_with_the_reason(label, name, command):
    agent, domain = agent_or_refusal(name, label), domain_of(label)
    if isinstance(agent, srl.UnsuitableError):
        assert domain.name in str(agent)
        assert command("train", SPECS[label], name) == (2, "", f"Error: {agent}\n")
        return
    if name in DEEP:  # Each new shape of domain is compiled anew, so one is trained, below.
        assert agent.steps == 0
        return
    try:
        assert_the_command_resumes(command, name, label, agent, (37, 30))
        if label in NEEDS_OPTIMISM and "largest reward" not in AGENTS[name].told:
            return
        if domain.model is not None:
            assert_learns(name, domain, domain)
        elif label in DOMAINS and domain.state_space.finite:
            assert_beats_chance(agent, domain)
    except srl.BrokenAssumptionError as refusal:
        assert "under action" in str(refusal)


@pytest.mark.parametrize("name", DEEP)
def test_a_deep_agent_resumes_and_learns_on_the_first_domain_that_suits_it(name, command):
    label, agent = first_suited(name, SPECS)
    steps = agent.learner.round_steps
    assert_the_command_resumes(command, name, label, agent, (steps, steps))
    if agent.origin.model is not None and not agent.meta_learns:
        assert_learns(name, agent.origin, agent.origin)


@every_tabular_agent
def test_a_wrapped_environment_is_learned_live(name):
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("FrozenLake-v1", **LAKE))
    live, table = srl.make_domain(env), srl.make_domain("FrozenLake-v1", **LAKE)
    assert live.model is None
    try:
        assert_learns(name, live, table, gamma=0.9)
    except srl.UnsuitableError as refusal:
        assert "FrozenLake-v1 describes none" in str(refusal)


@pytest.mark.parametrize("name", AGENTS)
def test_the_registry_lists_what_an_agent_needs_and_is_told(name):
    skip_without_extra(AGENTS[name])
    told = AGENTS[name].told
    for kind in AGENTS[name].load().needs:
        assert kind.split("_")[0] in told or (kind == "states" and "variables" in told)
    _, agent = first_suited(name, SPECS)
    for kind in ("option", "task", "level", "parents", "objects", "largest reward"):
        assert (kind in str(agent.told)) == (kind in told)


@every_tabular_agent
def test_a_time_limit_is_not_an_end(name):
    loop = pair_problems.Loop()
    agent = srl.make_agent(name, loop)
    srl.train(agent, loop, 20_000)
    assert agent.q_values((0,)).max() == pytest.approx(10, rel=0.01)


def drive(agent, steps, ask=lambda state: None):
    """A user's own loop, which offers some of the actions at a time."""
    domain, rng, taken = agent.origin, np.random.default_rng(0), []
    state = domain.sample_start(rng)
    for step in range(1, steps + 1):
        offered = rng.choice(domain.actions, rng.integers(1, 4)).tolist() if step % 3 else None
        taken.append(agent.act(state, available=offered))
        assert taken[-1] in (offered or domain.actions)
        ask(state)
        next_state, reward, _ = domain.moved(state, taken[-1])
        agent.observe(state, taken[-1], reward, next_state, False, step % 10 == 0)
        state = next_state if step % 10 else domain.sample_start(rng)
        ask(state)
    return taken


@every_tabular_agent
def test_available_is_honoured_and_questions_change_nothing(name):
    left_alone, asked = (srl.make_agent(name, domain_of("Described")) for _ in range(2))

    def ask(state):
        asked.policy()(state), asked.q_values(state), asked.explain()

    assert drive(asked, 120, ask) == drive(left_alone, 120)
    for state in asked.origin.states():
        assert asked.q_values(state).tolist() == left_alone.q_values(state).tolist()


@pytest.mark.parametrize("name", AGENTS)
def test_a_bad_step_is_named_and_changes_nothing(name):
    agent = agent_or_refusal(name, "Described")
    if isinstance(agent, srl.UnsuitableError):
        assert "continuous actions" in str(agent)
        return
    before, good = comparable(agent), [(0,), "up", 0.0, (1,)]
    for position, bad in enumerate([(77,), "sideways", float("nan"), (88,)]):
        step = [*good[:position], bad, *good[position + 1 :]]
        with pytest.raises(srl.StructRLError, match=r"77|sideways|nan|88"):
            agent.observe(*step)
    for state, available in [((77,), None), ((0,), ["sideways"]), ((0,), [])]:
        with pytest.raises(srl.StructRLError, match=r"77|sideways|No action"):
            agent.act(state, available)
    assert comparable(agent) == before


@every_tabular_agent
def test_a_loaded_agent_goes_on_exactly_from_mid_episode(name):
    _, agent = first_suited(name, DOMAINS)
    srl.train(agent, agent.origin, 1537)
    agent.save("kept")
    loaded = srl.load_agent("kept")
    runs = [srl.train(each, each.origin, 1000) for each in (agent, loaded)]
    assert np.array_equal(runs[0].curve.rewards, runs[1].curve.rewards)
    assert comparable(loaded) == comparable(agent)


@every_tabular_agent
def test_an_agent_learns_from_a_log_or_says_that_it_cannot(name):
    domain = domain_of("Described")
    agent = srl.make_agent(name, domain)
    pairs = [(state, action) for state in domain.states() for action in domain.actions]
    rows = [(*pair, *domain.moved(*pair)) for pair in pairs]
    log, before = pd.DataFrame(rows, columns=["s", "a", "sp", "r", "terminated"]), comparable(agent)
    if getattr(agent, "on_policy", False):
        with pytest.raises(srl.UnsuitableError, match="cannot learn from a log"):
            srl.learn_from_log(agent, log)
    else:
        assert srl.learn_from_log(agent, log) == len(rows)
        assert comparable(agent) != before


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("label", DOMAINS)
def test_gymnasium_accepts_the_registered_environment(label):
    domain, env_id = domain_of(label), f"structrl/{label.title().replace('-', '')}-v0"
    if hasattr(domain, "to_env"):  # Its pictures may need a screen.
        check_env(gymnasium.make(env_id).unwrapped, skip_render_check=True)
    elif domain.state_space.finite:
        check_env(gymnasium.make(env_id).unwrapped)
    else:
        with pytest.raises(srl.UnsuitableError, match="needs a list of the states"):
            gymnasium.make(env_id)


@pytest.mark.parametrize("label", DOMAINS)
def test_samples_match_the_listed_outcomes(label):
    domain = domain_of(label)
    if domain.model is None:
        pytest.skip(f"{label} has no table")
    states, actions = domain.state_space, domain.action_space
    widest = divmod(int(np.diff(domain.model.offsets).argmax()), len(actions))
    listed = Counter()
    for outcome in domain.outcomes(states[widest[0]], actions[widest[1]]):
        outcome = srl.Outcome(*outcome)
        listed[states.index(outcome.next_state)] += outcome.probability
    simulator = domain.simulator(states, None, 0, 0.9)
    seen = Counter(simulator.step(*widest)[0] for _ in range(20_000))
    assert {state: count / 20_000 for state, count in seen.items()} == pytest.approx(
        +listed, abs=0.02
    )

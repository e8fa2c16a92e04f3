import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import structrl as srl
from structrl.cli import app

THREE_EPISODES = """state,action,reward,next_state,terminated,truncated
A,go,1,T,true,
A,go,2,B,,true
A,go,3,B,,
"""


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(THREE_EPISODES)
    return srl.make_domain(tmp_path / "log.csv")


def random_steps(domain, count):
    rng, steps, state = np.random.default_rng(0), [], None
    for _ in range(count):
        state = domain.sample_start(rng) if state is None else state
        action = domain.actions[rng.integers(len(domain.actions))]
        outcome = domain.sample(state, action, rng)
        cut = rng.random() < 0.02 and not outcome.terminated
        steps.append((state, action, outcome.reward, outcome.next_state, outcome.terminated, cut))
        state = None if cut or outcome.terminated else outcome.next_state
    return steps


def test_one_step_episodes_are_counted_and_nothing_is_invented(log):
    assert (len(log.steps), log.episodes) == (3, 3)
    outcomes = {o.next_state: (o.probability, o.terminated) for o in log.outcomes("A", "go")}
    assert outcomes == {"T": (1 / 3, True), "B": (2 / 3, False)}
    assert srl.solve(log, gamma=0.9).value("A") == pytest.approx(2)
    assert log.outcomes("B", "go") == []
    assert log.untried() == [("B", "go")]
    assert any("untried, not terminal" in note and note.endswith("B.") for note in log.caveats())


def test_an_untried_action_is_never_recommended():
    rows = [("A", "pay", -5, "B"), ("B", "rest", -1, "B")]
    best = srl.solve(pd.DataFrame(rows, columns=["s", "a", "r", "sp"]), gamma=0.5)
    assert (best.action("A"), best.value("A")) == ("pay", pytest.approx(-6))
    assert any("never recommended" in note for note in best.caveats)


def test_mapped_columns_and_a_state_of_several():
    frame = pd.DataFrame(
        {"q": [0, 1], "open": [True, False], "move": "x", "pay": [1.0, 2.0], "q2": [1, 0]}
    ).assign(open2=[False, True], note="")
    columns = {"state": ["q", "open"], "next_state": ["q2", "open2"]}
    log = srl.make_domain(frame, action="move", reward="pay", **columns)
    assert [variable.name for variable in log.state_space.variables] == ["q", "open"]
    assert srl.solve(log, gamma=0.5).value((0, True)) == pytest.approx((1 + 0.5 * 2) / 0.75)
    assert (log.episodes, log.caveats()[0]) == (1, "Columns that are not used: note.")
    with pytest.raises(srl.StructRLError, match="Did you mean 'move'"):
        srl.make_domain(frame, action="moves", reward="pay", **columns)


def test_a_missing_value_in_a_frame_names_its_row():
    frame = pd.DataFrame({"s": ["A", "B"], "a": "go", "r": [1, np.nan], "sp": "B"}, index=[7, 8])
    with pytest.raises(srl.StructRLError, match="Row 8 of the DataFrame: r is empty"):
        srl.make_domain(frame)
    with pytest.raises(srl.StructRLError, match="Row 7 of the DataFrame: s is empty"):
        srl.make_domain(frame.assign(s=[None, "B"], r=0))


def test_done_at_a_time_limit_is_no_termination_and_an_episode_column_cuts():
    frame = pd.DataFrame({"s": "A", "a": "go", "r": [1, 1, 1], "sp": "A", "episode": [1, 2, 2]})
    log = srl.make_domain(frame.assign(done=[0, 0, 1], truncated=[0, 0, 1]))
    assert not log.steps.terminated.any()
    assert log.steps.truncated.tolist() == [True, False, True]
    assert srl.solve(log, gamma=0.9).start_value == pytest.approx(10)


@pytest.mark.parametrize("name", ["q-learning", "r-max"])
@pytest.mark.parametrize("spec", ["taxi(rainy=True)", "FrozenLake-v1"])
def test_learning_from_a_file_equals_observing_its_rows(name, spec, tmp_path):
    domain = srl.make_domain(spec)
    steps = random_steps(domain, 600)
    srl.write_log(steps, tmp_path / "log.csv")
    reader, watcher = (srl.make_agent(name, domain) for _ in range(2))
    assert srl.learn_from_log(reader, tmp_path / "log.csv") == 600
    for step in steps:
        watcher.observe(*step)
    for state, *_ in steps:
        # R-max plans once for a file, so its sweeps stop elsewhere within their tolerance.
        slack = 1e-4 if isinstance(reader, srl.RMax) else 0
        assert np.allclose(reader.q_values(state), watcher.q_values(state), rtol=0, atol=slack)


def test_variables_are_matched_by_name_and_a_foreign_state_is_refused(log):
    agent = srl.make_agent("q-learning", "taxi")
    state = {"destination": "G", "passenger": "R", "y": 1, "x": 0}
    row = state | {f"next_{k}": v for k, v in state.items()} | {"action": "pickup", "reward": -10}
    srl.learn_from_log(agent, pd.DataFrame([row]))
    assert agent.q_values(srl.TaxiState(0, 1, "R", "G"))[4] == -10
    with pytest.raises(srl.StructRLError, match="not a log of this agent's domain"):
        srl.learn_from_log(agent, log)


def test_states_that_are_numbered_as_they_appear_get_their_own_type(tmp_path):
    class Endless(srl.Taxi):
        enumerable = False

    class Listener(srl.DiscreteAgent):
        needs = ()

        def learn(self, state, *rest):
            self.last = self.states[state]

    agent, steps = Listener(Endless()), random_steps(Endless(), 5)
    srl.write_log(steps, tmp_path / "log.csv")
    srl.learn_from_log(agent, tmp_path / "log.csv")
    assert repr(agent.last) == repr(steps[-1][0])


def test_a_plain_agent_sees_every_row_and_an_on_policy_one_is_refused(log):
    class Plain:
        def __init__(self):
            self.seen = []

        def observe(self, *step):
            self.seen.append(step)

    agent = Plain()
    srl.learn_from_log(agent, log)
    assert agent.seen[::2] == [("A", "go", 1, "T", True, False), ("A", "go", 3, "B", False, True)]
    Plain.on_policy = True
    with pytest.raises(srl.UnsuitableError, match="cannot learn from a log"):
        srl.learn_from_log(agent, log)


def test_the_command_learns_from_a_log_that_is_its_domain(log, tmp_path):
    saved = str(tmp_path / "a")
    arguments = ["train", log.spec, "r-max(known_after=3)", "--save", saved, "--json"]
    summary = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert (summary["logged_steps"], summary["steps"]) == (3, 0)
    assert srl.load_agent(saved).learner.counts.visits.sum() == 3


def test_a_log_shows_which_variables_drive_which(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(2000, 3)), columns=["x", "y", "z"])
    frame.assign(
        action="go", reward=0, next_x=frame.y ^ frame.z, next_y=frame.y, next_z=1 - frame.x
    ).to_csv(tmp_path / "log.csv", index=False)
    log = srl.make_domain(tmp_path / "log.csv")
    agent = srl.make_agent("met-r-max", log)
    srl.learn_from_log(agent, log)
    table = next(part for part in agent.explain().sections if part.title == "Parents")
    assert [row[1:3] for row in table.rows[:3]] == [["x", "y, z"], ["y", "y"], ["z", "x"]]


def test_labels_that_spell_column_names_are_not_taken_for_the_header(tmp_path):
    (tmp_path / "log.csv").write_text("u,v,action,reward,next_u,next_v\nS,R,A,1,P,R\n")
    assert srl.solve(tmp_path / "log.csv").action(("S", "R")) == "A"


def written(tmp_path, *lines):
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    return tmp_path / "rows.csv"


def test_probabilities_under_an_unknown_name_are_not_counted_as_a_log(tmp_path):
    path = written(tmp_path, "s,a,sp,chance,r", "A,go,A,0.9,1", "A,go,B,0.1,0", "B,go,B,1,0")
    with pytest.raises(srl.StructRLError, match="probability='chance'"):
        srl.make_domain(path)
    chances = [
        srl.make_domain(path, probability=name).outcomes("A", "go") for name in ("chance", None)
    ]
    assert [each[0].probability for each in chances] == [0.9, 0.5]


def test_an_unused_column_may_hold_anything():
    frame = pd.DataFrame({"s": "A", "a": "go", "r": 1, "sp": "A", "info": [{"x": 1}, {}]})
    assert srl.solve(frame, gamma=0.5).value("A") == pytest.approx(2)


def test_pandas_floats_in_next_state_are_the_whole_numbers_of_state(tmp_path):
    frame = pd.DataFrame({"s": [0, 1, 2], "a": "go", "r": [0, 0, 10], "sp": [1, 2, None]})
    frame.assign(terminated=[False, False, True]).to_csv(tmp_path / "log.csv", index=False)
    assert srl.solve(tmp_path / "log.csv", gamma=0.9).value(0) == pytest.approx(8.1)


def test_a_paired_column_beside_the_state_is_asked_about(tmp_path):
    path = written(tmp_path, "state,fuel,action,reward,next_state,next_fuel", "A,1,go,5,A,0")
    with pytest.raises(srl.StructRLError, match=r"state=\['state', 'fuel'\] or state='state'"):
        srl.make_domain(path)
    assert len(srl.make_domain(path, state=["state", "fuel"]).state_space) == 2
    assert len(srl.make_domain(path, state="state").state_space) == 1


@pytest.mark.parametrize("flags", ["done,TimeLimit.truncated", "done,trunc"])
def test_other_names_of_a_time_limit(flags, tmp_path):
    path = written(tmp_path, f"s,a,r,sp,{flags}", "A,go,1,A,0,0", "A,go,1,A,1,1")
    assert srl.solve(path, gamma=0.9).value("A") == pytest.approx(10)


def test_interleaved_episodes_are_taken_one_by_one(tmp_path):
    rows = ["1,A,go,0,B,0", "2,A,go,0,B,0", "1,B,go,10,T,1", "2,B,go,10,T,1"]
    log = srl.make_domain(written(tmp_path, "episode,s,a,r,sp,done", *rows))
    assert (log.episodes, srl.solve(log, gamma=0.9).start_value) == (2, pytest.approx(9))
    agent = srl.make_agent("q-learning", log, alpha=1.0, gamma=0.9)
    srl.learn_from_log(agent, log)
    assert agent.q_values("A") == pytest.approx([9])


def test_r_max_says_where_it_is_still_optimistic():
    frame = pd.DataFrame({"s": "A", "a": ["good"] * 20 + ["bad"], "r": [1] * 20 + [-9], "sp": "A"})
    for known_after, notes in ((1, 0), (2, 1)):
        agent = srl.make_agent("r-max", frame, known_after=known_after, max_reward=2)
        srl.learn_from_log(agent, frame)
        assert [part.title for part in agent.explain().sections].count("Still optimistic") == notes


@pytest.mark.parametrize("command", ["train", "compare", "leaderboard"])
def test_each_command_repeats_what_reading_assumed(command, tmp_path):
    path = written(tmp_path, "s,a,sp,p,r", "good,run,goood,1,1")
    words = [
        command,
        str(path),
        "q-learning",
        "--max-steps" if command == "leaderboard" else "--steps",
        "50",
    ]
    words += [] if command == "train" else ["--seeds", "2", "--jobs", "1"]
    assert "goood" in CliRunner().invoke(app, words).stdout
    assert "goood" in json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)["caveats"][0]


def test_saving_never_replaces_the_input(tmp_path):
    path = written(tmp_path, "s,a,r,sp", "A,go,1,A")
    result = CliRunner().invoke(app, ["train", str(path), "q-learning", "--save", str(path)])
    assert result.exit_code != 0
    assert path.read_text() == "s,a,r,sp\nA,go,1,A"

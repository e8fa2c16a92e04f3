import functools
import multiprocessing
import random
import sqlite3
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import gymnasium
import numpy as np
import pytest
from study_problems import logged, write_problem

import structrl as srl
from structrl.experiments import study_report
from structrl.experiments.identity import identity_of
from structrl.experiments.scores import curves_of
from structrl.experiments.workers import Worker

compare = functools.partial(srl.compare, steps=200, seeds=3, jobs=1)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A directory with a user's file. Drawing is slow and tested apart, so a stub replaces it."""
    write_problem(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study_report, "files", lambda s: {"summary.csv": repr(s).encode()})
    return tmp_path


def seeds_run(directory):
    seeds = [seed for seed, _ in logged(directory)]
    (directory / "runs.log").write_text("")
    return seeds


def test_a_studys_run_is_the_run_that_train_gives():
    study = compare("taxi", ["q-learning"], steps=5000, seed=4)
    run = srl.train(srl.make_agent("q-learning", "taxi", seed=5), "taxi", 5000, seed=5)
    frame = study.frame()
    assert frame[frame.seed == 5].rewards.tolist() == run.curve.rewards.tolist()
    assert len(frame) == 3 * 100
    assert study.table()["mean"][0] == pytest.approx(frame[frame.step > 4500].score.mean())


def test_a_stretch_without_an_end_shows_the_episode_under_way():
    episodes, returns = [0, 2, 0, 0, 1, 0], [0, 6, 0, 0, 7, 0]
    totals = np.array([range(1, 7), [0] * 6, episodes, returns, [0] * 6], float)[:, None]
    assert curves_of(totals, "return", 1, "").tolist() == [[3, 3, 7, 7, 7, 7]]
    assert curves_of(totals, "return", 2, "").tolist() == [[3, 3, 3, 7, 7, 7]]


def test_a_grid_is_tuned_on_seeds_that_are_not_reported(here):
    grid = srl.Grid("walk.py:Logged", bias=[0.1, 0.9, 0.5])
    study = compare("walk.py:Walk", [grid], tuning_seeds=2)
    assert study.agents == ["walk.py:Logged(bias=0.9)"]
    assert study.tuning().chosen.tolist() == [False, True, False]
    assert seeds_run(here) == [1_000_000, 1_000_001] * 3 + [0, 1, 2]
    compare("walk.py:Walk", [grid], tuning_seeds=1, seed=999_999)
    assert seeds_run(here) == [1_000_002] * 3 + [999_999, 1_000_000, 1_000_001]
    everything = compare("walk.py:Walk", [grid], tuning_seeds=0)
    assert set(everything.frame().bias) == {0.1, 0.5, 0.9}
    assert everything.pairs().probability.tolist() == [1.0, 1.0, 1.0]


def test_a_toml_file_gives_the_same_study_from_any_directory(here, monkeypatch):
    (here / "study.toml").write_text(
        'domain = "walk.py:Walk"\nsteps = 7\ntuning_seeds = 2\n'
        '[[agents]]\nagent = "q-learning"\nalpha = [0.1, 0.5]\nepsilon = 0.2\n'
        '[[agents]]\nagent = "walk.py:Logged"\n'
    )
    agents = [srl.Grid("q-learning(epsilon=0.2)", alpha=np.array([0.1, 0.5])), "walk.py:Logged"]
    expected = compare("walk.py:Walk", agents, tuning_seeds=2)
    monkeypatch.chdir(here.parent)
    assert compare(here / "study.toml").to_data() == expected.to_data()
    (here / "study.toml").write_text('domain = "taxi"\nagents = ["r-max"]\nsedes = 3')
    with pytest.raises(srl.StructRLError, match=r"study\.toml: Unknown key 'sedes'.*'seeds'"):
        compare(here / "study.toml")


def test_stored_runs_are_not_repeated_and_load_without_the_users_code(here):
    compare("walk.py:Walk", "walk.py:Logged", out="out")
    more = compare("walk.py:Walk", ["walk.py:Logged", "q-learning"], seeds=5, out="out")
    assert seeds_run(here) == [0, 1, 2, 3, 4]
    fresh = compare("walk.py:Walk", ["walk.py:Logged", "q-learning"], seeds=5)
    (here / "walk.py").unlink()
    assert fresh.frame().equals(more.frame())
    assert fresh.frame().equals(srl.load_study("out").frame())
    assert f"numpy {np.__version__}" in srl.load_study("out").results["q-learning"][0].versions


@pytest.mark.parametrize(
    ("edit", "changes", "cause"),
    [
        (("PAY = 1.0", "PAY = 2.0"), {}, "Walk has changed"),
        (("< self.bias", "> self.bias"), {}, "Logged has changed"),
        (("bias=0.5", "bias=0.6"), {}, "Logged has changed"),
        (("", ""), {"steps": 300}, "its steps is 200, not 300"),
        (("", ""), {"agents": "walk.py:Logged(bias=0.9)"}, "it has the agent"),
    ],
)
def test_a_change_is_refused_and_when_asked_never_mixed_with_old_runs(here, edit, changes, cause):
    first = {"agents": "walk.py:Logged"}
    compare("walk.py:Walk", **first, out="out")
    before = (here / "out/summary.csv").read_bytes()
    (here / "walk.py").write_text((here / "walk.py").read_text().replace(*edit))
    with pytest.raises(srl.StructRLError, match=f"{cause}.*--overwrite"):
        compare("walk.py:Walk", **first | changes, out="out")
    assert (here / "out/summary.csv").read_bytes() == before
    study = compare("walk.py:Walk", **first | changes, out="out", overwrite=True)
    assert seeds_run(here) == [0, 1, 2] * 2
    assert study.to_data() == compare("walk.py:Walk", **first | changes).to_data()


def test_a_comment_is_no_change(here):
    compare("walk.py:Walk", "walk.py:Logged", out="out")
    (here / "walk.py").write_text(f"# a remark\n{(here / 'walk.py').read_text()}")
    compare("walk.py:Walk", "walk.py:Logged", out="out")
    assert seeds_run(here) == [0, 1, 2]


def test_a_users_own_files_are_never_overwritten_unasked(here):
    study = compare("walk.py:Walk", "walk.py:Logged", out="out")
    (here / "out/summary.csv").write_text("my notes")
    for directory in ("out", "."):
        (here / "report.html").write_text("my page")
        with pytest.raises(srl.StructRLError, match="would be overwritten"):
            compare("walk.py:Walk", "walk.py:Logged", seeds=4, out=directory)
        with pytest.raises(srl.StructRLError, match="would be overwritten"):
            study.save(directory)
    assert seeds_run(here) == [0, 1, 2]
    assert (here / "out/summary.csv").read_text() == "my notes"
    study.save("out", overwrite=True)
    assert (here / "out/summary.csv").read_text() != "my notes"


def test_a_database_that_is_not_ours_is_left_alone(here):
    with sqlite3.connect("runs.sqlite") as database:
        database.execute("CREATE TABLE mine (x)")
    database.close()
    for content in ((here / "runs.sqlite").read_bytes(), b"not a database" * 20):
        (here / "runs.sqlite").write_bytes(content)
        with pytest.raises(srl.StructRLError, match=r"Cannot use runs\.sqlite"):
            compare("taxi", "q-learning", out=".", overwrite=True)
        assert (here / "runs.sqlite").read_bytes() == content


def test_a_failing_run_is_reported_loses_no_other_and_is_tried_again(here):
    (here / "fail-1").touch()
    study = compare("walk.py:Walk", ["walk.py:Logged", "q-learning"], out="out")
    assert [failure[:3] for failure in study.failures] == [
        ("walk.py:Logged", 1, "KeyError: 'broken on purpose'")
    ]
    assert study.table().seeds.tolist() == [2, 3]
    assert "broken on purpose" in repr(study)
    (here / "fail-1").unlink()
    assert not compare("walk.py:Walk", ["walk.py:Logged", "q-learning"], out="out").failures
    assert seeds_run(here) == [0, 1, 2, 1]


def test_classes_from_a_notebook_give_the_same_study_on_any_executor(here):
    notebook = {"__name__": "__main__"}
    source = (here / "walk.py").read_text()
    exec(source.replace("self.rng.random()", "random.random()"), notebook)  # the global generator
    arguments = notebook["Walk"](), {"mine": notebook["Logged"], "theirs": "q-learning"}
    state = random.getstate()
    local = compare(*arguments)
    assert random.getstate() == state
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert compare(*arguments, executor=pool).frame().equals(local.frame())


COMPILED = """
import structrl as srl

class Coin(srl.DiscreteAgent):
    @srl.compiled
    def choose(self, state: int) -> int:
        return self.rng.below(self.n_actions)

    @srl.compiled
    def learn(self, state, action, reward, next_state, terminated, truncated, duration) -> None:
        pass
"""


def test_a_compiled_agent_from_a_file_shares_its_machine_code_with_a_worker(here):
    (here / "coin.py").write_text(COMPILED)
    with Worker() as worker:
        remote = compare("taxi", "coin.py:Coin", executor=worker)
    assert compare("taxi", "coin.py:Coin").frame().equals(remote.frame())


def test_a_wrapper_with_a_memory_carries_nothing_from_seed_to_seed():
    env = gymnasium.wrappers.NormalizeReward(gymnasium.make("CliffWalking-v1"))
    last = compare(env, "q-learning").curves["q-learning"][2]
    alone = compare(env, "q-learning", seed=2, seeds=1).curves["q-learning"][0]
    assert last.rewards.tolist() == alone.rewards.tolist()


def test_live_environments_are_told_apart_by_their_wrappers_code():
    def scaled(factor):
        env = gymnasium.make("FrozenLake-v1")
        return srl.make_domain(gymnasium.wrappers.TransformReward(env, lambda r: factor * r))

    assert identity_of(scaled(2)) == identity_of(scaled(2)) != identity_of(scaled(3))


def test_memory_does_not_grow_with_the_steps():
    taxi = srl.make_domain("taxi")

    def peak(steps):
        tracemalloc.start()
        try:
            compare(taxi, "q-learning", steps=steps, seeds=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(100)
    assert peak(5_000_000) < peak(10_000) + 50_000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agents": []}, "at least one agent"),
        ({"agents": "q-learning(seed=1)"}, "fixes its seed"),
        ({"agents": srl.Grid("q-learning", alpha=[0.5, 7])}, "alpha must be"),
        ({"agents": srl.Grid("q-learning", alfa=[0.5])}, "Did you mean 'alpha'"),
        ({"agents": lambda domain: None}, r"Cannot build <lambda>\(domain, seed"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"jobs": 0}, "jobs must be at least 1"),
        ({"measure": "retrun"}, "Did you mean 'return'"),
        ({"change_every": 100}, "needs a distribution of tasks"),
        ({"executor": 4}, "not a concurrent.futures executor"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(srl.StructRLError, match=message):
        compare("lock", **{"agents": "q-learning"} | changes)
